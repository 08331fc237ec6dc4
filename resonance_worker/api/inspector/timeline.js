// One note, with each time that its subject was stated, edited or retired.

import { call } from "./api.js";
import { byId, empty, html, remembered, rows, tag } from "./dom.js";
import { moment, shortened } from "./format.js";
import { placeOf } from "./messages.js";
import { noteRow } from "./note-row.js";
import { Pages } from "./pages.js";
import { link } from "./place.js";
import { Region } from "./region.js";

const STEPS = 20;
const QUOTED = 300;
const HAPPENINGS = { said: "Said", saved: "Saved", summarised: "Summarised", edited: "Edited", retired: "Retired" };

export class Timeline {
  #back = new Region(byId("note-back"));
  #note = new Region(byId("note"));
  #steps = new Pages(byId("steps"), STEPS);
  #id = null;

  show(scope, { note: id }) {
    if (id !== this.#id) this.close();
    if (id === null) return;
    byId("one-note").hidden = false;
    if (id !== this.#id) byId("note-title").focus();
    this.#id = id;
    this.#back.show(link({ view: "notes", ...scope }, { class: "quiet", "data-key": "" }, "All notes"));
    this.#note.follow([scope, id], async (signal) => {
      const { notes } = await call("browse/notes", { ...scope, ids: [id], history: true }, signal);
      byId("steps-card").hidden = !notes.length;
      const gone = empty("No such note", "It is forgotten, or the address is mistyped.");
      return notes.length ? rows(noteRow(scope, notes[0], { showTimeline: false })) : gone;
    });
    this.#steps.follow([scope, id], async (page, signal) => {
      const { steps, total } = await call("browse/timeline", { ...scope, id, ...page }, signal);
      return {
        content: html(
          "ol",
          { class: "timeline" },
          steps.map((one) => step(scope, one)),
        ),
        total,
      };
    });
  }

  close() {
    this.#id = null;
    byId("one-note").hidden = true;
    this.#note.show();
    this.#steps.show();
  }
}

function step(scope, { at, what, content, current, source }) {
  const labels = [html("span", {}, HAPPENINGS[what], " ", moment(at)), current && tag("current", "good")];
  const words =
    content === null
      ? html("p", { class: "gone" }, "In words that were edited later")
      : remembered(shortened(content, QUOTED));
  const quotation = what === "said" && source?.text && html("blockquote", { dir: "auto" }, source.text);
  const open = source && link(placeOf(scope, source), {}, "Open the conversation");
  return html("li", { class: current && "current" }, html("div", { class: "meta" }, labels, open), words, quotation);
}
