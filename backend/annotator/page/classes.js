// The files hold the labels. Only their order, and so their keys, is the browser's to remember.

import { app, changed } from "./state.js";

const storageKey = () => `classes ${app.folder.path}`;

export const currentLabel = () => app.label || (app.classes[0] ?? "animal");

export function recallClasses() {
  app.classes = JSON.parse(localStorage.getItem(storageKey()) ?? "[]");
}

/** @param {string[]} names */
function setClasses(names) {
  app.classes = names;
  localStorage.setItem(storageKey(), JSON.stringify(names));
  changed();
}

/** @param {string[]} labels */
export function noteClasses(labels) {
  const all = new Set([...app.classes, ...labels.filter(Boolean)]);
  if (all.size > app.classes.length) setClasses([...all]);
}

/** @param {string} name */
export function forgetClass(name) {
  if (app.label === name) app.label = "";
  setClasses(app.classes.filter((other) => other !== name));
}
