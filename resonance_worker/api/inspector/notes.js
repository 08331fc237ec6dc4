// The Notes view: every kind of note in a card of its own, or one note with its timeline.

import { call } from "./api.js";
import { byId, fill, html, rows, withCode } from "./dom.js";
import { number } from "./format.js";
import { mayChange } from "./grant.js";
import { addNote } from "./note-form.js";
import { noteRow } from "./note-row.js";
import { Pages } from "./pages.js";
import { change, place } from "./place.js";
import { Timeline } from "./timeline.js";

const LISTED = 6;
/** By column. A group has a `kind`, or is `pinned`, or else holds the kinds that no other group has. */
const GROUPS = [
  [
    { title: "Pinned", pinned: true, advice: "A pinned note is in every context block." },
    {
      title: "Standing instructions",
      kind: "instruction",
      advice: "“From now on, be brief” makes one.",
    },
    { title: "Profile", kind: "profile", order: "importance", advice: "It comes from words like “I live in Porto”." },
    { title: "People and things", kind: "relation", advice: "They come from words like “my sister Noor”." },
    { title: "Preferences", kind: "preference", advice: "They come from words like “I love jazz”." },
  ],
  [
    { title: "Reminders", kind: "reminder", order: "due", advice: "“Remind me to call Ana tomorrow” makes one." },
    { title: "Other notes", advice: "What `add_note` saves appears here." },
    { title: "Daily summaries", kind: "summary", advice: "A day gets one when it is over." },
  ],
];

export class NotesView {
  #cards = GROUPS.map((column) => column.map((group) => new GroupCard(group)));
  #timeline = new Timeline();
  #scope;
  #query;

  constructor() {
    const search = () => change({ q: byId("note-query").value.trim() || null });
    fill(
      byId("notes"),
      this.#cards.map((cards) =>
        html(
          "div",
          { class: "stack" },
          cards.map(({ card }) => card),
        ),
      ),
    );
    byId("history").addEventListener("change", ({ target }) => change({ history: target.checked ? "1" : null }));
    byId("add-note").addEventListener("click", () => addNote(this.#scope));
    byId("note-query").addEventListener("input", ({ target }) => !target.value.trim() && place().q && search());
    byId("filter-notes").addEventListener("submit", (event) => {
      event.preventDefault();
      search();
    });
  }

  subject = ({ q, note }) => [note ? "Timeline" : q];

  show(here, memory) {
    this.#scope = memory.scope;
    byId("all-notes").hidden = here.note !== null;
    this.#timeline.show(memory.scope, here);
    if (here.note !== null) return;
    if (here.q !== this.#query) byId("note-query").value = (this.#query = here.q) ?? "";
    byId("history").checked = here.history !== null;
    byId("add-note").hidden = !mayChange(memory.scope);
    for (const card of this.#cards.flat()) card.show(here, memory);
  }

  close() {
    this.#query = undefined;
    this.#timeline.close();
    for (const card of this.#cards.flat()) card.close();
  }
}

class GroupCard {
  #group;
  #total = html("p", {});
  #pages;

  constructor(group) {
    const { title } = (this.#group = group);
    this.#pages = new Pages(html("div", { id: `notes-${title.split(" ")[0].toLowerCase()}` }), LISTED);
    const header = html("header", {}, html("h2", {}, title), this.#total);
    this.card = html("section", { class: "card", "aria-label": title }, header, this.#pages.element);
  }

  show(here, { scope, kinds }) {
    const { kind, pinned, order = "newest", advice } = this.#group;
    const others = kinds.filter((one) => !GROUPS.flat().some((group) => group.kind === one));
    const filter = pinned ? { pinned } : { kinds: kind ? [kind] : others };
    const question = {
      ...scope,
      ...filter,
      query: here.q,
      order: here.q ? null : order,
      history: here.history !== null,
    };
    this.#pages.follow(question, async (page, signal) => {
      this.card.hidden = false;
      const { notes, total } = await call("browse/notes", { ...question, ...page }, signal);
      fill(this.#total, total > 0 && number(total));
      this.card.hidden = !total && here.q !== null;
      const none = html("p", { class: "none" }, "None. ", withCode(advice));
      return { content: total ? rows(notes.map((note) => noteRow(scope, note, { showKind: !kind }))) : none, total };
    });
  }

  close() {
    fill(this.#total);
    this.#pages.show();
  }
}
