/** @import {Timeline} from "./api.js" */

// Tracking, playing, and the strip that shows how far each has come.

import { call } from "./api.js";
import { blankCanvas, byId, report, setText, sleep, toast, whenChanged } from "./dom.js";
import { inTurn, saveDraft } from "./editor.js";
import { go, prepareAhead } from "./navigate.js";
import { openSheet, sheetEvents } from "./sheet.js";
import { addViews, app, changed, currentItem } from "./state.js";

const strip = byId("strip");
let latest = 0;
let timer = 0;

/** Asks how tracking stands, and again for as long as it runs. @param {boolean} [following] Starts or pauses it. */
async function refresh(following) {
  const item = currentItem();
  if (!item?.video) return;
  const turn = ++latest;
  const path = `timeline/${item.key}`;
  /** @type {Timeline} */
  const timeline = await (following === undefined
    ? call("GET", path)
    : call("PUT", path, { following }));
  if (turn !== latest || item !== currentItem()) return;
  const before = app.timeline;
  app.timeline = timeline;
  changed();
  if (timeline.error && timeline.error !== before?.error) toast(timeline.error, true);
  // Tracking may have passed the frame in view, perhaps twice, since it was last fetched.
  const { sheet } = app;
  if (sheet?.item === item && !app.loading && sheet.frame < timeline.reached) {
    const fresh = await openSheet(item, sheet.frame);
    if (app.sheet === sheet) app.sheet = fresh;
    changed();
  }
}

function poll() {
  if (timer || !app.timeline?.running) return;
  timer = setTimeout(async () => {
    await refresh().catch(() => sleep(2000));
    timer = 0;
    changed();
  }, 300);
}

export async function trackOrPause() {
  if (app.timeline?.running) return refresh(false);
  const { sheet } = app;
  if (sheet) await inTurn(() => saveDraft(sheet));
  await sheet?.save();
  await refresh(true);
  if (!app.timeline?.following) toast("Outline the animals on one frame first.");
}

let plays = 0;

/** As fast as the video was filmed, if the frames come in time. It waits for the tracker. */
export async function playOrPause() {
  const item = currentItem();
  const turn = ++plays;
  app.playing = !app.playing;
  changed();
  if (!item || !app.playing) return prepareAhead();
  if (item.frame + 1 === app.timeline?.count) await go(() => ({ frame: 0 }));
  while (app.playing && turn === plays && app.timeline && item.frame + 1 < app.timeline.count) {
    const { seconds, count, running, reached } = app.timeline;
    const due = sleep((1000 * seconds) / (count - 1));
    if (!running || item.frame + 1 < reached) await go(() => ({ frame: item.frame + 1 }));
    await due;
  }
  if (turn !== plays) return;
  app.playing = false;
  changed();
  prepareAhead();
}

/** @param {Timeline} timeline @param {number} frame */
function drawStrip({ count, known, reached, running, done, labelled, doubtful, damaged }, frame) {
  const { pen, width, height } = blankCanvas("strip");
  /** @param {number} first @param {number} end @param {string} colour */
  const band = (first, end, colour, top = 0.3, bottom = 0.7, least = 0) => {
    const wide = Math.max(((end - first) * width) / count, least);
    pen.fillStyle = colour;
    pen.fillRect(
      Math.min((first * width) / count, width - wide),
      top * height,
      wide,
      (bottom - top) * height,
    );
  };
  band(0, count, "#2e343d");
  band(0, known, "#2b5746");
  // Frames come out in order, so those tracked backwards from the first label are not here yet.
  if (running && reached === 0 && labelled.length > 0)
    band(Math.max(0, labelled[0] - done), labelled[0], "#2f8f66");
  band(0, reached, "#3ecf8e");
  for (const [first, last] of damaged) band(first, last + 1, "#ff7b72", 0.3, 0.7, 2);
  for (const one of doubtful) band(one.frame, one.frame + 1, "#f5b942", 0.75, 0.95, 4);
  for (const one of labelled) band(one, one + 1, "#7db8ff", 0.05, 0.25, 4);
  band(frame + 0.5, frame + 0.5, "#fff", 0, 1, 2);
}

/** @param {number} seconds */
const clock = (seconds) =>
  `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(2).padStart(5, "0")}`;

const draw = whenChanged(
  () => [app.timeline, currentItem()?.frame, app.sheet, app.playing, innerWidth],
  () => {
    const { timeline } = app;
    const frame = currentItem()?.frame ?? 0;
    byId("timeline").hidden = !timeline;
    if (!timeline) return;
    const { running, done, total, doubtful, count, reached } = timeline;
    const last = `${count - 1}`;
    setText(
      "clock",
      `${`${frame}`.padStart(last.length, "\u2007")} / ${last}  ·  ${clock(app.sheet?.stored.seconds ?? 0)}`,
    );
    setText("play", app.playing ? "Stop" : "Play");
    setText(
      "track",
      running
        ? `Pause ${Math.floor((100 * done) / Math.max(total, 1))}%`
        : reached === count
          ? "Tracked"
          : "Track",
    );
    byId("track").classList.toggle("primary", !running && reached < count);
    setText("doubtful", `${doubtful.length} doubtful`);
    byId("doubtful").classList.toggle("some", doubtful.length > 0);
    drawStrip(timeline, frame);
  },
);

strip.title = "Blue: labelled by you. Green: tracked. Amber: doubtful. Red: damaged.";
/** @param {PointerEvent} event */
strip.onpointerdown = strip.onpointermove = (event) => {
  if (event.buttons !== 1 || !app.timeline) return;
  strip.setPointerCapture(event.pointerId);
  const frame = Math.floor((event.offsetX / strip.clientWidth) * app.timeline.count);
  app.playing = false;
  go(() => ({ frame }));
};

sheetEvents.addEventListener("saved", () => refresh().catch(report));
addViews(draw, poll);
