import { send } from "./api.js";
import { dialog, download, el, plural, report, showDialog, toast } from "./dom.js";
import { inTurn, saveDraft } from "./editor.js";
import { unsavedSheets } from "./sheet.js";
import { app, currentItem } from "./state.js";

/** @type {Record<string, [name: string, photos: string, video?: string]>} */
const described = {
  png: ["PNG masks", "Exact ids, one file each"],
  coco: ["COCO", "Exact masks, as run lengths"],
  "coco-polygons": ["COCO polygons", "For tools that take no run lengths"],
  cvat: ["CVAT", "Exact masks. Import it as CVAT 1.1", "Polygon tracks. Import it as CVAT 1.1"],
  "cvat-images": ["CVAT for images", "Exact masks, grouped by id"],
  "label-studio": ["Label Studio", "Tasks with polygons", "A task with box tracks"],
  "label-studio-brush": ["Label Studio brush", "Tasks with exact masks"],
  labelme: ["Labelme", "One file each, with polygons"],
  mot: ["MOT", "Boxes with ids"],
  yolo: ["YOLO", "Polygons, with data.yaml"],
  csv: ["CSV", "Areas, centroids and boxes"],
  overlay: ["Overlay", "An MP4 with the outlines drawn in"],
};

/** @param {string} format */
async function exportAs(format) {
  const item = currentItem();
  if (!item) return;
  dialog.close();
  toast("Exporting…");
  await Promise.all(unsavedSheets().map((sheet) => sheet.save()));
  if (unsavedSheets().length > 0)
    throw new Error("Some changes are not saved, and would be missing");
  const response = await send("POST", `export/${item.key}`, { format, labels: app.classes });
  const source = item.video ? item.name.replace(/\.[^.]*$/, "") : app.folder.path;
  const name = `${source.split("/").at(-1)}-${format}${response.headers.get("x-extension")}`;
  download(await response.blob(), name);
  toast(`Exported ${name}`);
}

function extent() {
  const { timeline, items } = app;
  if (!timeline) {
    const photos = items?.filter(({ video, labelled }) => labelled && !video).length ?? 0;
    return `The animals of ${plural(photos, "labelled photo")}. Suggestions are left out, and so are other tools' points and lines.`;
  }
  const { count, reached } = timeline;
  if (reached === count) return `All ${plural(count, "frame")} of this video.`;
  return `Only ${reached} of ${plural(count, "frame")} are tracked so far. You get those, and the frames that you labelled.`;
}

export async function showExport() {
  await inTurn(() => app.sheet && saveDraft(app.sheet));
  await app.sheet?.save();
  const video = currentItem()?.video;
  const choices = [...app.folder.formats, ...(video ? ["overlay"] : [])].map((format) => {
    const [name, photos, tracks = photos] = described[format] ?? [format, ""];
    const onclick = () => exportAs(format).catch(report);
    const about = el("span", { className: "small" }, video ? tracks : photos);
    return el("button", { type: "button", value: format, onclick }, el("b", {}, name), about);
  });
  showDialog("Export", el("p", {}, extent()), el("div", { className: "formats" }, ...choices));
}
