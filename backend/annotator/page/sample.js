// Draws a pig pen from above, so that there is something to try without any files.

import { el, toast } from "./dom.js";
import { addFiles } from "./drop.js";

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {{x: number, y: number, turn: number, size: number, tint: number, spots: number[][]}} Pig */

const [width, height] = [1280, 800];

/** Numbers from `low` to `high`, the same for the same seed. @param {number} seed */
function randomFrom(seed) {
  let state = seed * 7919 + 104729;
  return (low = 0, high = 1) => {
    state = (state * 48271) % 2147483647;
    return low + ((high - low) * state) / 2147483647;
  };
}

function newPen() {
  return /** @type {Pen} */ (el("canvas", { width, height }).getContext("2d"));
}

/** @param {ReturnType<typeof randomFrom>} random */
function floor(random) {
  const pen = newPen();
  pen.fillStyle = "#5d554b";
  pen.fillRect(0, 0, width, height);
  pen.fillStyle = "#37322c";
  for (let x = 20; x < width; x += 128) {
    for (let y = 12; y < height; y += 34) pen.fillRect(x, y, 108, 6);
  }
  for (let i = 0; i < 9000; i++) {
    const [x, y, turn] = [width * random() ** 2.2, random(0, height), random(0, Math.PI)];
    pen.strokeStyle = `hsl(${random(36, 48)} ${random(25, 55)}% ${random(25, 58)}% / 0.7)`;
    pen.lineWidth = random(0.8, 2);
    pen.beginPath();
    pen.moveTo(x, y);
    pen.lineTo(x + 26 * Math.cos(turn), y + 26 * Math.sin(turn));
    pen.stroke();
  }
  const light = pen.createRadialGradient(width / 2, height / 2, 200, width / 2, height / 2, 800);
  light.addColorStop(0, "#0000");
  light.addColorStop(1, "#0007");
  pen.fillStyle = light;
  pen.fillRect(0, 0, width, height);
  return pen.canvas;
}

// One half of each, seen from above with the snout to the right.
const flank =
  "M-96 0C-96 26-78 38-52 38C-24 41 10 40 36 34C54 31 62 25 72 21C84 18 92 11 106 9Q111 8 111 0Z";
const ear = "M62 18C64 32 78 42 94 39C92 27 84 17 74 13Z";

/** @param {string} half */
function mirrored(half) {
  const whole = new Path2D(half);
  whole.addPath(new Path2D(half), new DOMMatrix([1, 0, 0, -1, 0, 0]));
  return whole;
}

/** @param {Pen} pen @param {Pig} pig */
function drawPig(pen, { x, y, turn, size, tint, spots }) {
  const coat = (/** @type {number} */ light) => `hsl(${tint} 48% ${light}%)`;
  pen.save();
  pen.translate(x, y);
  pen.rotate(turn);
  pen.scale(size, size);
  const body = mirrored(flank);
  Object.assign(pen, {
    shadowColor: "#000b",
    shadowBlur: 22,
    shadowOffsetX: 7,
    shadowOffsetY: 9,
    fillStyle: coat(60),
  });
  pen.fill(body);
  const round = pen.createLinearGradient(0, -41, 0, 41);
  [58, 76, 83, 76, 58].forEach((light, i) => void round.addColorStop(i / 4, coat(light)));
  Object.assign(pen, {
    shadowColor: "transparent",
    fillStyle: round,
    strokeStyle: coat(70),
    lineWidth: 3,
  });
  pen.fill(body);
  pen.stroke(new Path2D("M-94 0c-10-2-16-8-11-11s6 8-7 13"));
  pen.fillStyle = coat(67);
  pen.fill(mirrored(ear));
  pen.clip(body);
  pen.fillRect(104, -10, 8, 20);
  pen.fillStyle = "#4a3a3640";
  for (const [along, across, radius] of spots) {
    pen.beginPath();
    pen.ellipse(along, across, radius * 1.4, radius, across, 0, 2 * Math.PI);
    pen.fill();
  }
  pen.restore();
}

/** A function that draws the pen as it is after some seconds. @param {number} seed @param {number} count */
function scene(seed, count) {
  const random = randomFrom(seed);
  const ground = floor(random);
  /** @type {Pig[]} */
  const pigs = [];
  while (pigs.length < count) {
    const [x, y] = [random(170, width - 170), random(150, height - 150)];
    if (pigs.some((other) => Math.hypot(other.x - x, other.y - y) < 235)) continue;
    const spots = [0, 1, 2].map(() => [random(-80, 30), random(-30, 30), random(0, 11)]);
    pigs.push({
      x,
      y,
      turn: random(0, 2 * Math.PI),
      size: random(0.95, 1.2),
      tint: random(8, 22),
      spots,
    });
  }
  return (/** @type {Pen} */ pen, seconds = 0) => {
    pen.drawImage(ground, 0, 0);
    pigs.forEach((pig, i) => {
      const turn = pig.turn + seconds * (i % 2 ? 0.25 : -0.2);
      const [x, y] = [pig.x + 36 * seconds * Math.cos(turn), pig.y + 36 * seconds * Math.sin(turn)];
      drawPig(pen, { ...pig, x, y, turn });
    });
  };
}

/** @param {number} seed @returns {Promise<Blob>} */
function photo(seed) {
  const pen = newPen();
  scene(seed, 6)(pen);
  return new Promise((done) =>
    pen.canvas.toBlob((blob) => done(blob ?? new Blob()), "image/jpeg", 0.92),
  );
}

/** VP8 in IVF, a container that is little more than each frame's length. */
async function film() {
  const [pen, draw, frames, perSecond] = [newPen(), scene(9, 4), 36, 15];
  /** @type {BlobPart[]} */
  const parts = [
    "DKIF",
    Uint16Array.of(0, 32),
    "VP80",
    Uint16Array.of(width, height),
    Uint32Array.of(perSecond, 1, frames, 0),
  ];
  const encoder = new VideoEncoder({
    output(chunk) {
      const bytes = new Uint8Array(chunk.byteLength);
      chunk.copyTo(bytes);
      parts.push(
        Uint32Array.of(bytes.length, Math.round((chunk.timestamp * perSecond) / 1e6), 0),
        bytes,
      );
    },
    error() {}, // flush() throws it too.
  });
  encoder.configure({ codec: "vp8", width, height, bitrate: 6e6, framerate: perSecond });
  for (let index = 0; index < frames; index++) {
    draw(pen, index / perSecond);
    const frame = new VideoFrame(pen.canvas, { timestamp: (1e6 * index) / perSecond });
    encoder.encode(frame);
    frame.close();
  }
  await encoder.flush();
  encoder.close();
  return new Blob(parts);
}

export async function addSample() {
  toast("Drawing some pigs…");
  const photos = [1, 2, 3].map(async (seed) => ({
    path: `sample pen ${seed}.jpg`,
    file: await photo(seed),
  }));
  const files = await Promise.all(photos);
  const video = await film().catch(() => null); // Not every browser can encode.
  await addFiles(video ? [...files, { path: "sample walk.ivf", file: video }] : files);
}
