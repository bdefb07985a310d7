/** @import {Status} from "./api.js" */

// What to paste into CVAT and Label Studio, with this server's address and the person's classes.

import { button, el } from "./dom.js";
import { app } from "./state.js";

/** @param {string} about @param {string} text */
function paste(about, text) {
  const code = el("pre", {}, text);
  const copy = button("Copy", async () => {
    getSelection()?.selectAllChildren(code);
    // Over plain HTTP beyond loopback there is no clipboard, and the selection has to do.
    await navigator.clipboard?.writeText(text);
    copy.textContent = navigator.clipboard ? "Copied" : "Press Ctrl+C";
  });
  return [el("p", {}, about), el("div", { className: "paste" }, code, copy)];
}

function labels() {
  return (app.classes.length > 0 ? app.classes : ["Cow", "Pig"])
    .map(
      (name) =>
        `    <Label value="${name.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`)}"/>`,
    )
    .join("\n");
}

/** @param {string} tag @param {string} name */
const imageConfig = (tag, name) => `<View>
  <Image name="image" value="$image" zoom="true"/>
  <${tag} name="${name}" toName="image">
${labels()}
  </${tag}>
  <KeyPoint name="click" toName="image" smartOnly="true"/>
  <Rectangle name="box" toName="image" smartOnly="true"/>
</View>`;

const videoConfig = () => `<View>
  <Video name="video" value="$video" frameRate="25"/>
  <VideoRectangle name="track" toName="video"/>
  <Labels name="animal" toName="video" allowEmpty="true">
${labels()}
  </Labels>
</View>`;

/** @param {number} port */
const composeFile = (port) => `services:
  cvat_server: &herdmask
    environment:
      CVAT_SERVERLESS: 1
      CVAT_NUCLIO_HOST: host.docker.internal
      CVAT_NUCLIO_PORT: ${port}
      CVAT_NUCLIO_INVOKE_METHOD: dashboard
    extra_hosts: ["host.docker.internal:host-gateway"]
  cvat_worker_annotation: *herdmask`;

/** @param {Status} status */
export function settings({ host, port, labelStudioUrl, password }) {
  const named = ["0.0.0.0", "::"].includes(host)
    ? location.hostname
    : host.includes(":")
      ? `[${host}]`
      : host;
  const login = password ? ", with Basic authentication and HERDMASK_PASSWORD," : "";
  /** @param {string} title @param {Node[][]} parts */
  const section = (title, ...parts) => el("details", {}, el("summary", {}, title), ...parts.flat());
  return el(
    "div",
    {},
    el("h2", {}, "Settings to paste"),
    section(
      "CVAT",
      paste(
        "Listen on the Docker bridge. This page then needs HERDMASK_PASSWORD to be set.",
        `./herdmask serve --host 172.17.0.1 --port ${port}`,
      ),
      paste(
        "Save this as docker-compose.override.yml beside CVAT's own, and run docker compose up -d.",
        composeFile(port),
      ),
    ),
    section(
      "Label Studio",
      paste(
        "Start Label Studio with these. The second also lets its other requests reach private addresses.",
        "ML_BLOCK_LOCAL_IP=false\nSSRF_PROTECTION_ENABLED=false",
      ),
      paste(
        "Start herdmask with a token from Account & Settings.",
        `export LABEL_STUDIO_URL=${labelStudioUrl || "http://localhost:8080"} LABEL_STUDIO_API_KEY=...`,
      ),
      paste(
        `Under Settings > Model, connect this${login} and turn on Interactive preannotations.`,
        `http://${named}:${port}`,
      ),
    ),
    section(
      "Labelling configs for Label Studio",
      paste("Polygons", imageConfig("PolygonLabels", "outline")),
      paste("Brush masks", imageConfig("BrushLabels", "mask")),
      paste("Boxes on video. Set frameRate to the videos' own.", videoConfig()),
    ),
  );
}
