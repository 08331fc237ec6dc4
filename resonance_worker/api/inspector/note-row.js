// One note: what it says, where it came from, and the ways to correct it.

import { call } from "./api.js";
import { attempt } from "./changes.js";
import { action, html, remembered, tag } from "./dom.js";
import { forgetNote } from "./forgetting.js";
import { moment, spoken } from "./format.js";
import { mayChange } from "./grant.js";
import { folded, heading, placeOf } from "./messages.js";
import { editNote } from "./note-form.js";
import { link } from "./place.js";

export function noteRow(scope, note, { showKind = true, showTimeline = true } = {}) {
  const isPast = !note.current || note.details.completed === true;
  const labels = [provenance(scope, note), showKind && tag(spoken(note.kind)), states(note)];
  const timeline = link(
    { view: "notes", ...scope, note: note.id },
    { class: "quiet", "data-key": note.id },
    "Timeline",
  );
  return html(
    "li",
    { class: isPast ? "note past" : "note" },
    note.kind === "reminder" ? reminder(scope, note) : folded(note.content),
    heading(labels, [showTimeline && timeline, corrections(scope, note), forgetNote(scope, note)]),
  );
}

function provenance(scope, { source, origin, details, at }) {
  if (origin === "scheduler") {
    const day = moment(details.date ?? at.slice(0, 10));
    return source ? link({ ...placeOf(scope, source), message: null }, {}, "conversations of ", day) : day;
  }
  if (source) return link(placeOf(scope, source), {}, "said ", moment(source.at));
  return html("span", {}, origin === "caller" ? "saved " : "said in a message that is not here, ", moment(at));
}

function states({ kind, category, current, details, pinned, edited_at, retired_at }) {
  return [
    category && category !== "other" && tag(spoken(category)),
    details.condition && tag(`for: ${details.condition}`),
    kind === "reminder" && [details.due && due(details), details.priority === "high" && tag("high priority")],
    pinned && tag("pinned", "accent"),
    edited_at && !details.corrected_to && html("span", { class: "tag accent" }, "edited ", moment(edited_at)),
    !current &&
      tag(
        retired_at
          ? "retired"
          : details.corrected_to
            ? "before an edit"
            : details.withdraws
              ? "withdrawal"
              : "superseded",
      ),
  ];
}

function due({ due: when, completed }) {
  const deadline = new Date(when.length === 10 ? `${when}T23:59:59` : when);
  const isLate = !completed && deadline < new Date();
  return html("span", { class: isLate ? "tag late" : "tag" }, isLate ? "was due " : "due ", moment(when));
}

function update(scope, { id }, fields, words) {
  return attempt(async () => {
    await call("notes/update", { ...scope, id, ...fields });
    return words;
  });
}

function corrections(scope, note) {
  if (!mayChange(scope)) return null;
  const toggle = (name, label, value, words) => {
    const button = action(label, note.id, () => update(scope, note, { [name]: value }, words));
    button.dataset.key = `${name} ${note.id}`;
    return button;
  };
  if (note.retired_at) return toggle("retired", "Reinstate", false, "The note is no longer retired.");
  const edit = action("Edit…", note.id, () => editNote(scope, note));
  const pin = note.pinned
    ? toggle("pinned", "Unpin", false, "The note is unpinned.")
    : toggle("pinned", "Pin", true, "The note is now in every context block.");
  const retire = toggle("retired", "Retire", true, "The note is retired. Show history lists it.");
  return note.current && [edit, note.origin !== "scheduler" && [pin, retire]];
}

function reminder(scope, note) {
  const onchange = ({ target: { checked: completed } }) =>
    update(
      scope,
      note,
      { details: { completed } },
      completed ? "The reminder is done." : "The reminder is open again.",
    );
  const state = { checked: note.details.completed === true, disabled: !mayChange(scope) };
  const box = html("input", { type: "checkbox", ...state, "data-key": `done ${note.id}`, onchange });
  return html("label", { class: "check" }, box, remembered(note.content));
}
