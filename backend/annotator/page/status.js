/** @import {Status, ToolRequest} from "./api.js" */

import { call, messageOf } from "./api.js";
import { diagnose } from "./diagnosis.js";
import { classes, dialog, el, showDialog, sleep } from "./dom.js";
import { prepareAhead } from "./navigate.js";
import { settings } from "./settings.js";
import { app, changed } from "./state.js";

const live = el("div", { className: "live" });
const requests = el("div", { className: "requests" });

const kinds = {
  connection: "Checked the connection",
  task: "Opened a task",
  prompt: "Answered",
  "no prompt": "Held no click or box",
  "no outline": "Outlined nothing",
  other: "Accepted",
};

/** @param {string} level @param {string} title @param {(Node | string)[]} content */
const card = (level, title, ...content) =>
  el("section", { className: `card ${level}` }, el("h2", {}, title), ...content);

/** @param {string} name @param {number[]} times */
function figure(name, times = []) {
  const median = times.toSorted((a, b) => a - b)[times.length >> 1];
  return el(
    "p",
    { className: "figure" },
    name,
    el("b", {}, times.length > 0 ? `${Math.round(median)} ms` : "none yet"),
  );
}

/** @param {number} seconds */
const ago = (seconds) =>
  seconds < 90
    ? `${Math.round(seconds)} s`
    : seconds < 5400
      ? `${Math.round(seconds / 60)} min`
      : `${Math.round(seconds / 3600)} h`;

/** @param {ToolRequest} request */
function row({ tool, kind, route, status, error, secondsAgo, milliseconds, count }) {
  const outcome =
    (error ? `${status} ${error}` : kinds[kind]) + (count > 1 ? ` (${count} times)` : "");
  const cells = [
    `${ago(secondsAgo)} ago`,
    tool,
    route.slice(0, 60),
    `${Math.round(milliseconds)} ms`,
    outcome,
  ];
  return el(
    "tr",
    { className: classes({ failed: error }) },
    ...cells.map((cell) => el("td", {}, cell)),
  );
}

/** @param {Status} status */
function draw(status) {
  if (!getSelection()?.isCollapsed && live.contains(getSelection()?.anchorNode ?? null)) return;
  const { model, failure, times } = status;
  const clicks = performance
    .getEntriesByName("click")
    .slice(-100)
    .map(({ duration }) => duration);
  const tools = /** @type {const} */ (["CVAT", "Label Studio"]).map((tool) => {
    const { level, verdict, advice } = diagnose(tool, status);
    return card(
      level,
      tool,
      el("p", {}, verdict),
      el("ul", {}, ...advice.map((line) => el("li", {}, line))),
    );
  });
  live.replaceChildren(
    el(
      "div",
      { className: "cards" },
      card(
        failure ? "bad" : model ? "good" : "unsure",
        "Model",
        failure || model || "Loading. The first time, it is downloaded.",
      ),
      card(
        "",
        "Median times on this page",
        figure("Click to painted outline", clicks),
        figure("Encoding a picture", times.encode),
        figure("Finding the rest", times.find),
      ),
      ...tools,
    ),
  );
  const rows = status.requests.map(row);
  requests.replaceChildren(
    rows.length > 0
      ? el("table", {}, ...rows)
      : el("p", { className: "small" }, "None since the server started."),
  );
}

const isOpen = () => dialog.open && live.isConnected;

async function refresh() {
  const hadModel = app.status?.model;
  /** @type {Status | null} */
  const status = await call("GET", "status").catch(
    (error) => app.status && { ...app.status, model: "", failure: messageOf(error) },
  );
  app.status = status;
  if (status && isOpen()) draw(status);
  if (status?.model && !hadModel) prepareAhead();
  changed();
}

/** Asks only while there is something to wait for or to show. */
export async function watchStatus() {
  for (;;) {
    if (!app.status?.model || app.activity === "Learning" || isOpen()) await refresh();
    await sleep(app.status?.failure ? 2000 : 500);
  }
}

export async function showStatus() {
  await refresh();
  if (!app.status) return;
  draw(app.status);
  const recent = el("div", {}, el("h2", {}, "Recent requests"), requests);
  showDialog("Status", el("div", { className: "status" }, live, recent, settings(app.status)));
}
