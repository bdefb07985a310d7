// The server's routes, and the forms that wire.cpp gives and takes.

/** @typedef {[number, number]} Point In the picture's pixels. */
/** @typedef {Point[]} Ring */
/** @typedef {{x: number, y: number, positive: boolean}} Click */
/**
 * Never changed once made, so that undo can keep earlier ones.
 * @typedef {object} Animal
 * @property {number} id
 * @property {string} label
 * @property {Ring[]} rings None if it is out of sight.
 * @property {boolean} [onlyBox]
 * @property {string} [stored] Its shapes in the file, which only the server understands.
 * @property {boolean} [redrawn]
 */
/**
 * @typedef {object} StoredSheet
 * @property {string} revision
 * @property {Animal[]} animals
 * @property {Animal[]} tracked
 * @property {number} width
 * @property {number} height
 * @property {number} otherShapes
 * @property {number} highestId
 * @property {string} locked Why it cannot be saved, if it cannot.
 * @property {number} [seconds]
 */
/**
 * @typedef {object} Timeline
 * @property {number} count
 * @property {number} seconds
 * @property {boolean} following
 * @property {boolean} running
 * @property {number} reached
 * @property {number} known
 * @property {number} done
 * @property {number} total
 * @property {number[]} labelled
 * @property {{frame: number, id: number}[]} doubtful
 * @property {[number, number][]} damaged
 * @property {string} error
 */
/**
 * @typedef {object} ToolRequest
 * @property {string} tool
 * @property {"connection" | "task" | "prompt" | "no prompt" | "no outline" | "other"} kind
 * @property {string} route
 * @property {number} status
 * @property {string} error
 * @property {number} secondsAgo
 * @property {number} milliseconds
 * @property {number} count
 */
/**
 * @typedef {object} Status
 * @property {string} model Empty until it is loaded.
 * @property {string} failure
 * @property {Record<string, number[]>} times
 * @property {ToolRequest[]} requests The newest first.
 * @property {number} learned
 * @property {string} host
 * @property {number} port
 * @property {boolean} loopback
 * @property {boolean} password
 * @property {string} labelStudioUrl
 * @property {boolean} labelStudioToken
 */
/** @typedef {[key: string, name: string, video: boolean, labelled: boolean]} ListedItem */

export class ApiError extends Error {
  /** @param {number} status 0 if no answer came. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} method @param {string} path @param {unknown} [body] A file, or else JSON. */
export async function send(method, path, body) {
  // Not relative to the document, whose address may hold a password, which fetch refuses.
  const address = new URL(`api/${path}`, location.origin + location.pathname);
  const request = { method, body: body instanceof Blob ? body : JSON.stringify(body) };
  const response = await fetch(address, request).catch(() => {
    throw new ApiError(0, "The server does not answer. Is herdmask still running?");
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  throw new ApiError(response.status, reply.error);
}

/** @param {string} method @param {string} path @param {unknown} [body] */
export async function call(method, path, body) {
  return (await send(method, path, body)).json();
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
