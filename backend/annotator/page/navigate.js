/** @import {Item} from "./state.js" */

// Opens the folder, and moves among its photos and frames.

import { workAhead } from "./ahead.js";
import { ApiError, call, messageOf } from "./api.js";
import { recallClasses } from "./classes.js";
import { sleep, toast } from "./dom.js";
import { inTurn, saveDraft } from "./editor.js";
import { clamp } from "./geometry.js";
import { openSheet } from "./sheet.js";
import { app, changed, currentItem, placeOf, toItem } from "./state.js";
import { suggestEarly, suggestIfUnlabelled } from "./suggest.js";
import { fit } from "./view.js";

/** @type {Map<string, Promise<HTMLImageElement>>} */
const pictures = new Map();

/** @param {string} place */
function pictureAt(place) {
  const load = async () => {
    const image = Object.assign(new Image(), {
      src: `api/image/${place}`,
      alt: "",
      draggable: false,
    });
    // It also fails for a sound picture that is too large to be decoded ahead of its use.
    await image.decode().catch(() => {});
    if (image.naturalWidth > 0) return image;
    pictures.delete(place);
    await call("GET", `image/${place}`); // An image's element does not say what went wrong.
    throw new Error("This browser cannot show the picture");
  };
  const picture = pictures.get(place) ?? load();
  pictures.delete(place);
  pictures.set(place, picture);
  for (const old of pictures.keys()) if (pictures.size > 4) pictures.delete(old);
  return picture;
}

/** A failure is told when that picture is opened or clicked. @param {string} place */
const prepare = (place) =>
  call("POST", `prepare/${place}`).then(
    () => true,
    () => false,
  );

/** The picture in view first, then the next, then the one before. */
export function prepareAhead() {
  const { sheet, items } = app;
  if (!sheet || !items || !app.status?.model || app.playing) return workAhead([]);
  const [next, before] = [1, -1].map((step) => {
    const item = items[app.index + step];
    return item && !item.video && !item.problem && !sheet.item.video ? item : null;
  });
  const current = async () => {
    // Someone who steps through a video seldom stops to click.
    if (sheet.item.video) await sleep(250);
    if (app.sheet === sheet && !app.loading && !app.playing)
      sheet.ready = await prepare(sheet.place);
    changed();
  };
  /** @param {Item | null} item */
  const neighbour = async (item) => {
    if (item) await Promise.all([prepare(placeOf(item)), pictureAt(placeOf(item)).catch(() => {})]);
  };
  workAhead([
    current,
    () => suggestIfUnlabelled(sheet),
    () => neighbour(next),
    async () => next && suggestEarly(next),
    () => neighbour(before),
  ]);
}

/** @param {Item} item */
async function show(item) {
  const { frame } = item;
  let [sheet, picture, problem] = /** @type {[typeof app.sheet, typeof app.picture, string]} */ ([
    null,
    null,
    "",
  ]);
  try {
    if (item.video && !app.timeline) {
      const timeline = await call("GET", `timeline/${item.key}`);
      if (item === currentItem()) app.timeline = timeline;
    }
    [sheet, picture] = await Promise.all([openSheet(item, frame), pictureAt(placeOf(item, frame))]);
  } catch (error) {
    problem = messageOf(error);
    if (error instanceof ApiError && error.status > 0 && !app.timeline) item.problem = problem;
  }
  // While frames are scrubbed, one that is already passed is still worth showing.
  if (item !== currentItem()) return;
  const [was, now] = [app.sheet?.stored, sheet?.stored];
  if (was?.width !== now?.width || was?.height !== now?.height) fit();
  if (sheet) sheet.ready = false;
  if (sheet && !sheet.stored.locked) item.problem = "";
  const pointer = app.pointer && /** @type {typeof app.pointer} */ ([...app.pointer]);
  Object.assign(app, { sheet, picture, problem, pointer, preview: [], hovered: null });
  changed();
}

/** @type {Promise<void> | null} */
let showing = null;

async function catchUp() {
  let shown = "";
  for (let item = currentItem(); item && placeOf(item) !== shown; item = currentItem()) {
    shown = placeOf(item);
    await show(item);
  }
  if (!app.playing) history.replaceState(null, "", `#${shown}`);
  showing = null;
  app.loading = false;
  changed();
  prepareAhead();
}

/**
 * Saves the animal being outlined, then moves.
 * @param {() => {index?: number, frame?: number}} target Asked once earlier edits and moves are done.
 */
export async function go(target) {
  await inTurn(() => {
    if (!app.items?.length) return;
    const { index = app.index, frame } = target();
    const from = currentItem();
    const start = from && placeOf(from);
    app.index = clamp(index, 0, app.items.length - 1);
    const item = app.items[app.index];
    if (item !== from) Object.assign(app, { timeline: null, playing: false });
    if (frame !== undefined)
      item.frame = item.video ? clamp(frame, 0, (app.timeline?.count ?? Infinity) - 1) : 0;
    if (placeOf(item) === start && app.sheet) return;
    if (app.sheet) saveDraft(app.sheet);
    app.loading = true;
    showing ??= catchUp();
  });
  await showing;
}

/** By frames in a video, and by files otherwise. @param {number} steps */
export function step(steps) {
  app.playing = false;
  return go(() => {
    const item = currentItem();
    return item?.video && app.timeline
      ? { frame: item.frame + steps }
      : { index: app.index + steps };
  });
}

/** To the next frame that is marked doubtful, or the next file with no labels. */
export function onward() {
  app.playing = false;
  return go(() => {
    const { items, timeline } = app;
    if (timeline) {
      const frames = timeline.doubtful.map(({ frame }) => frame).sort((a, b) => a - b);
      if (frames.length === 0) toast("No frame is marked doubtful.");
      return { frame: frames.find((frame) => frame > (currentItem()?.frame ?? 0)) ?? frames[0] };
    }
    const waiting = (items ?? []).flatMap((item, i) => (item.labelled || item.problem ? [] : [i]));
    if (waiting.length === 0) toast("Every file is labelled.");
    return { index: waiting.find((index) => index > app.index) ?? waiting[0] };
  });
}

/** Lists the files, and opens the one at `place`, or else the first that is not labelled. @param {string} place */
export async function openFolder(place) {
  const { items: listed, ...folder } = await call("GET", "folder");
  const known = new Map(app.items?.map((item) => [item.key, item]));
  /** @type {Item[]} */
  const items = listed.map(toItem).map((/** @type {Item} */ item) => {
    return Object.assign(known.get(item.key) ?? item, { labelled: item.labelled });
  });
  const [key, frame] = place.split("/");
  const named = items.findIndex((item) => item.key === key);
  Object.assign(app, { folder, items, index: -1, timeline: null });
  if (items.length === 0) Object.assign(app, { sheet: null, picture: null });
  recallClasses();
  changed();
  await go(() =>
    named < 0
      ? { index: items.findIndex((item) => !item.labelled) }
      : { index: named, frame: Number(frame) || 0 },
  );
}
