/** @import {Item} from "./state.js" */

// Under `herdmask serve`, files come by being dropped or chosen, and the server keeps copies.

import { call, messageOf } from "./api.js";
import { byId, plural, report, toast } from "./dom.js";
import { openFolder } from "./navigate.js";
import { forgetSheets } from "./sheet.js";
import { app, currentItem, placeOf } from "./state.js";

/** @typedef {{path: string, file: Blob}} Dropped */

/** @param {string} path */
const stemOf = (path) => path.replace(/\.[^./]*$/, "");

/** @param {string} text */
const inUrl = (text) =>
  btoa(String.fromCharCode(...new TextEncoder().encode(text)))
    .replaceAll("+", "-")
    .replaceAll("/", "_");

/** A Labelme file goes with the photo of its name. @param {Dropped[]} dropped */
export async function addFiles(dropped) {
  const shown = dropped.filter(({ path }) => !/(^|\/)\./.test(path));
  const isLabels = (/** @type {Dropped} */ { path }) => /\.json$/i.test(path);
  const labels = new Map(shown.filter(isLabels).map(({ path, file }) => [stemOf(path), file]));
  const media = shown.filter((one) => !isLabels(one));
  const failures = [];
  const keys = [];
  for (const [i, { path, file }] of media.entries()) {
    toast(`Copying ${path} (${i + 1} of ${media.length})`);
    try {
      if (file.size > app.folder.mostBytes) {
        throw new Error(
          `${path} is past the limit of ${app.folder.mostBytes >> 20} MiB: open it with herdmask annotate`,
        );
      }
      const [key, , video] = await call("PUT", `file/${inUrl(path)}`, file);
      keys.push(key);
      if (!video && labels.has(stemOf(path)))
        await call("PUT", `labels/${key}`, labels.get(stemOf(path)));
    } catch (error) {
      failures.push(messageOf(error));
    }
  }
  if (keys.length > 0) await openFolder(keys[0]);
  if (media.length === 0) failures.push("There is no photo or video among those files");
  const more = failures.length > 1 ? `, and ${plural(failures.length - 1, "more problem")}` : "";
  toast(
    failures.length > 0 ? failures[0] + more : `Added ${plural(keys.length, "file")}.`,
    failures.length > 0,
  );
}

/** @param {Item} item */
export async function removeCopy(item) {
  if (item.labelled && !confirm(`Remove the copy of ${item.name}, and its labels?`)) return;
  try {
    await call("DELETE", `file/${item.key}`);
    forgetSheets(item);
    if (app.sheet?.item === item) Object.assign(app, { sheet: null, picture: null });
    const current = currentItem();
    await openFolder(current ? placeOf(current) : "");
  } catch (error) {
    report(error);
  }
}

/** @param {FileSystemEntry} entry @returns {Promise<Dropped[]>} */
async function filesBelow(entry) {
  if (entry.isFile) {
    const file = await new Promise((got, failed) =>
      /** @type {FileSystemFileEntry} */ (entry).file(got, failed),
    );
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const files = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((got, failed) => reader.readEntries(got, failed));
    if (some.length === 0) return files;
    for (const inner of some) files.push(...(await filesBelow(inner)));
  }
}

for (const id of ["choose-files", "choose-folder"]) {
  const input = /** @type {HTMLInputElement} */ (byId(id));
  input.onchange = () => {
    const chosen = [...(input.files ?? [])].map((file) => ({
      path: file.webkitRelativePath || file.name,
      file,
    }));
    input.value = "";
    addFiles(chosen).catch(report);
  };
}

document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.toggle("dropping", app.folder.takesDrops);
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  if (!app.folder.takesDrops)
    return toast(`Put the files in ${app.folder.path}, and reload this page.`);
  const found = [...(event.dataTransfer?.items ?? [])].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesBelow(entry) : file ? [{ path: file.name, file }] : [];
  });
  Promise.all(found)
    .then((lists) => addFiles(lists.flat()))
    .catch(report);
};
