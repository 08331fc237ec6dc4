// The context block, in which each line that quotes something leads to it.

import { byId, empty, html } from "./dom.js";
import { placeOf, scopeOf } from "./messages.js";
import { link } from "./place.js";

export function contextBlock(here, scope, { lines }) {
  if (!lines.length)
    return empty("The context is empty", "Nothing is relevant enough, so the agent would be given nothing.");
  const shown = lines.map(({ text, ...source }, at) => {
    const target = sourceOf(here, scope, source);
    return [
      at > 0 && "\n",
      target ? link(target, { "data-key": text, onclick: source.concept ? showSources : null }, text) : text,
    ];
  });
  return html("pre", {}, shown);
}

/** The card that the link is about to open may be out of sight. */
const showSources = () => requestAnimationFrame(() => byId("sources-title").focus());

function sourceOf(here, scope, { message, note, concept }) {
  if (message) return placeOf(scope, message, here.q);
  if (note) return { view: "notes", ...scopeOf(scope, note), note: note.id };
  return concept && { ...here, concept, strongest: null, pair: [] };
}
