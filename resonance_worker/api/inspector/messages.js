// A remembered message: who said it and when, its text, and the way to its conversation.

import { action, html, named, remembered, tag } from "./dom.js";
import { forgetMessage } from "./forgetting.js";
import { moment, shortened } from "./format.js";
import { link } from "./place.js";

const FOLDED = 420;
const WORD = /([\p{L}\p{N}_]+)/u;

/** The memory that a result came from, which may be a shared one. */
export const scopeOf = (scope, { memory }) => ({ ...scope, user: memory ?? scope.user });

export const keyOf = ({ event_id, id }) => JSON.stringify([event_id, id]);

/** Where a message is read among its neighbours, with the words of `query` marked. */
export function placeOf(scope, message, query = null) {
  const view = message.role === "document" ? "documents" : "conversations";
  return { view, ...scopeOf(scope, message), event: message.event_id, message: message.id, q: query };
}

export const speaker = ({ name, role, title }) => named((role === "document" ? title : name) || role, "who");

/** A message in a list of results. `more` goes below its text. */
export function messageRow(scope, message, query, ...more) {
  const isDocument = message.role === "document";
  const section = isDocument ? (message.heading ?? message.name) : message.session;
  const labels = [speaker(message), moment(message.at), section && tag(section), origin(scope, message)];
  const actions = [
    link(placeOf(scope, message, query), { class: "quiet", "data-key": `Open ${keyOf(message)}` }, "Open"),
    forgetMessage(scopeOf(scope, message), message),
  ];
  return html("li", { class: "message" }, heading(labels, actions), folded(message.text), more);
}

export const heading = (labels, actions) =>
  html("div", { class: "heading" }, html("div", { class: "meta" }, labels), html("div", { class: "actions" }, actions));

export function origin(scope, { memory, author }) {
  const isShared = memory !== undefined && memory !== scope.user;
  return [isShared && tag(`in ${memory}`, "accent"), author && tag(`from ${author}`, "accent")];
}

/** A long text's start, and a button for the rest. */
export function folded(text, matched = []) {
  if (text === null) return html("p", { class: "gone" }, "Retention has removed this text.");
  if (text.length <= FOLDED * 1.25) return marked(text, matched);
  const unfold = () => {
    const whole = marked(text, matched);
    whole.tabIndex = -1;
    start.replaceWith(whole);
    whole.focus({ preventScroll: true });
  };
  const start = html("div", {}, marked(shortened(text, FOLDED), matched), action("Show all", "", unfold, "unfold"));
  return start;
}

export function marked(text, matched) {
  const words = new Set(matched);
  if (!words.size) return remembered(text);
  const paragraph = remembered();
  for (const part of text.split(WORD)) paragraph.append(words.has(part) ? html("mark", {}, part) : part);
  paragraph.normalize();
  return paragraph;
}
