// Writing a note, and rewording one.

import { call } from "./api.js";
import { ask, choice, field, tickable } from "./dialogs.js";
import { fill, html } from "./dom.js";

const PROFILE = ["name", "home", "origin", "work", "occupation", "age", "birthday", "languages", "diet", "allergies"];
const STANCES = ["likes", "loves", "dislikes", "hates"];

const asOptions = (words) => Object.fromEntries(words.map((word) => [word, word]));
const required = (label, name, placeholder) => field(label, { name, placeholder, required: true, pattern: ".*\\S.*" });
const text = (content = "") =>
  html(
    "label",
    {},
    "Note",
    html("textarea", { name: "content", rows: 4, dir: "auto", required: true, autofocus: true }, content),
  );

/** For each kind: its name, its inputs, and the arguments of `notes/add` that they give. */
const KINDS = {
  fact: { name: "Fact", inputs: text, note: ({ content }) => ({ content }) },
  instruction: { name: "Standing instruction", inputs: text, note: ({ content }) => ({ content }) },
  profile: {
    name: "Profile",
    inputs: () => [choice("Field", "category", asOptions(PROFILE)), required("Value", "value")],
    note: ({ category, value }) => ({ category, details: { value } }),
  },
  relation: {
    name: "Person or thing",
    inputs: () => [required("Name", "name", "Noor"), required("Is the user's", "relation", "sister")],
    note: ({ name, relation }) => ({ details: { name, relation } }),
  },
  preference: {
    name: "Preference",
    inputs: () => [choice("The user", "stance", asOptions(STANCES)), required("What", "item", "jazz")],
    note: ({ stance, item }) => ({ details: { stance, item } }),
  },
  reminder: {
    name: "Reminder",
    inputs: () => [text(), field("Due", { name: "due", type: "date" })],
    note: ({ content, due }) => ({ content, details: due ? { due } : {} }),
  },
};

export function addNote(scope) {
  const inputs = html("div", { class: "inputs" }, text());
  const kinds = choice(
    "Kind",
    "kind",
    Object.fromEntries(Object.entries(KINDS).map(([kind, { name }]) => [kind, name])),
  );
  kinds.addEventListener("change", ({ target }) => fill(inputs, KINDS[target.value].inputs()));
  const pin = tickable({ type: "checkbox", name: "pinned" }, "Pin it to every context block");
  const send = async ({ kind, pinned, ...given }) => {
    await call("notes/add", { ...scope, kind, pinned: Boolean(pinned), ...KINDS[kind].note(given) });
    return "The note is saved.";
  };
  return ask({ title: "Add a note", body: [kinds, inputs, pin], action: "Add", send });
}

export function editNote(scope, { id, content, origin }) {
  const advice = "The note is marked as edited. Its message stays, and the agent is told that it no longer holds.";
  const send = async (given) => {
    await call("notes/update", { ...scope, id, content: given.content });
    return "The note is saved.";
  };
  const body = [text(content), origin === "message" && html("p", {}, advice)];
  return ask({ title: "Edit this note", body, action: "Save", send });
}
