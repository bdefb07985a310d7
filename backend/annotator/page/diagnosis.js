/** @import {Status, ToolRequest} from "./api.js" */

// Neither CVAT nor Label Studio says why a click did nothing. What did or did not arrive does.

/** @typedef {{level: "good" | "unsure" | "bad" | "", verdict: string, advice: string[]}} Diagnosis */

/** @param {string} tool @param {Status} status */
function neverCalled(tool, { loopback }) {
  const docker = `In Docker, ${tool} cannot reach loopback. Start herdmask with --host 172.17.0.1.`;
  const own =
    tool === "CVAT"
      ? "CVAT needs the settings below on cvat_server, and a restart."
      : "Label Studio refuses a local backend unless it is started with the settings below.";
  return loopback ? [docker, own] : [own];
}

const noClicks = {
  CVAT: [
    "Open AI Tools > Interactors, choose herdmask click and a label, and press Interact.",
    "If herdmask is listed but its calls never come, set CVAT_NUCLIO_INVOKE_METHOD to dashboard.",
  ],
  "Label Studio": [
    "Under Settings > Model, turn on Interactive preannotations.",
    "In the editor, turn on Auto-Annotation and pick a purple smart tool.",
    "The labelling config needs a KeyPoint or Rectangle, as in those below.",
  ],
};

/** @param {ToolRequest} request @param {Status} status */
function fixesFor({ tool, status: code }, { labelStudioUrl, labelStudioToken }) {
  if (code === 401)
    return ["In the connection, choose Basic authentication and give HERDMASK_PASSWORD."];
  if (code === 404 && tool !== "CVAT")
    return ["The backend's address must have nothing after the port."];
  if (code === 429) return ["The server is busy. It may help to pause tracking."];
  if (code === 503) return ["The model is not ready."];
  if (tool === "CVAT") return [];
  return [
    ...(labelStudioUrl
      ? []
      : ["LABEL_STUDIO_URL is not set, so uploaded files cannot be fetched."]),
    ...(labelStudioToken ? [] : ["LABEL_STUDIO_API_KEY is not set, so files may be refused."]),
  ];
}

/** @param {keyof typeof noClicks} tool @param {Status} status @returns {Diagnosis} */
export function diagnose(tool, status) {
  const requests = status.requests.filter((request) => request.tool === tool);
  if (requests.length === 0) {
    return {
      level: "",
      verdict: "No request has come from it yet.",
      advice: neverCalled(tool, status),
    };
  }
  const clicks = ["prompt", "no prompt", "no outline"];
  const last = requests.find(({ kind, error }) => error || clicks.includes(kind));
  // A connection that failed and was then mended is no longer the story.
  const mended =
    last?.kind === "connection" &&
    requests
      .slice(0, requests.indexOf(last))
      .some(({ route }) => route === last.route || last.status === 404);
  if (!last || mended) {
    return {
      level: "unsure",
      verdict: "Connected, but it has sent no click.",
      advice: noClicks[tool],
    };
  }
  if (last.error) {
    const what = clicks.includes(last.kind) ? "Its last click" : "Its last request";
    return {
      level: "bad",
      verdict: `${what} failed: ${last.error}`,
      advice: fixesFor(last, status),
    };
  }
  if (last.kind === "no prompt") {
    const advice = [
      "Use the purple smart tool: points from the ordinary one are not prompts.",
      "On a video, draw a box with no label, select it, then click its label.",
    ];
    return { level: "unsure", verdict: "Its last call held no click or box to work from.", advice };
  }
  if (last.kind === "no outline") {
    const advice = ["Turn Auto-Accept off: with it, a negative click stands alone."];
    return { level: "unsure", verdict: "Its last click outlined nothing.", advice };
  }
  return {
    level: "good",
    verdict: `Working. Its last click took ${Math.round(last.milliseconds)} ms.`,
    advice: [],
  };
}
