// Where the reader is. The address's fragment holds it, so that reloading, links and Back all work.

import { html } from "./dom.js";

const SINGLE = ["view", "agent", "user", "q", "concept", "strongest", "event", "message", "note", "history"];
const LISTS = ["shared", "pair"];

/** Fires "moved" after each change of place. */
export const places = new EventTarget();

export function place() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const single = SINGLE.map((name) => [name, fields.get(name) || null]);
  return Object.fromEntries([...single, ...LISTS.map((name) => [name, fields.getAll(name)])]);
}

function address(target) {
  const fields = [...SINGLE, ...LISTS].flatMap((name) => [target[name] ?? []].flat().map((value) => [name, value]));
  return `#${new URLSearchParams(fields)}`;
}

/** A link to a whole place. Nothing of the present one is carried over. */
export const link = (target, attributes, ...children) => html("a", { href: address(target), ...attributes }, children);

export const go = (target) => move(address(target));

export const change = (fields) => go({ ...place(), ...fields });

/** Rewrite the present entry of the browser's history, as when what it names is gone. */
export const correct = (fields) => history.replaceState(history.state, "", address({ ...place(), ...fields }));

function move(hash) {
  if (hash !== location.hash) history.pushState(history.state, "", hash);
  places.dispatchEvent(new Event("moved"));
}

/** The page of a list is kept with the entry of the history, for as long as the list is of the same thing. */
export const keptOffset = (name, list) => (history.state?.[name]?.list === list ? history.state[name].offset : null);

export const keepOffset = (name, list, offset) =>
  history.replaceState({ ...history.state, [name]: { list, offset } }, "");

export function followLinks() {
  addEventListener("popstate", () => places.dispatchEvent(new Event("moved")));
  addEventListener("click", (event) => {
    const anchor = event.target.closest("a[href^='#']");
    if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    move(anchor.hash);
  });
}
