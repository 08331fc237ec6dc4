// Moving one user's memory into another's.

import { call } from "./api.js";
import { ask, field } from "./dialogs.js";
import { action, html, named } from "./dom.js";
import { count } from "./format.js";
import { mayChange } from "./grant.js";
import { correct, place } from "./place.js";
import { Region } from "./region.js";

export const mergeButton = (scope, users, stats) =>
  mayChange(scope) && action("Merge into…", "", () => merge(scope, users, stats));

async function merge(scope, users, stats) {
  const hint = new Region(html("div", { "aria-live": "polite" }));
  const oninput = ({ target: { value: user } }) =>
    user ? hint.load((signal) => described({ ...scope, user }, signal), { quietly: true }) : hint.show();
  const others = users.filter((user) => user !== scope.user).map((value) => html("option", { value }));
  const body = [
    html("p", {}, `The ${held(stats)} of `, named(scope.user, "who"), " move, and nothing is left under that id."),
    field("Into user", { name: "into", list: "other-users", required: true, autofocus: true, oninput }),
    html("datalist", { id: "other-users" }, others),
    hint.element,
    html("p", {}, "This cannot be undone."),
  ];
  const send = async ({ into }) => {
    const moved = await call("merge", { ...scope, into });
    if (place().user === scope.user) correct({ user: into });
    return `Moved ${held(moved)}.`;
  };
  await ask({ title: "Merge this user into another?", body, action: "Merge", send, progress: "Merging…" });
  hint.show();
}

const held = ({ messages, notes }) => `${count(messages, "message")} and ${count(notes, "note")}`;

async function described(target, signal) {
  const [{ known }, stats] = await Promise.all([call("browse/memory", target, signal), call("stats", target, signal)]);
  const words = known ? ` has ${held(stats)}.` : " does not exist yet, so this renames the memory.";
  return html("p", {}, named(target.user, "who"), words);
}
