// Work that the server does before it is needed.

import { report } from "./dom.js";

/** @type {(() => Promise<unknown>)[]} */
let wanted = [];
let working = false;

/**
 * Does these one at a time, in place of any that were still waiting, so that paging quickly leaves
 * no backlog of pictures that are long gone.
 * @param {typeof wanted} steps
 */
export async function workAhead(steps) {
  wanted = steps;
  if (working) return;
  working = true;
  for (let step = wanted.shift(); step; step = wanted.shift()) await step().catch(report);
  working = false;
}
