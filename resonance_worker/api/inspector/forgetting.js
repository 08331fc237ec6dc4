// Erasing, always after a confirmation that says what will go and whose it is.

import { call } from "./api.js";
import { ask, attempt } from "./dialogs.js";
import { html, named } from "./dom.js";
import { count, shortened, spoken } from "./format.js";

/** Fires "forgotten" after each erasure. */
export const erasures = new EventTarget();

export const forgetButton = (label, onclick) => html("button", { class: "quiet danger", onclick }, label);

export function forgetUser(scope) {
  const extent = html("p", {}, "Every message, note and association of this user is erased.");
  return forget(scope, "Forget this user?", extent, () => ({}));
}

export function forgetConcept(scope, concept) {
  const extent = html("p", {}, "Every message and note that mentions it is erased, whatever else it says.");
  return forget(scope, "Forget this concept?", [quoted(spoken(concept)), extent], () => ({ concept }));
}

export function forgetNote(scope, note) {
  const extent = html("p", {}, "The note is erased. The messages that it came from stay.");
  return forget(scope, "Forget this note?", [quoted(note.content), extent], () => ({ note_id: note.id }));
}

export function forgetMessage(scope, { text, event_id, session }) {
  const choices = [
    choice("event", true, "This event, with all of its messages"),
    session !== null && choice("session", false, "The whole session ", named(session)),
  ];
  const selector = ({ extent }) => (extent === "session" ? { session } : { event_id });
  return forget(scope, "Forget this message?", [quoted(text), choices], selector);
}

const quoted = (text) => html("blockquote", { dir: "auto" }, shortened(text, 200));

function choice(value, checked, ...label) {
  const input = html("input", { type: "radio", name: "extent", value, checked });
  return html("label", { class: "check" }, input, html("span", {}, label));
}

async function forget(scope, title, explanation, selector) {
  const owner = ["User ", named(scope.user, "who"), " of agent ", named(scope.agent, "who")];
  const whose = html("p", {}, owner, ". This cannot be undone.");
  const answer = await ask({ title, body: [explanation, whose], action: "Forget", destructive: true });
  const erase = async () => summary(await call("forget", { ...scope, ...selector(answer) }));
  if (answer && (await attempt(erase))) erasures.dispatchEvent(new Event("forgotten"));
}

const summary = ({ messages, notes, associations }) =>
  `Forgot ${count(messages, "message")}, ${count(notes, "note")} and ${count(associations, "association")}.`;
