// Asking the HTTP API. While it cannot be reached, every request waits behind one message for a retry.

import { byId } from "./dom.js";
import { queryOf } from "./state.js";

/** @typedef {import("./dom.js").Row} Row */
/** @typedef {{ data: any, meta: Row }} Answer */

const TIMEOUT_SECONDS = 30;
const TOO_MUCH_WORK = "This takes more work than the server does for one request. The dpk command has no such limit.";

/** An answer of the API that says why there is no data. Trying again would not change it. */
export class Problem extends Error {
  /** @param {Row} body */
  constructor(body) {
    super(body.reason === "work-budget" ? TOO_MUCH_WORK : `${body.detail[0].toUpperCase()}${body.detail.slice(1)}.`);
    /** @type {string} */
    this.reason = body.reason;
  }

  /** Whether the corpus lacks what was asked for. Any other problem leaves that open. */
  get isAbsence() {
    return this.reason === "not-found" || this.reason === "unsupported-by-source";
  }
}

let requestsOfView = new AbortController();
/** @type {(() => void)[]} */
let waitingForRetry = [];

/** Drops the requests of the view that is being left. Their promises are never settled. */
export function abandonRequests() {
  requestsOfView.abort();
  requestsOfView = new AbortController();
  waitingForRetry = [];
  byId("trouble").hidden = true;
}

export function retry() {
  byId("trouble").hidden = true;
  for (const resume of waitingForRetry.splice(0)) resume();
}

/** @param {string} path @param {import("./state.js").Fields} fields @returns {Promise<Answer>} */
export async function ask(path, fields = {}) {
  const view = requestsOfView.signal;
  for (;;) {
    const { body, trouble } = await attempt(`v1/${path}${queryOf(fields)}`, view);
    if (view.aborted) return new Promise(() => {});
    if (body?.reason) throw new Problem(body);
    if (body) return body;
    byId("trouble-text").textContent = trouble ?? "";
    byId("trouble").hidden = false;
    await new Promise((resolve) => waitingForRetry.push(() => resolve(null)));
  }
}

/** Gives an answer's data, or the `Problem` in its place. @param {string} path @param {import("./state.js").Fields} [fields] */
export const dataOrProblem = (path, fields) => ask(path, fields).then(({ data }) => data, (problem) => problem);

/** @param {string} url @param {AbortSignal} view @returns {Promise<{ body?: any, trouble?: string }>} */
async function attempt(url, view) {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), TIMEOUT_SECONDS * 1000);
  try {
    const response = await fetch(url, { signal: AbortSignal.any([view, timeout.signal]) });
    const body = await response.json();
    if (body.reason === "source-unavailable") return { trouble: "The server cannot read the corpus just now." };
    if (response.ok ? body.meta : body.reason && body.detail) return { body };
  } catch {
    if (timeout.signal.aborted) return { trouble: `The server has not answered in ${TIMEOUT_SECONDS} seconds.` };
  } finally {
    clearTimeout(timer);
  }
  // Whatever is not the API's own answer comes from a proxy in front of it.
  return { trouble: "The server cannot be reached." };
}
