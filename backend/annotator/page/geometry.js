/** @import {Animal, Point, Ring} from "./api.js" */

/** @param {Point} a @param {Point} b */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** @param {Ring[]} rings @param {Point} point */
export function contains(rings, [x, y]) {
  return rings.some((ring) => {
    let inside = false;
    ring.forEach(([ax, ay], i) => {
      const [bx, by] = ring[(i + 1) % ring.length];
      if (ay > y !== by > y && x < ax + ((y - ay) * (bx - ax)) / (by - ay)) inside = !inside;
    });
    return inside;
  });
}

/** @param {Ring[]} rings */
export function boxOf(rings) {
  const box = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const [x, y] of rings.flat()) {
    box.left = Math.min(box.left, x);
    box.top = Math.min(box.top, y);
    box.right = Math.max(box.right, x);
    box.bottom = Math.max(box.bottom, y);
  }
  return box;
}

/** Of those that hold the point the smallest, so each can be reached. @param {Animal[]} animals @param {Point} point */
export function animalAt(animals, point) {
  /** @param {Animal} animal */
  const size = ({ rings }) => {
    const box = boxOf(rings);
    return (box.right - box.left) * (box.bottom - box.top);
  };
  const under = animals.filter(({ rings }) => contains(rings, point));
  return under.sort((a, b) => size(a) - size(b)).at(0) ?? null;
}

/** The share of an outline's area that another covers, from a grid of samples. @param {Ring[]} rings @param {Ring[]} cover */
export function coveredShare(rings, cover) {
  const { left, top, right, bottom } = boxOf(rings);
  const side = 12;
  let [own, covered] = [0, 0];
  for (let i = 0; i < side * side; i++) {
    const across = ((i % side) + 0.5) / side;
    const down = (Math.floor(i / side) + 0.5) / side;
    /** @type {Point} */
    const point = [left + across * (right - left), top + down * (bottom - top)];
    if (!contains(rings, point)) continue;
    own++;
    if (contains(cover, point)) covered++;
  }
  return covered / Math.max(own, 1);
}

/** @typedef {{ring: number, index: number, at: Point, onEdge: boolean}} Handle */

/** @param {Point} point @param {Point} a @param {Point} b @returns {Point} */
function nearestOnEdge([x, y], [ax, ay], [bx, by]) {
  const [dx, dy] = [bx - ax, by - ay];
  const along = clamp(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1), 0, 1);
  return [ax + along * dx, ay + along * dy];
}

/**
 * The nearest vertex within reach, or else the nearest place on an edge, for a new vertex.
 * @param {Ring[]} rings @param {Point} point @param {number} reach
 */
export function handleAt(rings, point, reach) {
  /** @type {Handle[]} */
  const handles = rings.flatMap((points, ring) =>
    points.flatMap((at, index) => {
      const onEdge = nearestOnEdge(point, at, points[(index + 1) % points.length]);
      return [
        { ring, index, at, onEdge: false },
        { ring, index: index + 1, at: onEdge, onEdge: true },
      ];
    }),
  );
  const near = handles.filter(({ at }) => distance(at, point) <= reach);
  near.sort((a, b) => +a.onEdge - +b.onEdge || distance(a.at, point) - distance(b.at, point));
  return near.at(0) ?? null;
}

/**
 * With the handle's vertex moved, or removed if there is nowhere `to` go.
 * @param {Ring[]} rings @param {Handle} handle @param {Point} [to]
 */
export function withVertex(rings, { ring, index, onEdge }, to) {
  const points = rings[ring].toSpliced(index, onEdge ? 0 : 1, ...(to ? [to] : []));
  return rings.with(ring, points).filter((kept) => kept.length >= 3);
}
