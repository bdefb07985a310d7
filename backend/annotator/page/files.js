/** @import {Item} from "./state.js" */

// The list of files. Only the rows in view exist, and only those files are opened.

import { call } from "./api.js";
import { noteClasses } from "./classes.js";
import { button, byId, classes, el, setText, whenChanged } from "./dom.js";
import { removeCopy } from "./drop.js";
import { go } from "./navigate.js";
import { addViews, app, changed } from "./state.js";

const rowHeight = 32;
const list = byId("files");
let asking = false;

/** @param {Item[]} items */
async function askAbout(items) {
  const unknown = items.filter(({ problem }) => problem === undefined);
  if (asking || unknown.length === 0) return;
  asking = true;
  /** @type {{labels: string[], problem: string}[] | null} */
  const details = await call(
    "POST",
    "details",
    unknown.map(({ key }) => key),
  ).catch(() => null);
  asking = false;
  details?.forEach(({ labels, problem }, i) => {
    const item = unknown[i];
    item.problem ??= problem;
    if (item.labelled && !item.video) item.animals ??= labels.length;
    noteClasses(labels);
    changed();
  });
}

function inView() {
  const first = Math.max(0, Math.floor(list.scrollTop / rowHeight) - 2);
  return { first, items: app.items?.slice(first, first + list.clientHeight / rowHeight + 5) ?? [] };
}

/** @param {Item} item @param {number} index */
function row(item, index) {
  const { name, labelled, problem, video } = item;
  const className = classes({
    row: true,
    current: index === app.index,
    labelled,
    unreadable: problem,
  });
  const note = problem ? "unreadable" : video ? "video" : `${item.animals ?? ""}`;
  return el(
    "div",
    { className, title: problem || name, onclick: () => go(() => ({ index })) },
    el("i"),
    el("span", { className: "name" }, name),
    el("span", { className: "note" }, note),
    app.folder.takesDrops && button("✕", () => removeCopy(item), "quiet", "Remove this copy"),
  );
}

const keepCurrentInView = whenChanged(
  () => [app.items, app.index],
  () => {
    byId("rows").style.height = `${(app.items?.length ?? 0) * rowHeight}px`;
    const top = app.index * rowHeight;
    list.scrollTop = Math.min(
      top - rowHeight,
      Math.max(list.scrollTop, top + 2 * rowHeight - list.clientHeight),
    );
  },
);

const drawRows = whenChanged(
  () => [
    app.index,
    ...inView().items.flatMap((item) => [item, item.labelled, item.animals, item.problem]),
  ],
  () => {
    const { first, items } = inView();
    byId("rows").style.paddingTop = `${first * rowHeight}px`;
    byId("rows").replaceChildren(...items.map((item, i) => row(item, first + i)));
  },
);

/** @type {Item[]} Asked about as well, for the classes that they use. */
let someLabelled = [];

const drawProgress = whenChanged(
  () => [app.items, app.sheet, app.sheet?.saved],
  () => {
    const { items, folder } = app;
    if (!items) return;
    const labelled = items.filter((item) => item.labelled);
    someLabelled = labelled.slice(0, 30);
    setText("folder", folder.takesDrops ? "Your files" : folder.path.split("/").at(-1) || "/");
    byId("folder").title = folder.path;
    setText(
      "count",
      `${labelled.length.toLocaleString("en")} of ${items.length.toLocaleString("en")} labelled`,
    );
    Object.assign(byId("progress"), { max: Math.max(1, items.length), value: labelled.length });
    byId("adding").hidden = !folder.takesDrops;
  },
);

list.onscroll = changed;
addViews(keepCurrentInView, drawRows, drawProgress, () =>
  askAbout([...inView().items, ...someLabelled]),
);
