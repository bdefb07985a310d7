/** @import {Animal, Click, Point, Ring, StoredSheet} from "./api.js" */
/** @import {Item} from "./state.js" */

import { ApiError, call, messageOf } from "./api.js";
import { noteClasses } from "./classes.js";
import { changed, placeOf } from "./state.js";

/**
 * The animal that is being outlined.
 * @typedef {object} Draft
 * @property {Animal} animal As it looks now.
 * @property {Animal | null} reopened As it was, unless it is new.
 * @property {Ring[]} rings The outline that the clicks correct.
 * @property {Click[]} clicks
 * @property {Point[]} box Two corners, or none.
 */
/** @typedef {{animals: Animal[], draft: Draft | null, suggestions: Animal[]}} Marks */

/** Tells of each "saved". */
export const sheetEvents = new EventTarget();

/** The marks on one photo or frame, with their history. Every change of the animals is saved. */
export class Sheet {
  /** @type {Marks[]} */
  past = [];
  /** @type {Marks[]} */
  future = [];
  /** @type {ApiError | null} Why the last save failed. */
  failure = null;
  /** @type {Promise<void> | null} */
  saving = null;
  /** Whether suggestions were sought, so that rejected ones do not come back. */
  searched = false;
  /** Whether the encoder has seen it. */
  ready = false;
  retry = 0;

  /** @param {Item} item @param {number} frame @param {StoredSheet} stored */
  constructor(item, frame, stored) {
    this.item = item;
    this.frame = frame;
    this.place = placeOf(item, frame);
    this.stored = stored;
    this.revision = stored.revision;
    this.saved = stored.animals;
    /** @type {Animal[] | null} The list of no animals that a person gave on purpose. */
    this.emptyPen = stored.revision && stored.animals.length === 0 ? stored.animals : null;
    /** @type {Marks} */
    this.now = { animals: stored.animals, draft: null, suggestions: [] };
    noteClasses(stored.animals.map(({ label }) => label));
  }

  get unsaved() {
    return this.now.animals !== this.saved;
  }

  /** The person's animals and the tracked ones, by id. */
  get all() {
    const byId = new Map(this.stored.tracked.map((animal) => [animal.id, animal]));
    for (const animal of this.now.animals) {
      if (animal.rings.length > 0 || byId.has(animal.id)) byId.set(animal.id, animal);
    }
    return [...byId.values()].sort((a, b) => a.id - b.id);
  }

  /** The same, without the one being corrected. */
  get others() {
    return this.all.filter(({ id }) => id !== this.now.draft?.animal.id);
  }

  get freeId() {
    const { animals, draft } = this.now;
    const used = [...animals, ...this.stored.tracked].map(({ id }) => id);
    return Math.max(this.stored.highestId, draft?.animal.id ?? 0, ...used) + 1;
  }

  /** Changes the last step of the history. @param {Partial<Marks>} changes */
  amend(changes) {
    this.now = { ...this.now, ...changes };
    this.save();
    changed();
  }

  /** Adds a step to the history. @param {Partial<Marks>} changes */
  commit(changes) {
    this.past.push(this.now);
    this.future = [];
    this.amend(changes);
  }

  /** @param {"past" | "future"} toward */
  travel(toward) {
    const marks = this[toward].pop();
    if (!marks) return;
    this[toward === "past" ? "future" : "past"].push(this.now);
    this.amend(marks);
  }

  /** Settles once nothing is left to save, or saving has failed. */
  async save() {
    if (this.unsaved && this.failure?.status !== 409) {
      this.saving ??= this.#write().finally(() => {
        this.saving = null;
        changed();
      });
    }
    await this.saving;
  }

  async #write() {
    try {
      while (this.unsaved) {
        const { animals } = this.now;
        const reply = await call("PUT", `sheet/${this.place}`, {
          revision: this.revision,
          animals,
          emptyPen: animals === this.emptyPen,
        });
        [this.revision, this.saved, this.failure] = [reply.revision, animals, null];
        const labelled = this.item.video || this.revision !== "";
        Object.assign(this.item, {
          labelled,
          animals: labelled && !this.item.video ? animals.length : undefined,
        });
        noteClasses(animals.map(({ label }) => label));
      }
      sheetEvents.dispatchEvent(new Event("saved"));
    } catch (error) {
      this.failure = error instanceof ApiError ? error : new ApiError(0, messageOf(error));
      clearTimeout(this.retry);
      this.retry = setTimeout(() => this.save(), 2000);
    }
  }

  /** Takes the file as it is now. @param {boolean} keepMine Adds what was drawn here since the last save. */
  async reload(keepMine) {
    /** @type {StoredSheet} */
    const stored = await call("GET", `sheet/${this.place}`);
    const mine = keepMine ? this.now.animals.filter((animal) => !this.saved.includes(animal)) : [];
    const before = new Set([...this.saved, ...this.stored.tracked].map(({ id }) => id));
    Object.assign(this, new Sheet(this.item, this.frame, stored), { ready: this.ready });
    for (const animal of mine) {
      // In a video an id is an identity, and is kept unless the other tab has used it here too.
      const free =
        this.item.video &&
        before.has(animal.id) &&
        !stored.animals.some(({ id }) => id === animal.id);
      if (!free && animal.rings.length === 0) continue;
      const added = free ? animal : { id: this.freeId, label: animal.label, rings: animal.rings };
      this.now = { ...this.now, animals: [...this.now.animals, added] };
    }
    this.amend({});
  }
}

/** @type {Map<string, Sheet>} The last opened last. */
const opened = new Map();
const mostKept = 50;

export const unsavedSheets = () => [...opened.values()].filter((sheet) => sheet.unsaved);

/** With its history, if it was open before and nobody else has changed the file. @param {Item} item @param {number} frame */
export async function openSheet(item, frame) {
  const place = placeOf(item, frame);
  // An animal that was just saved on another frame has taken an id on this one too.
  await Promise.all([...opened.values()].map((sheet) => sheet.item === item && sheet.saving));
  const asked = opened.get(place)?.revision;
  /** @type {StoredSheet} */
  const stored = await call("GET", `sheet/${place}`);
  let sheet = opened.get(place);
  if (sheet && (sheet.unsaved || sheet.revision === stored.revision || sheet.revision !== asked)) {
    if (JSON.stringify(sheet.stored) !== JSON.stringify(stored)) sheet.stored = stored;
  } else {
    sheet = new Sheet(item, frame, stored);
  }
  opened.delete(place);
  opened.set(place, sheet);
  for (const [other, { unsaved }] of opened) {
    if (opened.size > mostKept && !unsaved) opened.delete(other);
  }
  return sheet;
}

/** @param {Item} item */
export function forgetSheets(item) {
  for (const [place, sheet] of opened) {
    if (sheet.item !== item) continue;
    sheet.saved = sheet.now.animals;
    opened.delete(place);
  }
}
