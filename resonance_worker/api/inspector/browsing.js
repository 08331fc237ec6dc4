// The Conversations and Documents views: a list, newest first, beside the one that is open.

import { call } from "./api.js";
import { byId, empty, html, named, remembered, rows, withCode } from "./dom.js";
import { count, moment } from "./format.js";
import { Pages } from "./pages.js";
import { link } from "./place.js";
import { Transcript } from "./transcript.js";

const LISTED = 10;

/** `entries(scope, page, signal)` gives the list's `total`, and `{id, event, title, labels, opening}` for each. */
class ListView {
  #view;
  #nothing;
  #list;
  #transcript;
  #open;

  constructor(view, nothing) {
    [this.#view, this.#nothing] = [view, nothing];
    this.#list = new Pages(byId(`${view}-list`), LISTED);
    this.#transcript = new Transcript(byId(`${view}-reader`), (id) => {
      this.#open = id;
      this.#markOpen();
    });
  }

  subject = ({ event, message }) => [message ?? event];

  show(here, { scope }) {
    byId(`view-${this.#view}`).classList.toggle("reading", here.event !== null);
    this.#transcript.show(scope, here);
    this.#list.follow([scope], async (page, signal) => {
      const { entries, total } = await this.entries(scope, page, signal);
      return { content: total ? rows(entries.map((entry) => this.#row(scope, entry))) : this.#nothing, total };
    });
  }

  close() {
    this.#list.show();
    this.#transcript.close();
  }

  #row(scope, { id, event, title, labels, opening }) {
    const attributes = { class: "entry", "data-key": id, "aria-current": String(id === this.#open) };
    const parts = [named(title, "who"), html("div", { class: "meta" }, labels), opening && remembered(opening)];
    return html("li", {}, link({ view: this.#view, ...scope, event }, attributes, parts));
  }

  #markOpen() {
    for (const entry of this.#list.element.querySelectorAll(".entry")) {
      entry.setAttribute("aria-current", entry.dataset.key === this.#open);
    }
  }
}

export class ConversationsView extends ListView {
  constructor() {
    super("conversations", empty("No conversations", "This memory holds only notes or documents."));
  }

  async entries(scope, page, signal) {
    const { sessions, total } = await call("browse/sessions", { ...scope, ...page }, signal);
    const entry = ({ session, event_id: event, opening, events, ended }) => {
      const labels = [moment(ended), html("span", {}, count(events, "event"))];
      return { id: session ?? event, event, title: session ?? "No session", labels, opening };
    };
    return { entries: sessions.map(entry), total };
  }
}

export class DocumentsView extends ListView {
  constructor() {
    super("documents", empty("No documents", withCode("Add them with `add_document` or `resonance ingest`.")));
  }

  async entries(scope, page, signal) {
    const { documents, total } = await call("browse/documents", { ...scope, ...page }, signal);
    const entry = ({ id, title, opening, sections, at }) => {
      const labels = [moment(at), html("span", {}, count(sections, "section"))];
      return { id, event: id, title: title || id, labels, opening };
    };
    return { entries: documents.map(entry), total };
  }
}
