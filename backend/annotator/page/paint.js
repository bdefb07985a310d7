/** @import {Animal, Click, Point, Ring} from "./api.js" */

// Draws everything that lies over the picture.

import { blankCanvas, byId, whenChanged } from "./dom.js";
import { boxOf, distance, withVertex } from "./geometry.js";
import { gesture, handleUnderPointer } from "./pointer.js";
import { addViews, app } from "./state.js";
import { toStage, view } from "./view.js";

/** @typedef {CanvasRenderingContext2D} Pen */

const suggested = "#ffd24d";

/** Hues a golden angle apart, so that neighbours differ. @param {number} id */
export const colourOf = (id) => `oklch(0.78 0.17 ${(id * 137.508 + 80) % 360})`;

/**
 * @param {Pen} pen @param {Ring[]} rings @param {string} colour
 * @param {{fill: number, width?: number, dash?: number[]}} style
 */
function shape(pen, rings, colour, { fill, width = 1.5, dash = [] }) {
  pen.beginPath();
  for (const ring of rings) {
    pen.moveTo(...toStage(ring[0]));
    for (const point of ring) pen.lineTo(...toStage(point));
    pen.closePath();
  }
  Object.assign(pen, { fillStyle: colour, globalAlpha: fill });
  pen.fill();
  // A dark edge keeps the line visible on straw and on white coats.
  Object.assign(pen, { strokeStyle: "#000", globalAlpha: 0.35, lineWidth: width + 2 });
  pen.stroke();
  Object.assign(pen, { strokeStyle: colour, globalAlpha: 1, lineWidth: width });
  pen.setLineDash(dash);
  pen.stroke();
  pen.setLineDash([]);
}

/** @param {Pen} pen @param {Animal} animal @param {string} text @param {string} colour */
function tag(pen, { rings }, text, colour) {
  if (rings.length === 0) return;
  const { top } = boxOf(rings);
  const [x, y] = toStage(rings.flat().find((point) => point[1] === top) ?? rings[0][0]);
  const shown = text.length > 28 ? `${[...text].slice(0, 27).join("")}…` : text;
  const width = pen.measureText(shown).width + 10;
  const above = y < 22 && y >= 0 ? 2 : y - 20;
  pen.beginPath();
  pen.roundRect(x - width / 2, above, width, 17, 4);
  pen.fillStyle = colour;
  pen.fill();
  pen.fillStyle = "#101214";
  pen.fillText(shown, x, above + 13);
}

/** @param {Pen} pen @param {Point} at @param {number} radius @param {string} colour @param {string} edge */
function dot(pen, at, radius, colour, edge) {
  pen.beginPath();
  pen.arc(...toStage(at), radius, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: colour, strokeStyle: edge, lineWidth: radius / 4 });
  pen.fill();
  pen.stroke();
}

/** A sign as well as a colour. @param {Pen} pen @param {Click} click */
function marker(pen, { x, y, positive }) {
  dot(pen, [x, y], 7, positive ? "#12a150" : "#e5383b", "#fff");
  const [across, down] = toStage([x, y]);
  pen.fillStyle = "#fff";
  pen.fillRect(across - 3.5, down - 1, 7, 2);
  if (positive) pen.fillRect(across - 1, down - 3.5, 2, 7);
}

/** @param {Pen} pen @param {Point[]} corners */
function box(pen, corners) {
  const { left, top, right, bottom } = boxOf([corners]);
  shape(
    pen,
    [
      [
        [left, top],
        [right, top],
        [right, bottom],
        [left, bottom],
      ],
    ],
    "#fff",
    { fill: 0, width: 1, dash: [5, 4] },
  );
}

/** Those that would touch on the screen are left out. @param {Pen} pen @param {Ring[]} rings */
function vertices(pen, rings) {
  /** @type {Point | null} */
  let last = null;
  for (const point of rings.flat()) {
    if (last && distance(last, toStage(point)) < 9) continue;
    last = toStage(point);
    dot(pen, point, 2.5, "#fff", "#000");
  }
}

function paint() {
  const { pen } = blankCanvas("marks");
  const { sheet, hovered } = app;
  if (!sheet || app.outlinesHidden) return;
  Object.assign(pen, {
    lineJoin: "round",
    textAlign: "center",
    font: `600 12px ${getComputedStyle(pen.canvas).fontFamily}`,
  });
  const { draft, suggestions } = sheet.now;
  const { others } = sheet;
  /** @param {Animal} animal */
  const fill = (animal) => (animal === hovered ? 0.42 : draft ? 0.12 : 0.24);
  for (const animal of others)
    shape(pen, animal.rings, colourOf(animal.id), { fill: fill(animal) });
  for (const animal of suggestions) {
    shape(pen, animal.rings, suggested, { fill: fill(animal) / 1.5, width: 2, dash: [6, 4] });
  }
  shape(pen, app.preview, "#fff", { fill: 0.22 });
  for (const animal of others)
    tag(pen, animal, `${animal.id} ${animal.label}`, colourOf(animal.id));
  for (const animal of suggestions) tag(pen, animal, `${animal.label}?`, suggested);

  if (gesture.kind === "box") box(pen, [gesture.from, gesture.to]);
  if (!draft) return;
  const dragged = gesture.kind === "vertex" ? gesture.handle : null;
  const rings = dragged ? withVertex(draft.animal.rings, dragged, gesture.to) : draft.animal.rings;
  shape(pen, rings, colourOf(draft.animal.id), { fill: 0.3, width: 2.5 });
  if (draft.box.length > 0) box(pen, draft.box);
  if (draft.reopened || draft.rings.length > 0) vertices(pen, rings);
  const handle = dragged ? gesture.to : handleUnderPointer()?.at;
  if (handle) dot(pen, handle, 5, "#fff", "#000");
  for (const click of draft.clicks) marker(pen, click);
}

/** Painting competes with the model for the processor, so a move that changes nothing is let be. */
function inputs() {
  const { sheet, hovered, preview, outlinesHidden } = app;
  const { clientWidth, clientHeight } = byId("stage");
  const dragged = ["box", "vertex"].includes(gesture.kind) && gesture.to;
  const pointed = [hovered, preview.length > 0 && preview, dragged, `${handleUnderPointer()?.at}`];
  const placed = [view.scale, view.x, view.y, clientWidth, clientHeight, devicePixelRatio];
  return [sheet?.now, sheet?.stored, outlinesHidden, ...pointed, ...placed];
}

addViews(whenChanged(inputs, paint));
