// The Notes view: the profile, preferences, reminders and all other notes.

import { call } from "./api.js";
import { attempt } from "./dialogs.js";
import { byId, empty, html, named, remembered, withCode } from "./dom.js";
import { forgetButton, forgetNote } from "./forgetting.js";
import { moment, number, spoken } from "./format.js";
import { Region } from "./region.js";

const SHOWN = 200;
const SCANNED = 1000;
const GROUPS = [
  { kind: "profile", title: "Profile", order: "importance", advice: "It comes from words like “I live in Porto”." },
  { kind: "preference", title: "Preferences", order: "newest", advice: "They come from words like “I love jazz”." },
  { kind: "reminder", title: "Reminders", order: "due", advice: "“Remind me to call Ana tomorrow” makes one." },
];
const OTHERS = { title: "Other notes", advice: "Daily summaries appear here, and what `add_note` saves." };

export class NotesView {
  needsMemory = true;
  #scope;
  #region = new Region(byId("notes"));

  constructor() {
    byId("history").addEventListener("change", () => this.#load());
    byId("filter-notes").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#load();
    });
  }

  open(scope) {
    this.#scope = scope;
    this.#load();
  }

  close() {
    this.#region.show();
  }

  #load() {
    const [scope, query] = [this.#scope, byId("note-query").value.trim() || null];
    const common = { ...scope, query, history: byId("history").checked };
    this.#region.load(async (signal) => {
      const search = (kinds, order, limit) =>
        call("notes/search", { ...common, kinds, order: query ? null : order, limit }, signal);
      const searches = GROUPS.map(({ kind, order }) => search([kind], order, SHOWN));
      const [all, ...found] = await Promise.all([search(null, "newest", SCANNED), ...searches]);
      const [profile, preferences, reminders] = GROUPS.map((group, at) => card(scope, group, found[at], query));
      const others = card(scope, OTHERS, remainder(all, found), query);
      return [[profile, preferences], [reminders, others]].map((cards) => html("div", { class: "stack" }, cards));
    });
  }
}

function remainder(all, grouped) {
  const notes = all.notes.filter((note) => !GROUPS.some(({ kind }) => kind === note.kind));
  return { notes: notes.slice(0, SHOWN), total: grouped.reduce((left, { total }) => left - total, all.total) };
}

function card(scope, { title, advice }, { notes, total }, query) {
  const nothing = query ? empty("No match", "Try other words.") : empty("None yet", withCode(advice));
  return html(
    "section",
    { class: "card", "aria-label": title },
    html("header", {}, html("h2", {}, title), html("p", {}, total > 0 && number(total))),
    total > 0 ? html("ul", { class: "rows" }, notes.map((note) => row(scope, note))) : nothing,
    total > notes.length && html("p", { class: "more" }, `${number(total - notes.length)} more. Search to find them.`),
  );
}

function row(scope, note) {
  const isPast = !note.current || note.details.completed === true;
  return html(
    "li",
    { class: isPast ? "note past" : "note" },
    note.kind === "reminder" ? reminder(scope, note) : remembered(note.content),
    html("div", { class: "meta" }, labels(note), moment(note.at)),
    forgetButton("Forget…", () => forgetNote(scope, note)),
  );
}

function labels({ kind, category, current, details, origin }) {
  const tag = (text) => text && named(spoken(text), "tag");
  return [
    !GROUPS.some((group) => group.kind === kind) && tag(kind),
    tag(category),
    kind === "reminder" && [details.due && due(details), details.priority === "high" && tag("high priority")],
    !current && tag("superseded"),
    html("span", {}, { caller: "saved", message: "said", scheduler: "summarised" }[origin]),
  ];
}

function due({ due: when, completed }) {
  const deadline = new Date(when.length === 10 ? `${when}T23:59:59` : when);
  const isLate = !completed && deadline < new Date();
  return html("span", { class: isLate ? "tag late" : "tag" }, isLate ? "was due " : "due ", moment(when));
}

function reminder(scope, note) {
  const onchange = async ({ target: box }) => {
    const completed = box.checked;
    const saved = await attempt(async () => {
      await call("notes/update", { ...scope, id: note.id, details: { completed } });
      return completed ? "The reminder is done." : "The reminder is open again.";
    });
    box.checked = saved ? completed : !completed;
    box.closest(".note").classList.toggle("past", box.checked);
  };
  const box = html("input", { type: "checkbox", checked: note.details.completed === true, onchange });
  return html("label", { class: "check" }, box, remembered(note.content));
}
