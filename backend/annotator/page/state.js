/** @import {Animal, ListedItem, Point, Ring, Status, Timeline} from "./api.js" */
/** @import {Sheet} from "./sheet.js" */

/**
 * @typedef {object} Item A photo or a video.
 * @property {string} key
 * @property {string} name
 * @property {boolean} video
 * @property {boolean} labelled
 * @property {number} frame Where it was left.
 * @property {number} [animals]
 * @property {string} [problem] Undefined until the server was asked.
 */

/** All that the page shows. Whoever changes it calls changed(). */
export const app = {
  folder: { path: "", takesDrops: false, formats: /** @type {string[]} */ ([]), mostBytes: 0 },
  /** @type {Item[] | null} Null until they are listed. */
  items: null,
  index: -1,
  /** @type {Sheet | null} */
  sheet: null,
  /** @type {HTMLImageElement | null} */
  picture: null,
  /** Whether the sheet is still that of the picture before. */
  loading: false,
  /** Why there is no picture. */
  problem: "",
  /** @type {Timeline | null} */
  timeline: null,
  playing: false,
  /** @type {Status | null} */
  status: null,
  /** @type {string[]} */
  classes: [],
  label: "",
  /** What the server is busy with. */
  activity: "",
  suggesting: false,
  /** @type {Point | null} */
  pointer: null,
  /** @type {Animal | null} Under the pointer, in the picture or in the list. */
  hovered: null,
  /** @type {Ring[]} What a click would give. */
  preview: [],
  previewing: true,
  outlinesHidden: false,
};

/** @returns {Item | undefined} */
export const currentItem = () => app.items?.[app.index];

/** @param {ListedItem} listed @returns {Item} */
export const toItem = ([key, name, video, labelled]) => ({ key, name, video, labelled, frame: 0 });

/** How the server's routes name a photo or a frame. @param {Item} item */
export const placeOf = (item, frame = item.frame) => `${item.key}/${frame}`;

/** @type {(() => void)[]} */
const views = [];
let scheduled = false;

/** @param {(() => void)[]} draws */
export const addViews = (...draws) => views.push(...draws);

export function changed() {
  if (scheduled) return;
  scheduled = true;
  requestAnimationFrame(() => {
    scheduled = false;
    for (const draw of views) draw();
  });
}
