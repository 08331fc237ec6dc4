// Changes to the store. They are sent one after another, so that the last one asked for is the one that stands.

import { ApiError } from "./api.js";
import { byId, fill } from "./dom.js";

const TOAST_MILLISECONDS = 8000;
let toastTimer;
let queue = Promise.resolve();
let waiting = 0;

/** Fires "settled" when no change is left to send, whether they worked or not. */
export const changes = new EventTarget();

/** `send()` makes the change, and gives the words for its success. It rejects as `send` does. */
export async function commit(send) {
  waiting++;
  const sent = queue.then(send);
  queue = sent.catch(() => null);
  try {
    toast(await sent);
  } finally {
    if (--waiting === 0) changes.dispatchEvent(new Event("settled"));
  }
}

/** The same outside a dialog, where a refusal has nowhere else to be shown. */
export function attempt(send) {
  return commit(send).catch((error) => {
    if (!(error instanceof ApiError)) throw error;
    toast(`That failed. ${error.message}`);
  });
}

function toast(message) {
  fill(byId("toast"), message.replaceAll("`", ""));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), TOAST_MILLISECONDS);
}
