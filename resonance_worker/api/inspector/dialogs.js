// Questions to the reader.

import { ApiError } from "./api.js";
import { commit } from "./changes.js";
import { fill, html, withCode } from "./dom.js";

/**
 * Resolves to the form's fields, or to null if it is cancelled. A destructive one starts on Cancel.
 * With `send(fields)` it makes that change first, showing `progress` meanwhile, and stays open on a refusal.
 */
export function ask({ title, body, action, destructive = false, send, progress = "Saving…" }) {
  const cancel = html("button", { type: "button", autofocus: destructive, onclick: () => dialog.close() }, "Cancel");
  const proceed = html("button", { class: destructive ? "destructive" : "primary" }, action);
  const heading = html("h2", { id: "dialog-title" }, title);
  const status = html("div", { class: "status", role: "status" });
  const fields = html("fieldset", {}, body, status, html("footer", {}, cancel, proceed));
  const form = html("form", {}, heading, fields);
  const dialog = html("dialog", { "aria-labelledby": heading.id }, form);
  let answer = null;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.querySelector("[data-unready]")) return;
    const given = Object.fromEntries(new FormData(form));
    if (send && !(await sent(() => send(given), { fields, status, progress }))) return proceed.focus();
    answer = given;
    dialog.close();
  });
  dialog.addEventListener("cancel", (event) => fields.disabled && event.preventDefault());
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(answer);
    });
  });
}

async function sent(send, { fields, status, progress }) {
  fields.disabled = true;
  fill(status, html("label", {}, progress, html("progress", {})));
  try {
    await commit(send);
    return true;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    fill(status, html("p", { class: "notice" }, "That failed. ", withCode(error.message)));
    return false;
  } finally {
    fields.disabled = false;
  }
}

export const closeDialogs = () => document.querySelectorAll("dialog").forEach((dialog) => dialog.close());

export const field = (label, attributes) =>
  html("label", {}, label, html("input", { autocomplete: "off", dir: "auto", ...attributes }));

/** `options` maps each value to its words. */
export function choice(label, name, options) {
  const offered = Object.entries(options).map(([value, words]) => html("option", { value }, words));
  return html("label", {}, label, html("select", { name }, offered));
}

export const tickable = (attributes, ...label) =>
  html("label", { class: "check" }, html("input", attributes), html("span", {}, label));
