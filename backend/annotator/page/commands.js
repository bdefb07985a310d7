/** @import {Sheet} from "./sheet.js" */

// Everything that a key or a button does. The sheet of keys is made from the same table.

import { byId, dialog, el, report, showDialog } from "./dom.js";
import * as editor from "./editor.js";
import { showExport } from "./export.js";
import { go, onward, prepareAhead, step } from "./navigate.js";
import { handleUnderPointer } from "./pointer.js";
import { addSample } from "./sample.js";
import { addViews, app, changed } from "./state.js";
import { showStatus } from "./status.js";
import { findTheRest, stopSuggesting } from "./suggest.js";
import { playOrPause, trackOrPause } from "./timeline.js";
import { fit, zoom, zoomTo } from "./view.js";

/** @typedef {{keys: string[], about: string, run: () => unknown, when?: () => unknown, repeats?: boolean}} Command */

const { edit } = editor;
const draft = () => app.sheet?.now.draft;
const editable = () => app.sheet && !app.sheet.stored.locked;
const chosen = () => draft()?.animal ?? app.hovered;

/** @param {Sheet} sheet @param {number} direction */
function reopenNeighbour(sheet, direction) {
  const { all } = sheet;
  const now = all.findIndex(({ id }) => id === sheet.now.draft?.animal.id);
  const next = all.at(now < 0 ? Math.min(direction, 0) : (now + direction) % all.length);
  if (next) editor.reopen(sheet, next);
}

/** @param {Sheet} sheet */
function removeChosen(sheet) {
  const animal = chosen();
  if (animal) editor.remove(sheet, animal);
}

/** @param {Sheet} sheet */
function removeVertex(sheet) {
  const handle = handleUnderPointer();
  if (handle && !handle.onEdge) editor.moveVertex(sheet, handle);
}

function zoomToChosen() {
  const rings = chosen()?.rings;
  if (rings?.length) zoomTo(rings);
}

/** @param {"previewing" | "outlinesHidden"} name */
const toggle = (name) => () => Object.assign(app, { [name]: !app[name] });

/**
 * @param {string} keys Parted by spaces.
 * @param {string} about @param {() => unknown} run @param {Partial<Command>} [more]
 * @returns {Command}
 */
const command = (keys, about, run, more) => ({
  keys: keys.split(" ").filter(Boolean),
  about,
  run,
  ...more,
});
/** @param {string} keys @param {string} about @param {(sheet: Sheet) => unknown} change @param {() => unknown} when */
const editing = (keys, about, change, when = editable) =>
  command(keys, about, () => edit(change), { when });
const repeats = true;
const inVideo = { when: () => app.timeline };
const takesDrops = { when: () => app.folder.takesDrops };

/** @type {Record<string, Record<string, Command>>} */
const groups = {
  "Moving on": {
    next: command("D →", "Next photo or frame", () => step(1), { repeats }),
    previous: command("A ←", "Previous photo or frame", () => step(-1), { repeats }),
    forward: command("Shift+D Shift+→", "Ten on", () => step(10), { repeats }),
    back: command("Shift+A Shift+←", "Ten back", () => step(-10), { repeats }),
    nextFile: command("S ↓", "Next file", () => go(() => ({ index: app.index + 1 })), { repeats }),
    previousFile: command("W ↑", "Previous file", () => go(() => ({ index: app.index - 1 })), {
      repeats,
    }),
    onward: command("N", "Next unlabelled or doubtful one", onward),
  },
  Animals: {
    save: editing("Space Enter Ctrl+S", "Save the animal", editor.saveDraft, draft),
    saveAll: editing("Shift+Enter", "Save all, suggestions too", editor.saveAll),
    clear: editing("Escape", "Clear the clicks", editor.clearDraft, draft),
    remove: editing("Delete Backspace", "Remove the animal", removeChosen),
    clearAll: editing(
      "Shift+Delete",
      "Remove all animals here",
      editor.removeAll,
      () => editable() && (app.sheet?.now.animals.length || app.sheet?.now.suggestions.length),
    ),
    redraw: editing("R", "Outline the same animal afresh", editor.redraw),
    removeVertex: editing("X", "Remove the vertex pointed at", removeVertex),
    nextAnimal: editing(".", "Reopen the next animal", (sheet) => reopenNeighbour(sheet, 1)),
    previousAnimal: editing(",", "Reopen the animal before", (sheet) => reopenNeighbour(sheet, -1)),
    undo: editing(
      "Ctrl+Z",
      "Undo",
      (sheet) => sheet.travel("past"),
      () => app.sheet?.past.length,
    ),
    redo: editing(
      "Ctrl+Shift+Z Ctrl+Y",
      "Redo",
      (sheet) => sheet.travel("future"),
      () => app.sheet?.future.length,
    ),
    addClass: command("C", "Add a class", () => byId("new-class").focus()),
  },
  "Less work": {
    find: command("F", "Find the rest", () => findTheRest().then(prepareAhead), {
      when: () => editable() && !app.activity,
    }),
    stopFinding: command("Shift+F", "Reject all, and stop suggesting", stopSuggesting),
    track: command("T", "Track, or pause", trackOrPause, inVideo),
    play: command("P", "Play, or stop", playOrPause, inVideo),
  },
  View: {
    zoomIn: command("+ =", "Zoom in", () => zoom(1.4, app.pointer), { repeats }),
    zoomOut: command("-", "Zoom out", () => zoom(1 / 1.4, app.pointer), { repeats }),
    zoomTo: command("Z", "Zoom to the animal", zoomToChosen),
    fit: command("0", "Fit the picture", fit),
    hide: command("H", "Hide or show the outlines", toggle("outlinesHidden")),
    preview: command("L", "Live outline off or on", toggle("previewing")),
  },
  Page: {
    open: command("O", "Add files", () => byId("choose-files").click(), takesDrops),
    openFolder: command("Shift+O", "Add a folder", () => byId("choose-folder").click(), takesDrops),
    sample: command("G", "Add a generated sample", addSample, takesDrops),
    export: command("E", "Export", showExport, { when: () => app.items?.length }),
    status: command("I", "Status and settings", showStatus),
    keys: command("?", "This sheet", showKeys),
  },
};

const mouse = [
  { about: "Outline, add, reopen or accept", keys: ["Click"] },
  { about: "Remove a part, or reject", keys: ["Right click", "Alt+click"] },
  { about: "Save, and start another", keys: ["Shift+click"] },
  { about: "Draw a box, or move a vertex", keys: ["Drag"] },
  { about: "Pan", keys: ["Right drag", "Middle drag"] },
  { about: "Zoom", keys: ["Wheel"] },
];

/** @type {Record<string, Command>} */
const commands = Object.assign({}, ...Object.values(groups));

function showKeys() {
  /** @param {string} title @param {{about: string, keys: string[]}[]} lines */
  const section = (title, lines) =>
    el(
      "section",
      {},
      el("h2", {}, title),
      ...lines.map(({ about, keys }) =>
        el("p", {}, el("span", {}, about), ...keys.map((key) => el("kbd", {}, key))),
      ),
    );
  const classKeys = { about: "Choose the class", keys: ["1 to 9"] };
  const sections = Object.entries(groups).map(([title, group]) =>
    section(title, [...Object.values(group), ...(title === "Animals" ? [classKeys] : [])]),
  );
  showDialog("Keys", el("div", { className: "keys" }, section("Mouse", mouse), ...sections));
}

/** @param {Command} chosen */
async function perform({ run, when }) {
  // An edit that is still on its way may be what makes this one possible.
  if (when && !when() && !editor.isEditing()) return;
  try {
    const running = run();
    changed();
    await running;
  } catch (error) {
    report(error);
  }
}

/** @type {Record<string, string>} */
const keyNames = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };

/** @param {KeyboardEvent} event */
function nameOf({ key, code, ctrlKey, metaKey, shiftKey }) {
  // Where the layout is not Latin, or an input method is on, letters go by their place.
  const placed = code.startsWith("Key") && !/^[ -~]$/.test(key) ? code.slice(3) : key;
  const name = keyNames[placed] ?? (placed.length === 1 ? placed.toUpperCase() : placed);
  const isSign = /^[!-@]$/.test(name); // Shift is only how it was typed.
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shiftKey && !isSign ? "Shift+" : ""}${name}`;
}

document.onkeydown = (event) => {
  const { target, key } = event;
  if (dialog.open || target instanceof HTMLInputElement || event.altKey) return;
  if (target instanceof HTMLButtonElement && ["Enter", " "].includes(key)) return;
  const name = nameOf(event);
  const found = Object.values(commands).find(({ keys }) => keys.includes(name));
  const digit =
    !name.startsWith("Ctrl+") &&
    (/^[1-9]$/.exec(key)?.[0] ?? /^Digit([1-9])$/.exec(event.code)?.[1]);
  if (found) {
    event.preventDefault();
    if (found.repeats || !event.repeat) perform(found);
  } else if (digit && app.classes[Number(digit) - 1]) {
    editor.chooseClass(app.classes[Number(digit) - 1]);
  }
};

// A button that the mouse pressed takes no focus, or Space would press it again.
document.onmousedown = (event) => {
  if (event.target instanceof Element && event.target.closest("button")) event.preventDefault();
};

for (const button of document.querySelectorAll("button")) {
  const own = commands[button.dataset.command ?? ""];
  if (!own) continue;
  button.title = `${own.about} (${own.keys[0]})`;
  button.onclick = () => perform(own);
  addViews(() => button.toggleAttribute("disabled", Boolean(own.when && !own.when())));
}
