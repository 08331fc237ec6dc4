// One conversation or document, open at the message that the address names.

import { call } from "./api.js";
import { empty, fill, html, named, rows } from "./dom.js";
import { forgetDocument, forgetMessage, forgetSession } from "./forgetting.js";
import { moment } from "./format.js";
import { folded, heading, marked, origin, placeOf, speaker } from "./messages.js";
import { Pages } from "./pages.js";
import { correct, link } from "./place.js";
import { Region } from "./region.js";
import { unlinkedNote } from "./revisions.js";

const MESSAGES = 50;

export class Transcript {
  #header = new Region(html("header", {}));
  #pages;
  #onopen;
  #opened = null;
  #neighbour = null;

  /** `onopen(id)` is told the session, or else the event, that is on show. */
  constructor(card, onopen) {
    this.#pages = new Pages(html("div", { id: `${card.id}-messages` }), MESSAGES);
    this.#onopen = onopen;
    fill(card, this.#header.element, this.#pages.element);
  }

  async show(scope, here) {
    if (here.event === null) return this.close(empty("Nothing is open", "Pick one from the list to read it."));
    const opened = JSON.stringify([scope, here.event, here.message]);
    const isNew = opened !== this.#opened;
    if (isNew) [this.#opened, this.#neighbour] = [opened, null];
    await this.#pages.follow([opened, here.q], (page, signal) => this.#load(scope, here, page, signal));
    if (isNew && opened === this.#opened) this.#focus();
  }

  close(...content) {
    this.#opened = null;
    this.#header.show();
    this.#pages.show(content);
    this.#onopen(null);
  }

  async #load(scope, here, page, signal) {
    const question = { ...scope, event_id: here.event, message_id: here.message, query: here.q ?? "", ...page };
    const { messages, offset, total } = await call("browse/conversation", question, signal);
    if (!total && this.#neighbour) return this.#loadNeighbour(scope, here, page, signal);
    const [first] = messages;
    this.#header.show(first && title(scope, here, first));
    this.#onopen(first?.session ?? here.event);
    this.#neighbour = neighbourOf(messages, here);
    const gone = empty(
      "No such message",
      "It is forgotten or replaced, or the address is mistyped.",
      back(scope, here),
    );
    return { content: total ? rows(messages.map((message) => row(scope, here, message))) : gone, offset, total };
  }

  /** The message that was open has just been forgotten, so the reader stays with the one beside it. */
  #loadNeighbour(scope, here, page, signal) {
    const beside = { event: this.#neighbour.event_id, message: null };
    [this.#opened, this.#neighbour] = [JSON.stringify([scope, beside.event, null]), null];
    correct(beside);
    return this.#load(scope, { ...here, ...beside }, page, signal);
  }

  #focus() {
    const match = this.#pages.element.querySelector(".match");
    const target = match ?? this.#header.element.querySelector("h2");
    target?.focus({ preventScroll: true });
    const sight = match?.querySelector("mark") ?? target;
    const box = sight?.getBoundingClientRect();
    if (box && (box.top < 0 || box.bottom > innerHeight)) sight.scrollIntoView({ block: "center" });
  }
}

const isMatch = (message, here) => message.event_id === here.event && message.id === here.message;

/** The nearest message of another event, or else any other of this one. */
function neighbourOf(messages, here) {
  const at = messages.findIndex((message) => message.event_id === here.event);
  const others = [...messages.slice(0, Math.max(0, at)).reverse(), ...messages];
  return others.find((one) => one.event_id !== here.event) ?? others.find((one) => !isMatch(one, here)) ?? null;
}

const back = (scope, { view }) => link({ view, ...scope }, { class: "quiet back" }, "‹ All");

function title(scope, here, { role, title: name, session, event_id }) {
  const isDocument = role === "document";
  const words = isDocument ? name || event_id : (session ?? "Messages with no session");
  const forget = isDocument ? forgetDocument(scope, event_id, name) : session !== null && forgetSession(scope, session);
  return [back(scope, here), html("h2", { tabindex: -1 }, named(words)), forget];
}

function row(scope, here, message) {
  const isOpen = isMatch(message, here);
  const isSection = message.role === "document";
  const labels = [speaker(message), moment(message.at), origin(scope, message)];
  const attributes = { class: isOpen ? "message match" : "message", "data-role": message.role };
  return html(
    "li",
    { ...attributes, "aria-current": isOpen && "true", tabindex: isOpen && -1 },
    isSection ? message.name && html("h3", {}, named(message.name)) : heading(labels, forgetMessage(scope, message)),
    ((isOpen || isSection) && message.text !== null ? marked : folded)(message.text, message.matched),
    message.cut && link(placeOf(scope, message, here.q), {}, "Open the whole message"),
    unlinkedNote(scope, message),
  );
}
