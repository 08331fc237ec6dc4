// A fact that later messages revised, as a timeline, and undoing a link that is wrong.

import { call } from "./api.js";
import { attempt } from "./changes.js";
import { action, html, remembered, tag } from "./dom.js";
import { moment, shortened } from "./format.js";
import { mayChange } from "./grant.js";
import { keyOf, placeOf, scopeOf } from "./messages.js";
import { link } from "./place.js";

const QUOTED = 200;

/** It is drawn once, under the first of the `episodes` that is in it. */
export function revisionTimeline(scope, episode, episodes) {
  const chain = episode.explanation.revisions;
  const first = episodes.find((one) => chain.some((message) => keyOf(message) === keyOf(one)));
  if (first !== episode) return chain.length > 0 && html("div", { class: "meta" }, tag("in the timeline above"));
  const steps = chain.map((message) => step(scope, message, chain)).reverse();
  return html("ol", { class: "timeline", "aria-label": "How this was revised" }, steps);
}

function step(scope, message, chain) {
  const isRevised = chain.some(({ revises }) => revises.includes(message.fingerprint));
  const labels = [
    link(placeOf(scope, message), {}, moment(message.at)),
    isRevised ? tag("since revised") : tag("latest", "good"),
    message.revises.length > 0 && unlinkButton(scopeOf(scope, message), message),
  ];
  const text = remembered(shortened(message.text, QUOTED));
  return html("li", { class: !isRevised && "current" }, html("div", { class: "meta" }, labels), text);
}

function unlinkButton(scope, message) {
  const unlink = async () => {
    await call("revisions/unlink", { ...scope, ...nameOf(message), earlier: message.revises });
    return "The earlier one no longer counts as revised. To undo this, open the later one's conversation.";
  };
  return mayChange(scope) && action("Not a revision", keyOf(message), () => attempt(unlink));
}

/** For a message in its conversation, if someone has said that it is no revision. */
export function unlinkedNote(scope, message) {
  const relink = async () => {
    await call("revisions/relink", { ...scope, ...nameOf(message) });
    return "It may count as a revision again.";
  };
  const undo = mayChange(scope) && action("Undo", keyOf(message), () => attempt(relink));
  return message.unlinked > 0 && html("div", { class: "meta" }, tag("marked as not a revision"), undo);
}

const nameOf = ({ event_id, id }) => ({ event_id, message_id: id });
