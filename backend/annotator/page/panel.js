/** @import {Animal} from "./api.js" */
/** @import {Sheet} from "./sheet.js" */

// The lists of classes and of animals.

import { currentLabel, forgetClass } from "./classes.js";
import { button, byId, classes, el, plural, setText, whenChanged } from "./dom.js";
import { accept, chooseClass, edit, remove, reopen } from "./editor.js";
import { colourOf } from "./paint.js";
import { addViews, app, changed } from "./state.js";

/** @param {string} name @param {number} index */
function classRow(name, index) {
  const current = name === (app.sheet?.now.draft?.animal.label ?? currentLabel());
  return el(
    "div",
    { className: classes({ row: true, current }), title: name, onclick: () => chooseClass(name) },
    el("span", { className: "name" }, name),
    app.classes.includes(name) &&
      button("✕", () => forgetClass(name), "quiet", "Take it off this list"),
    index < 9 && el("kbd", {}, `${index + 1}`),
  );
}

const drawClasses = whenChanged(
  () => [app.classes, app.label, app.sheet?.now.draft?.animal.label],
  () =>
    byId("classes").replaceChildren(
      ...(app.classes.length > 0 ? app.classes : [currentLabel()]).map(classRow),
    ),
);

/** @param {Animal | null} animal */
const hover = (animal) => () => {
  app.hovered = animal;
  changed();
};

/** @param {Sheet} sheet @param {Animal} animal */
function noteOn(sheet, animal) {
  if (animal === sheet.now.draft?.animal) return "editing";
  if (animal.rings.length === 0)
    return sheet.now.animals.includes(animal) ? "marked hidden" : "not seen";
  return sheet.stored.tracked.includes(animal) ? "tracked" : animal.onlyBox ? "box" : "";
}

/** @param {Sheet} sheet @param {Animal} animal */
function animalRow(sheet, animal) {
  const suggested = sheet.now.suggestions.includes(animal);
  const current = animal === sheet.now.draft?.animal;
  const label = animal.label || sheet.stored.tracked.find(({ id }) => id === animal.id)?.label;
  const swatch = el("i");
  if (!suggested) Object.assign(swatch.style, { background: colourOf(animal.id), border: "0" });
  return el(
    "div",
    {
      className: classes({
        row: true,
        current,
        suggested,
        faded: suggested || animal.rings.length === 0,
      }),
      title: label ?? "",
      onclick: () => edit(() => (suggested ? accept(sheet, [animal]) : reopen(sheet, animal))),
      onpointerenter: hover(animal),
      onpointerleave: hover(null),
    },
    swatch,
    el("span", { className: "name" }, suggested ? `${label}?` : `${animal.id}  ${label}`),
    el("span", { className: "note" }, noteOn(sheet, animal)),
    suggested && button("✓", () => edit(() => accept(sheet, [animal])), "quiet", "Accept"),
    button("✕", () => edit(() => remove(sheet, animal)), "quiet", suggested ? "Reject" : "Remove"),
  );
}

const drawAnimals = whenChanged(
  () => [app.sheet?.now, app.sheet?.stored],
  () => {
    const { sheet } = app;
    setText("tally", `${sheet?.all.filter(({ rings }) => rings.length > 0).length || ""}`);
    if (!sheet) return byId("animals").replaceChildren();
    const { draft, suggestions } = sheet.now;
    const own = [...sheet.others, ...(draft ? [draft.animal] : [])].sort((a, b) => a.id - b.id);
    const rows = [...own, ...suggestions].map((animal) => animalRow(sheet, animal));
    const kept = sheet.stored.otherShapes;
    const note =
      kept > 0
        ? `The file also keeps ${plural(kept, "other shape")}.`
        : rows.length > 0
          ? ""
          : "None yet.";
    byId("animals").replaceChildren(...rows, el("p", { className: "small" }, note));
    rows.find((row) => row.matches(".current"))?.scrollIntoView({ block: "nearest" });
  },
);

const input = /** @type {HTMLInputElement} */ (byId("new-class"));
input.addEventListener("keydown", (event) => {
  // While Chinese or Japanese is being typed, Enter only picks the characters.
  if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
  if (event.key === "Enter" && input.value.trim()) chooseClass(input.value.trim());
  input.value = "";
  input.blur();
});

addViews(drawClasses, drawAnimals);
