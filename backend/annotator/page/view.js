/** @import {Point, Ring} from "./api.js" */

// Where the picture lies on the stage.

import { byId, setText } from "./dom.js";
import { boxOf, clamp } from "./geometry.js";
import { addViews, app, changed } from "./state.js";

const stage = byId("stage");
const margin = 12;

export const view = { scale: 1, x: 0, y: 0 };
/** Until the person zooms or pans, it follows the window. */
let fitted = true;

/** @param {Point} point @returns {Point} */
export const toStage = ([x, y]) => [x * view.scale + view.x, y * view.scale + view.y];

/** @param {MouseEvent} event @returns {Point} */
export function toPicture({ clientX, clientY }) {
  const { left, top } = stage.getBoundingClientRect();
  return [(clientX - left - view.x) / view.scale, (clientY - top - view.y) / view.scale];
}

/** @param {ReturnType<typeof boxOf>} box @param {number} room */
function frame({ left, top, right, bottom }, room) {
  const { clientWidth: width, clientHeight: height } = stage;
  view.scale = clamp(
    Math.min((width - room) / (right - left), (height - room) / (bottom - top)),
    0.001,
    16,
  );
  view.x = Math.round((width - (left + right) * view.scale) / 2);
  view.y = Math.round((height - (top + bottom) * view.scale) / 2);
}

export function fit() {
  fitted = true;
  changed();
}

/** @param {Ring[]} rings */
export function zoomTo(rings) {
  fitted = false;
  frame(boxOf(rings), stage.clientHeight / 4);
  changed();
}

/** Some of the picture always stays in sight. @param {number} dx @param {number} dy */
export function pan(dx, dy) {
  if (!app.sheet) return;
  const { width, height } = app.sheet.stored;
  const kept = 60;
  fitted = false;
  view.x = clamp(view.x + dx, kept - width * view.scale, stage.clientWidth - kept);
  view.y = clamp(view.y + dy, kept - height * view.scale, stage.clientHeight - kept);
  changed();
}

/** @param {number} factor @param {Point | null} about The point of the picture that stays put. */
export function zoom(factor, about) {
  if (!app.sheet) return;
  const { width, height } = app.sheet.stored;
  const [x, y] = about ?? [
    (stage.clientWidth / 2 - view.x) / view.scale,
    (stage.clientHeight / 2 - view.y) / view.scale,
  ];
  const before = view.scale;
  view.scale = clamp(before * factor, Math.min(1, 200 / Math.max(width, height)), 40);
  pan(x * (before - view.scale), y * (before - view.scale));
}

function place() {
  const holder = byId("picture");
  const { picture, sheet } = app;
  if (holder.firstChild !== picture) holder.replaceChildren(...(picture ? [picture] : []));
  if (!picture || !sheet) return setText("zoom", "");
  const { width, height } = sheet.stored;
  if (fitted) frame({ left: 0, top: 0, right: width, bottom: height }, 2 * margin);
  Object.assign(picture.style, {
    width: `${width}px`,
    height: `${height}px`,
    transform: `translate(${view.x}px, ${view.y}px) scale(${view.scale})`,
    imageRendering: view.scale >= 6 ? "pixelated" : "auto",
  });
  setText("zoom", `${width} × ${height}  ·  ${Math.round(view.scale * 100)}%`);
}

addViews(place);
new ResizeObserver(changed).observe(stage);
