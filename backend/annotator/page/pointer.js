/** @import {Point} from "./api.js" */
/** @import {Handle} from "./geometry.js" */

// Turns the mouse's moves on the stage into edits, and asks for the outline under it.

import { call } from "./api.js";
import { byId } from "./dom.js";
import { click, drawBox, edit, isEditing, moveVertex } from "./editor.js";
import { animalAt, clamp, contains, distance, handleAt } from "./geometry.js";
import { addViews, app, changed } from "./state.js";
import { pan, toPicture, view, zoom } from "./view.js";

const stage = byId("stage");
/** In screen pixels: how far a click may slip, and how near a vertex must be. */
const [slip, reach] = [5, 7];

export const gesture = {
  /** @type {"none" | "pressed" | "pan" | "box" | "vertex"} */
  kind: "none",
  button: 0,
  /** @type {Point} */
  from: [0, 0],
  /** @type {Point} */
  to: [0, 0],
  /** @type {Handle | null} */
  handle: null,
};

export function handleUnderPointer() {
  const draft = app.sheet?.now.draft;
  return draft && app.pointer
    ? handleAt(draft.animal.rings, app.pointer, reach / view.scale)
    : null;
}

/** @param {Point} point @returns {Point} */
function within([x, y]) {
  const { width, height } = app.sheet?.stored ?? { width: 0, height: 0 };
  return [clamp(x, 0, width), clamp(y, 0, height)];
}

/** @param {Point} point */
const isInside = (point) => distance(point, within(point)) === 0;

/** The point of the last preview that was asked for. @type {Point | null} */
let previewed = null;
let asking = false;

function wantsPreview() {
  const { sheet, pointer } = app;
  const idle =
    !app.loading && !app.playing && !isEditing() && ["none", "pressed"].includes(gesture.kind);
  const free = sheet?.ready && !sheet.now.draft && !sheet.stored.locked && !app.hovered;
  const wanted = app.previewing && !app.timeline?.running; // It would hold the tracker up.
  return Boolean(wanted && idle && free && pointer && isInside(pointer));
}

/** One request at a time, for wherever the pointer is by then, so a click never waits behind many. */
async function preview() {
  const { sheet, pointer } = app;
  if (asking || !sheet || !pointer || pointer === previewed || !wantsPreview()) return;
  if (gesture.kind !== "none") return;
  [asking, previewed] = [true, pointer];
  const clicks = [{ x: pointer[0], y: pointer[1], positive: true }];
  const rings = await call("POST", `outline/${sheet.place}`, { clicks }).catch(() => []);
  asking = false;
  if (sheet === app.sheet && wantsPreview()) app.preview = rings;
  changed();
}

/** Keeps what is under the pointer up to date, also when it is the marks that changed. */
function hover() {
  const { sheet, pointer } = app;
  if (sheet && pointer) {
    const { draft, suggestions } = sheet.now;
    const choosing = !draft || (draft.animal === draft.reopened && !contains(draft.rings, pointer));
    app.hovered = choosing ? animalAt([...sheet.others, ...suggestions], pointer) : null;
  }
  if (!wantsPreview() && !isEditing()) app.preview = [];
  const moving = gesture.kind === "vertex" || handleUnderPointer();
  stage.style.cursor =
    gesture.kind === "pan" ? "grabbing" : moving ? "move" : app.hovered ? "pointer" : "";
  // After this frame is painted, and once a click that follows at once has had its chance.
  setTimeout(preview, 10);
}

/** For the status view and the benchmark. @param {number} start */
function noteTimeToPaint(start) {
  requestAnimationFrame(() => setTimeout(() => performance.measure("click", { start })));
}

stage.addEventListener("pointerdown", (event) => {
  if (!app.sheet || gesture.kind !== "none") return;
  event.preventDefault();
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  stage.setPointerCapture(event.pointerId);
  app.pointer = toPicture(event);
  const handle = isEditing() ? null : handleUnderPointer();
  Object.assign(gesture, { kind: "pressed", button: event.button, from: app.pointer, handle });
});

stage.addEventListener("pointermove", (event) => {
  app.pointer = toPicture(event);
  gesture.to = within(app.pointer);
  if (gesture.kind === "pressed" && distance(app.pointer, gesture.from) * view.scale > slip) {
    gesture.kind = gesture.button !== 0 ? "pan" : gesture.handle ? "vertex" : "box";
  }
  if (gesture.kind === "pan") {
    pan(
      (app.pointer[0] - gesture.from[0]) * view.scale,
      (app.pointer[1] - gesture.from[1]) * view.scale,
    );
    app.pointer = toPicture(event);
  }
  changed();
});

stage.addEventListener("pointerup", (event) => {
  const { kind, button, from, to, handle } = gesture;
  gesture.kind = "none";
  changed();
  const corner = within(from);
  const thinnest = Math.min(Math.abs(to[0] - corner[0]), Math.abs(to[1] - corner[1])) * view.scale;
  const slipped = kind === "box" && distance(from, to) * view.scale < 3 * slip;
  if (kind === "vertex" && handle) {
    edit((sheet) => moveVertex(sheet, handle, to));
  } else if ((kind === "pressed" || slipped) && button !== 1 && isInside(from)) {
    const positive = button === 0 && !event.altKey;
    edit(async (sheet) => {
      await click(sheet, from, { positive, another: positive && event.shiftKey });
      if (sheet.now.draft?.clicks.length) noteTimeToPaint(event.timeStamp);
    });
  } else if (kind === "box" && thinnest > slip) {
    edit((sheet) => drawBox(sheet, [corner, to]));
  }
});

stage.onpointerleave = stage.onpointercancel = () => {
  gesture.kind = "none";
  Object.assign(app, { pointer: null, hovered: null });
  changed();
};

stage.addEventListener("contextmenu", (event) => event.preventDefault());

stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
  // A pinch comes as small steps with Ctrl held.
  const step = clamp(pixels * (event.ctrlKey ? 0.01 : 0.002), -0.4, 0.4);
  zoom(Math.exp(-step), toPicture(event));
});

addViews(hover);
