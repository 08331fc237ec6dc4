// Erasing, always after a dry run that shows what will go, whose it is, and what will hold again.

import { call } from "./api.js";
import { ask, tickable } from "./dialogs.js";
import { action, html, named } from "./dom.js";
import { count, listed, number, shortened, spoken } from "./format.js";
import { mayChange } from "./grant.js";
import { Region } from "./region.js";

const QUOTED = 160;

/** Nothing, for a key that may not. An extent is `[selector, ...label]`, and the first is the default. */
function forgetButton(scope, { label = "Forget…", title, about, extents }) {
  const onclick = () => forget(scope, title, about, extents.filter(Boolean));
  return mayChange(scope) && action(label, JSON.stringify(extents[0][0]), onclick, "danger");
}

export function forgetUser(scope) {
  const about = html("p", {}, "Everything of this user's is erased, with what they gave to shared memories.");
  return forgetButton(scope, { label: "Forget this user…", title: "Forget this user?", about, extents: [[{}]] });
}

export function forgetConcept(scope, concept) {
  const extent = html("p", {}, "Every message and note with these words is erased, whatever else it says.");
  const about = [quoted(spoken(concept)), extent];
  return forgetButton(scope, {
    label: "Forget concept…",
    title: "Forget this concept?",
    about,
    extents: [[{ concept }]],
  });
}

export function forgetNote(scope, { id, content, source, origin }) {
  const isSaid = source && origin !== "scheduler";
  const extents = [
    [{ note_id: id }, "The note. Its messages stay, and can still be recalled"],
    isSaid && [
      { event_id: source.event_id, message_id: source.id },
      "Its latest message, and the notes that rest only on that",
    ],
  ];
  return forgetButton(scope, { title: "Forget this note?", about: quoted(content), extents });
}

export function forgetMessage(scope, { id, text, event_id, session, role, title }) {
  if (role === "document") return forgetDocument(scope, event_id, title);
  const extents = [
    [{ event_id, message_id: id }, "Only this message"],
    [{ event_id }, "Its whole event, with any reply"],
    session !== null && [{ session }, "The whole session ", named(session)],
  ];
  return forgetButton(scope, { title: "Forget this message?", about: text && quoted(text), extents });
}

export function forgetDocument(scope, id, title) {
  const wording = { label: "Forget document…", title: "Forget this document?", about: quoted(title || id) };
  return forgetButton(scope, { ...wording, extents: [[{ event_id: id }]] });
}

export function forgetSession(scope, session) {
  const wording = { label: "Forget session…", title: "Forget this session?", about: quoted(session) };
  return forgetButton(scope, { ...wording, extents: [[{ session }]] });
}

const quoted = (text) => html("blockquote", { dir: "auto" }, shortened(text, QUOTED));

async function forget(scope, title, about, extents) {
  const preview = new Region(html("div", { class: "preview", "aria-live": "polite" }));
  let request;
  const choose = (selector) => {
    request = { ...scope, ...selector };
    // The dialog will not proceed until the counts on show are those of this choice.
    preview.element.dataset.unready = "";
    preview.show(html("p", {}, "Counting what would go…"));
    preview.load(async (signal) => {
      const found = await call("forget", { ...request, dry_run: true }, signal);
      delete preview.element.dataset.unready;
      return consequences(found);
    });
  };
  const radios = extents.map(([selector, ...label], place) =>
    tickable({ type: "radio", name: "extent", checked: place === 0, onchange: () => choose(selector) }, label),
  );
  const owner = ["User ", named(scope.user, "who"), " of agent ", named(scope.agent, "who")];
  const body = [about, radios.length > 1 && radios, preview.element, html("p", {}, owner, ". This cannot be undone.")];
  const send = async () => `Forgot ${totals(await call("forget", request))}.`;
  choose(extents[0][0]);
  await ask({ title, body, action: "Forget", destructive: true, send, progress: "Erasing…" });
  preview.show();
}

function totals(erased) {
  const nouns = ["message", "note", "association"].filter((noun) => erased[`${noun}s`] > 0);
  return listed(nouns.map((noun) => count(erased[`${noun}s`], noun))) || "nothing";
}

function consequences(found) {
  const { sample, restored, messages } = found;
  const line = ({ role, text }) => html("li", {}, named(role, "who"), " ", named(shortened(text, QUOTED)));
  return [
    html("h3", {}, `This erases ${totals(found)}`),
    sample.length > 0 && html("ul", { class: "sample" }, sample.map(line)),
    sample.length > 0 && messages > sample.length && html("p", {}, `and ${number(messages - sample.length)} more`),
    restored.length > 0 && [
      html("h3", {}, "Current again afterwards"),
      html(
        "ul",
        { class: "restored" },
        restored.map(({ content }) => html("li", {}, named(shortened(content, QUOTED)))),
      ),
    ],
  ];
}
