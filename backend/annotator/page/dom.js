import { messageOf } from "./api.js";

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Strings become text nodes, so a name or a label is never taken for markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string | false | null | undefined)[]} children
 */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} text @param {() => unknown} action */
export function button(text, action, className = "", title = "") {
  /** @param {Event} event */
  const onclick = (event) => {
    event.stopPropagation();
    action();
  };
  return el("button", { type: "button", className, title, onclick }, text);
}

/** The names whose values hold. @param {Record<string, unknown>} flags */
export const classes = (flags) =>
  Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");

/** Leaves the page alone if the text is there already. @param {string} id @param {string} text */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/**
 * Rebuilding elements under the pointer loses clicks, so a view draws only when its inputs differ.
 * @param {() => unknown[]} inputs
 * @param {() => void} draw
 */
export function whenChanged(inputs, draw) {
  /** @type {unknown[] | null} */
  let last = null;
  return () => {
    const now = inputs();
    if (last?.length === now.length && last.every((value, i) => value === now[i])) return;
    last = now;
    draw();
  };
}

/** Cleared, and scaled so that a unit is a CSS pixel. @param {string} id */
export function blankCanvas(id) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId(id));
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down)
    [canvas.width, canvas.height] = [across, down];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return { pen, width, height };
}

/** @param {number} count @param {string} noun */
export const plural = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

let toastTimer = 0;

/** @param {string} text */
export function toast(text, failed = false) {
  Object.assign(byId("toast"), {
    textContent: text,
    hidden: false,
    className: classes({ failed }),
  });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(
    () => byId("toast").toggleAttribute("hidden", true),
    failed ? 8000 : 3000,
  );
}

/** @param {unknown} error */
export const report = (error) => toast(messageOf(error), true);

export const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
byId("close").onclick = () => dialog.close();
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());

/** @param {string} title @param {Node[]} content */
export function showDialog(title, ...content) {
  setText("dialog-title", title);
  const body = byId("dialog-body");
  body.replaceChildren(...content);
  dialog.showModal();
  body.tabIndex = -1;
  body.focus();
}

/** @param {Blob} blob @param {string} name */
export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
