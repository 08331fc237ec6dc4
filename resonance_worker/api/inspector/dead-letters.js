// The events that kept failing, and retrying or dropping them.

import { call, get } from "./api.js";
import { attempt } from "./changes.js";
import { ask } from "./dialogs.js";
import { action, byId, empty, html, named, remembered, rows, tag } from "./dom.js";
import { count, moment, number } from "./format.js";
import { mayWrite } from "./grant.js";
import { heading } from "./messages.js";
import { Pages } from "./pages.js";
import { Region } from "./region.js";

const LISTED = 20;
const MOST = 1000;
const NAMED = 5;

export class DeadLetters {
  #list = new Region(byId("letters"));
  #pages = new Pages(html("div", { id: "letter-pages" }), LISTED);
  #actions = new Region(byId("letters-actions"));
  #shown = null;

  load() {
    const render = async (signal) => {
      const found = await get("dead-letters", { limit: MOST }, signal);
      // Drawing the same letters again would clear the reader's selection of a reason.
      if (JSON.stringify(found) !== this.#shown) this.#draw(found);
      return this.#pages.element.isConnected ? undefined : this.#pages.element;
    };
    return this.#list.load(render, { quietly: true });
  }

  close() {
    this.#shown = null;
    this.#list.show();
    this.#actions.show();
  }

  #draw(found) {
    const { dead_letters: letters, total } = found;
    this.#shown = JSON.stringify(found);
    this.#actions.show(
      letters.length > 1 && actions(letters, ` ${total > MOST ? "the first" : "all"} ${number(letters.length)}`),
    );
    const none = empty("No dead letters", "An event that keeps failing is kept here, with its reason.");
    const more = total > MOST && html("p", { class: "none" }, `${number(total - MOST)} later ones follow these.`);
    this.#pages.expire();
    this.#pages.follow("letters", ({ offset = 0, limit }) => ({
      content: total ? [rows(letters.slice(offset, offset + limit).map(row)), more] : none,
      total: letters.length,
    }));
  }
}

function actions(letters, which = "") {
  const ids = letters.map((letter) => letter.id);
  const retry = async () => `Queued ${count((await call("dead-letters/retry", { ids })).retried, "event")} again.`;
  const buttons = [
    action(`Retry${which}`, ids[0], () => attempt(retry)),
    action(`Drop${which}…`, ids[0], () => drop(letters), "danger"),
  ];
  return mayWrite() && buttons;
}

function drop(letters) {
  const ids = letters.map((letter) => letter.id);
  const names = letters.slice(0, NAMED).map((letter) => html("li", { class: "meta" }, identity(letter)));
  const body = [
    html(
      "ul",
      { class: "preview" },
      names,
      ids.length > NAMED && html("li", {}, `and ${number(ids.length - NAMED)} more`),
    ),
    html("p", {}, "A dropped event is never stored. This cannot be undone."),
  ];
  const send = async () => `Dropped ${count((await call("dead-letters/drop", { ids })).dropped, "event")}.`;
  return ask({
    title: `Drop ${count(ids.length, "dead letter")}?`,
    body,
    action: "Drop",
    destructive: true,
    send,
    progress: "Dropping…",
  });
}

const identity = ({ event_id, agent, user }) => [named(event_id, "who"), tag(`agent ${agent}`), tag(`user ${user}`)];

function row(letter) {
  const labels = [identity(letter), moment(letter.failed_at)];
  return html(
    "li",
    { class: "letter" },
    heading(labels, actions([letter])),
    remembered(`${letter.stage}: ${letter.reason}`),
  );
}
