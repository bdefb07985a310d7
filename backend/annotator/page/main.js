import "./view.js";
import "./pointer.js";
import "./paint.js";
import "./files.js";
import "./panel.js";
import "./commands.js";

import { messageOf } from "./api.js";
import {
  button,
  byId,
  classes,
  download,
  el,
  plural,
  report,
  setText,
  whenChanged,
} from "./dom.js";
import { hasChanges, isEditing } from "./editor.js";
import { openFolder } from "./navigate.js";
import { unsavedSheets } from "./sheet.js";
import { addViews, app, changed, currentItem } from "./state.js";
import { watchStatus } from "./status.js";

/** What to do next. */
function hint() {
  const { sheet, status, timeline } = app;
  if (app.loading && currentItem()?.video && !timeline) return "Opening the video…";
  if (!sheet || sheet.stored.locked) return "";
  if (status?.failure) return `Clicks cannot be answered: ${status.failure}`;
  if (!status?.model) return "The model is loading. The first time, it is downloaded.";
  if (app.outlinesHidden) return "The outlines are hidden. Press H to show them.";
  const { draft, suggestions } = sheet.now;
  if (draft?.reopened && draft.animal.rings.length === 0)
    return `Click animal ${draft.animal.id} to outline it here.`;
  if (draft?.reopened)
    return "Click to add a part, right-click to remove one, or drag the outline. Space saves.";
  if (draft)
    return "Click to add a part, right-click to remove one. Space saves; Shift+click also starts the next.";
  if (suggestions.length > 0) {
    return `${plural(suggestions.length, "suggestion")}: click to accept, right-click to reject, Shift+Enter to accept all.`;
  }
  const doubt = timeline?.doubtful.find(({ frame }) => frame === sheet.frame);
  if (doubt) return `Check animal ${doubt.id}. Correct it, and tracking resumes from here.`;
  if (timeline?.error) return `Tracking stopped: ${timeline.error}`;
  if (sheet.all.length === 0) return "Click an animal, or drag a box round it.";
  if (!timeline)
    return "Click the next animal, or press F to find the rest. Click an outline to correct it.";
  return timeline.following
    ? "Click an outline to correct it. Tracking resumes from there."
    : "When every animal is outlined on one frame, press T to track.";
}

const failedSheet = () => unsavedSheets().find(({ failure }) => failure);

function savedState() {
  if (failedSheet()) return "Not saved";
  if (unsavedSheets().length > 0) return "Saving…";
  return app.sheet?.revision && !hasChanges(app.sheet.now.draft) ? "Saved" : "";
}

function drawFrame() {
  const { items, folder, status, activity } = app;
  const empty = items?.length === 0;
  document.body.classList.toggle("empty", empty);
  byId("welcome").hidden = !empty;
  byId("welcome-actions").hidden = !folder.takesDrops;
  setText(
    "welcome-text",
    folder.takesDrops
      ? `Drop photos or a video here. Copies are kept with your labels in ${folder.path}.`
      : `There are no photos or videos in ${folder.path}. Put some there, and reload this page.`,
  );
  const name = currentItem()?.name ?? "";
  setText("title", name);
  document.title = name ? `${name} · herdmask` : "herdmask";
  setText("hint", hint());
  setText("saved", savedState());
  byId("saved").className = classes({ failed: failedSheet() });
  byId("model").className = classes({ ready: status?.model, failed: status?.failure });
  const learned = activity === "Learning" ? ` ${Math.round(100 * (status?.learned ?? 0))}%` : "…";
  setText("find", activity ? activity + learned : "Find the rest");
  byId("find").className = classes({ on: app.suggesting });
  setText("problem", app.problem);
  byId("problem").hidden = !app.problem;
  byId("stage").ariaBusy = `${app.loading || isEditing() || Boolean(activity)}`;
}

/** The way out if the folder never takes the file. @param {import("./sheet.js").Sheet} sheet */
function rescue({ item, frame, now, stored }) {
  const shapes = now.animals.flatMap(({ id, label, rings }) =>
    rings.map((points) => ({ label, points, group_id: id, shape_type: "polygon", flags: {} })),
  );
  const imagePath = item.video
    ? `${`${frame}`.padStart(5, "0")}.jpg`
    : (item.name.split("/").at(-1) ?? "");
  const file = {
    version: "5.0.0",
    flags: {},
    shapes,
    imagePath,
    imageData: null,
    imageHeight: stored.height,
    imageWidth: stored.width,
  };
  download(new Blob([JSON.stringify(file)]), imagePath.replace(/\.[^.]*$/, ".json"));
}

const drawBanner = whenChanged(
  () => [failedSheet(), failedSheet()?.failure?.message, app.sheet?.stored.locked],
  () => {
    const [banner, sheet, locked] = [byId("banner"), failedSheet(), app.sheet?.stored.locked];
    banner.hidden = !sheet && !locked;
    if (!sheet) return banner.replaceChildren(el("span", {}, locked && `View only. ${locked}`));
    const said = `Your changes to ${sheet.item.name} are not saved. ${sheet.failure?.message.replace(/(?<![.?])$/, ".")}`;
    if (sheet.failure?.status === 409) {
      banner.replaceChildren(
        el("span", {}, said),
        button("Keep both", () => sheet.reload(true).catch(report)),
        button("Drop my changes", () => sheet.reload(false).catch(report)),
      );
    } else {
      banner.replaceChildren(
        el("span", {}, `${said} Keep this tab open: it keeps trying.`),
        button("Download them", () => rescue(sheet)),
      );
    }
  },
);

addEventListener("beforeunload", (event) => {
  if (unsavedSheets().length > 0 || hasChanges(app.sheet?.now.draft ?? null))
    event.preventDefault();
});

addViews(drawFrame, drawBanner);
watchStatus();
openFolder(location.hash.slice(1)).catch((error) => {
  app.problem = messageOf(error);
  changed();
});
