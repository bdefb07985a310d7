/** @import {Animal, Click, Point, Ring} from "./api.js" */
/** @import {Handle} from "./geometry.js" */
/** @import {Draft, Sheet} from "./sheet.js" */

// What a person can do to a sheet. Each runs through edit(), so quick clicks and keys keep their
// order while an outline is on its way.

import { call } from "./api.js";
import { currentLabel, noteClasses } from "./classes.js";
import { report, toast } from "./dom.js";
import { animalAt, coveredShare, withVertex } from "./geometry.js";
import { app, changed } from "./state.js";

const mostAnimals = 250;

/** @type {Promise<unknown>} */
let queue = Promise.resolve();
let waiting = 0;

export const isEditing = () => waiting > 0;

/** @param {() => unknown} step */
export function inTurn(step) {
  waiting++;
  queue = queue
    .then(step)
    .catch(report)
    .finally(() => {
      waiting--;
      changed();
    });
  return queue;
}

/** Runs `step` on the sheet in view. @param {(sheet: Sheet) => unknown} step */
export function edit(step) {
  const { sheet } = app;
  if (!sheet || app.loading) return;
  Object.assign(app, { playing: false, outlinesHidden: false });
  if (sheet.stored.locked) return toast(`Nothing can be saved here. ${sheet.stored.locked}`, true);
  return inTurn(() => step(sheet));
}

/** @param {Sheet} sheet @param {number} more */
function checkRoom(sheet, more) {
  if (sheet.all.length + more > mostAnimals)
    throw new Error(`The limit is ${mostAnimals} animals a picture`);
}

/** @param {Sheet} sheet @returns {Draft} */
function newDraft(sheet) {
  checkRoom(sheet, 1);
  const animal = { id: sheet.freeId, label: currentLabel(), rings: [] };
  return { animal, reopened: null, rings: [], clicks: [], box: [] };
}

/** @param {Sheet} sheet @param {Animal} animal @returns {Draft} */
function draftOf(sheet, animal) {
  const label =
    animal.label || (sheet.stored.tracked.find(({ id }) => id === animal.id)?.label ?? "");
  const own = label === animal.label ? animal : { ...animal, label };
  const [rings, box] = animal.onlyBox ? [[], animal.rings[0]] : [animal.rings, []];
  return { animal: own, reopened: own, rings, clicks: [], box };
}

/** @param {Draft} draft @param {Ring[]} rings @returns {Draft} */
const outlined = (draft, rings) => ({
  ...draft,
  animal: { ...draft.animal, rings, onlyBox: false, redrawn: true },
});

/** The outline is now the person's own, and later clicks start from it. @param {Draft} draft @param {Ring[]} rings */
const reshaped = (draft, rings) => ({ ...outlined(draft, rings), rings, clicks: [], box: [] });

/** Whether there is anything to lose by dropping the draft. @param {Draft | null} draft */
export const hasChanges = (draft) =>
  draft !== null && draft.animal !== draft.reopened && draft.animal.rings.length > 0;

/** @param {Sheet} sheet @param {Draft} draft */
async function outline(sheet, draft) {
  const { clicks, box, rings } = draft;
  const before = sheet.now.draft;
  sheet.commit({ draft }); // The click shows at once.
  try {
    const found = await call("POST", `outline/${sheet.place}`, { clicks, box, rings });
    sheet.amend({ draft: outlined(draft, found) });
  } catch (error) {
    sheet.past.pop();
    sheet.amend({ draft: before });
    throw error;
  } finally {
    app.preview = [];
  }
}

/** @param {Animal[]} animals @param {Animal} animal */
function withAnimal(animals, animal) {
  const place = animals.findIndex(({ id }) => id === animal.id);
  return place < 0 ? [...animals, animal] : animals.with(place, animal);
}

/** @param {Sheet} sheet */
export function saveDraft(sheet) {
  const { draft, animals, suggestions } = sheet.now;
  if (!draft) return;
  if (!hasChanges(draft)) return sheet.amend({ draft: null });
  sheet.commit({
    draft: null,
    animals: withAnimal(animals, draft.animal),
    suggestions: suggestions.filter(({ rings }) => coveredShare(rings, draft.animal.rings) < 0.5),
  });
}

/** @param {Sheet} sheet @param {Animal[]} chosen */
export function accept(sheet, chosen) {
  const { animals, suggestions } = sheet.now;
  const first = sheet.freeId;
  const added = suggestions
    .filter((animal) => chosen.includes(animal))
    .map(({ label, rings }, i) => ({ id: first + i, label, rings }));
  checkRoom(sheet, added.length);
  sheet.commit({
    animals: [...animals, ...added],
    suggestions: suggestions.filter((animal) => !chosen.includes(animal)),
  });
}

/** With no animals it still writes the file, which marks an empty pen as done. @param {Sheet} sheet */
export function saveAll(sheet) {
  saveDraft(sheet);
  const { suggestions } = sheet.now;
  if (suggestions.length > 0) return accept(sheet, suggestions);
  if (sheet.item.video || sheet.now.animals.length > 0 || sheet.now.animals === sheet.emptyPen)
    return;
  sheet.emptyPen ??= [];
  sheet.commit({ animals: sheet.emptyPen });
}

/** @param {Sheet} sheet @param {Animal} animal */
export function reopen(sheet, animal) {
  if (sheet.now.draft?.animal.id === animal.id) return;
  saveDraft(sheet);
  sheet.amend({ draft: draftOf(sheet, animal) });
}

/**
 * @param {Sheet} sheet @param {Point} point
 * @param {{positive: boolean, another: boolean}} how With `another` it starts a new animal.
 */
export async function click(sheet, point, { positive, another }) {
  if (another) saveDraft(sheet);
  const { draft: open, suggestions } = sheet.now;
  const choosing =
    !another && (!open || (positive && open.animal === open.reopened && open.rings.length > 0));
  const under = choosing ? animalAt([...sheet.others, ...suggestions], point) : null;
  if (under && suggestions.includes(under)) {
    return positive ? accept(sheet, [under]) : remove(sheet, under);
  }
  if (under) reopen(sheet, under);
  if (under && positive) return;
  if (!sheet.now.draft && !positive) return;
  const draft = sheet.now.draft ?? newDraft(sheet);
  /** @type {Click} */
  const added = { x: point[0], y: point[1], positive };
  await outline(sheet, { ...draft, clicks: [...draft.clicks, added] });
}

/** A box outlines a new animal, or a reopened one afresh. @param {Sheet} sheet @param {Point[]} box */
export async function drawBox(sheet, box) {
  if (!sheet.now.draft?.reopened) saveDraft(sheet);
  await outline(sheet, { ...(sheet.now.draft ?? newDraft(sheet)), rings: [], clicks: [], box });
}

/** @param {Sheet} sheet @param {Handle} handle @param {Point} [to] Without it the vertex goes. */
export function moveVertex(sheet, handle, to) {
  const { draft } = sheet.now;
  if (draft) sheet.commit({ draft: reshaped(draft, withVertex(draft.animal.rings, handle, to)) });
}

/** Drops the outline, but keeps the id and the class. @param {Sheet} sheet */
export function redraw(sheet) {
  if (sheet.now.draft) sheet.commit({ draft: reshaped(sheet.now.draft, []) });
}

/** @param {Sheet} sheet */
export function clearDraft(sheet) {
  sheet[hasChanges(sheet.now.draft) ? "commit" : "amend"]({ draft: null });
}

/** An animal that the tracker would only put back is marked out of sight. @param {Sheet} sheet @param {Animal} animal */
export function remove(sheet, animal) {
  const { animals, draft, suggestions } = sheet.now;
  app.hovered = null;
  if (suggestions.includes(animal)) {
    return sheet.commit({ suggestions: suggestions.filter((other) => other !== animal) });
  }
  const { id, label } = animal;
  const kept = draft?.animal.id === id ? null : draft;
  if (animals.some((own) => own.id === id)) {
    sheet.commit({ draft: kept, animals: animals.filter((own) => own.id !== id) });
  } else if (sheet.stored.tracked.some((tracked) => tracked.id === id)) {
    sheet.commit({ draft: kept, animals: [...animals, { id, label, rings: [] }] });
  } else {
    sheet.commit({ draft: kept });
  }
}

/** @param {Sheet} sheet */
export function removeAll(sheet) {
  const { animals } = sheet.now;
  sheet.commit({ animals: animals.length > 0 ? [] : animals, draft: null, suggestions: [] });
  toast("Removed. Undo brings them back.");
}

/** For the animal being outlined, and for those to come. @param {string} label */
export function chooseClass(label) {
  noteClasses([label]);
  inTurn(() => {
    app.label = label;
    const draft = app.sheet?.now.draft;
    if (!draft || draft.animal.label === label) return;
    app.sheet?.commit({ draft: { ...draft, animal: { ...draft.animal, label } } });
  });
}
