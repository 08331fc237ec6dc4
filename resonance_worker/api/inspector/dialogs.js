// Questions to the reader, and brief answers.

import { ApiError } from "./api.js";
import { byId, fill, html, withCode } from "./dom.js";

const TOAST_MILLISECONDS = 8000;
let toastTimer;

/** Resolves to the form's fields, or to null if it is cancelled. A destructive one starts on Cancel. */
export function ask({ title, body, action, destructive = false }) {
  const cancel = html("button", { type: "button", autofocus: destructive, onclick: () => dialog.close() }, "Cancel");
  const proceed = html("button", { class: destructive ? "destructive" : "primary", value: "proceed" }, action);
  const heading = html("h2", { id: "dialog-title" }, title);
  const form = html("form", { method: "dialog" }, heading, body, html("footer", {}, cancel, proceed));
  const dialog = html("dialog", { "aria-labelledby": heading.id }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      resolve(dialog.returnValue === proceed.value ? Object.fromEntries(new FormData(form)) : null);
      dialog.remove();
    });
  });
}

export const field = (label, attributes) =>
  html("label", {}, label, html("input", { autocomplete: "off", ...attributes }));

export function toast(message) {
  fill(byId("toast"), message.replaceAll("`", ""));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), TOAST_MILLISECONDS);
}

/** Make a change, and say how it went. `change` gives the words for success. Returns whether it worked. */
export async function attempt(change) {
  try {
    toast(await change());
    return true;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    toast(`That failed. ${error.message}`);
    return false;
  }
}

/** Resolves to a key, to "" for none, or to null if it is cancelled. */
export async function askForKey(advice) {
  // A header cannot carry anything but printable ASCII.
  const input = field("API key", { name: "key", type: "password", pattern: "[ -~]*", autofocus: true });
  const body = [html("p", {}, withCode(advice), " It is kept until this tab is closed."), input];
  return (await ask({ title: "Enter an API key", body, action: "Continue" }))?.key.trim() ?? null;
}
