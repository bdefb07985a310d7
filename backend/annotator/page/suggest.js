/** @import {Animal} from "./api.js" */
/** @import {Sheet} from "./sheet.js" */
/** @import {Item} from "./state.js" */

// "Find the rest".

import { call } from "./api.js";
import { currentLabel } from "./classes.js";
import { toast } from "./dom.js";
import { inTurn, saveDraft } from "./editor.js";
import { coveredShare } from "./geometry.js";
import { app, changed, placeOf } from "./state.js";

/** @type {{place: string, found: Animal[]} | null} For the next photo. */
let early = null;
/** How many pictures the server last learned from. */
let examples = 0;

/** @param {string} activity @param {string} path @param {unknown} [body] */
async function busyWith(activity, path, body) {
  app.activity = activity;
  changed();
  try {
    return await call("POST", path, body);
  } finally {
    if (app.activity === activity) app.activity = "";
    changed();
  }
}

/** @param {Sheet} sheet */
async function suggest(sheet) {
  const known = () => sheet.all.map(({ rings }) => rings).filter((rings) => rings.length > 0);
  /** @type {Animal[]} */
  const found =
    early?.place === sheet.place
      ? early.found
      : await busyWith("Finding", `find/${sheet.place}`, known());
  // The person may have outlined some of them meanwhile.
  const suggestions = found
    .filter(({ rings }) => known().every((own) => coveredShare(rings, own) < 0.5))
    .map((animal) =>
      examples === 0 && animal.label === "animal" ? { ...animal, label: currentLabel() } : animal,
    );
  sheet.searched = true;
  sheet.amend({ suggestions });
  return suggestions.length;
}

/** @param {Sheet} sheet */
export async function suggestIfUnlabelled(sheet) {
  const { item, searched, stored } = sheet;
  if (app.suggesting && !item.labelled && !item.video && !searched && !stored.locked)
    await suggest(sheet);
}

/** @param {Item} item */
export async function suggestEarly(item) {
  const place = placeOf(item);
  if (!app.suggesting || item.labelled || item.video || early?.place === place) return;
  const found = await call("POST", `find/${place}`, []).catch(() => null);
  early = found && { place, found };
}

/** Learns from what is saved, suggests here, and goes on suggesting on each unlabelled photo. */
export async function findTheRest() {
  const { sheet } = app;
  if (!sheet) return;
  await inTurn(() => saveDraft(sheet));
  await sheet.save();
  examples = await busyWith("Learning", `learn/${sheet.place}`);
  early = null;
  app.suggesting = true;
  if ((await suggest(sheet)) > 0) return;
  toast(
    examples > 0
      ? "No more animals were found here."
      : "None found. Outline one or two, and try again.",
  );
}

export function stopSuggesting() {
  app.suggesting = false;
  inTurn(() => app.sheet?.commit({ suggestions: [] }));
}
