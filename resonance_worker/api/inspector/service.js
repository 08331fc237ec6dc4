// The Service view: backlog, throughput, processes and dead letters, refreshed while it is in sight.

import { call, get } from "./api.js";
import { ask, attempt } from "./dialogs.js";
import { byId, empty, fill, html, named, notice, remembered, svg, withCode } from "./dom.js";
import { count, duration, moment, number } from "./format.js";
import { Region } from "./region.js";

const REFRESH_MILLISECONDS = 2000;
const SAMPLES = 60;

export class ServiceView {
  needsMemory = false;
  #health = new Region(byId("health"));
  #letters = new Region(byId("letters"));
  #timer;
  #visit = null;
  #last = null;
  #rates = [];
  #lettersShown = null;

  open() {
    this.#refresh((this.#visit = Symbol()));
  }

  close() {
    clearTimeout(this.#timer);
    [this.#visit, this.#last, this.#rates, this.#lettersShown] = [null, null, [], null];
    this.#health.show();
    this.#letters.show();
    fill(byId("letters-actions"));
  }

  async #refresh(visit) {
    if (!document.hidden) await Promise.all([this.#loadHealth(), this.#loadLetters()]);
    if (visit === this.#visit) this.#timer = setTimeout(() => this.#refresh(visit), REFRESH_MILLISECONDS);
  }

  #loadHealth() {
    const render = async (signal) => {
      const status = await get("status", {}, signal);
      this.#sample(status.counters.stored);
      // Without Redis the report holds zeros, which are not measurements.
      const isKnown = status.counters.stored !== undefined;
      return [state(status), isKnown && [tiles(status, this.#rates.at(-1)), trend(this.#rates)]];
    };
    return this.#health.load(render, { quietly: true });
  }

  #sample(stored) {
    const [last, at] = [this.#last, performance.now() / 1000];
    if (last && stored >= last.stored) this.#rates.push((stored - last.stored) / (at - last.at));
    this.#rates = this.#rates.slice(-SAMPLES);
    this.#last = { stored, at };
  }

  #loadLetters() {
    const render = async (signal) => {
      const shown = this.#lettersShown;
      this.#lettersShown = null;
      const page = await get("dead-letters", {}, signal);
      this.#lettersShown = JSON.stringify(page);
      // Drawing the same letters again would take the focus from their buttons.
      return this.#lettersShown === shown ? undefined : this.#letterList(page);
    };
    return this.#letters.load(render, { quietly: true });
  }

  #letterList({ dead_letters: letters, total }) {
    const ids = letters.map((letter) => letter.id);
    fill(byId("letters-actions"), letters.length > 1 && this.#actions(ids, ` these ${ids.length}`));
    if (!total) return empty("No dead letters", "An event that keeps failing is kept here, with its reason.");
    return [
      html("ul", { class: "rows" }, letters.map((letter) => letterRow(letter, this.#actions([letter.id], "")))),
      total > ids.length && html("p", { class: "more" }, `${number(total - ids.length)} later ones follow these.`),
    ];
  }

  #actions(ids, which) {
    const button = (label, className, act) => {
      const onclick = async () => (await act(ids)) && this.#loadLetters();
      return html("button", { class: className, onclick }, label);
    };
    return [button(`Retry${which}`, "quiet", retry), button(`Drop${which}…`, "quiet danger", drop)];
  }
}

const retry = (ids) =>
  attempt(async () => `Queued ${count((await call("dead-letters/retry", { ids })).retried, "event")} again.`);

async function drop(ids) {
  const title = `Drop ${count(ids.length, "dead letter")}?`;
  const body = html("p", {}, "A dropped event is never stored. This cannot be undone.");
  if (!(await ask({ title, body, action: "Drop", destructive: true }))) return false;
  return attempt(async () => `Dropped ${count((await call("dead-letters/drop", { ids })).dropped, "event")}.`);
}

function letterRow(letter, actions) {
  const meta = [
    named(letter.event_id, "who"),
    named(`agent ${letter.agent}`, "tag"),
    named(`user ${letter.user}`, "tag"),
    moment(letter.failed_at),
  ];
  const reason = remembered(`${letter.stage}: ${letter.reason}`);
  return html("li", { class: "letter" }, html("div", { class: "meta" }, meta, actions), reason);
}

function state({ ready, problems }) {
  const heading = html("h2", { class: ready ? "state ready" : "state" }, ready ? "Ready" : "Not ready");
  const notices = problems.map((problem) => notice(withCode(problem)));
  return html("section", { class: "card health" }, html("header", {}, heading), notices);
}

function tiles(status, rate) {
  const { counters, oldest_age: age } = status;
  return html(
    "dl",
    { class: "tiles" },
    tile("Backlog", status.backlog, age === null ? "nothing is waiting" : `oldest for ${duration(age)}`),
    tile("Throughput", rate, "events a second"),
    tile("Stored", counters.stored, `and ${count(counters.repeat, "repeat")} ignored`),
    tile("Workers", status.workers, `and ${count(status.schedulers, "scheduler")}`),
    tile("Stores", status.stores, `for ${count(status.shards, "shard")}`),
    tile("Edges pruned", counters.edges_pruned, `in ${count(counters.ticks, "tick")}`),
  );
}

function tile(title, figure, about) {
  const shown = html("dd", { class: "figure" }, figure === undefined ? "–" : number(figure));
  return html("div", { class: "card tile" }, html("dt", {}, title), shown, html("dd", { class: "about" }, about));
}

function trend(rates) {
  const peak = Math.max(0, ...rates);
  const points = rates.map((rate, place) => `${place},${1 - rate / (peak || 1)}`).join(" ");
  const chart = svg(
    "svg",
    { class: "trend", viewBox: `0 0 ${SAMPLES - 1} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("line", { x1: 0, y1: 1, x2: SAMPLES - 1, y2: 1 }),
    svg("polygon", { points: `0,1 ${points} ${rates.length - 1},1` }),
    svg("polyline", { points }),
  );
  const about = html("p", {}, `The last two minutes in view. Peak: ${number(peak)} a second`);
  return html("section", { class: "card" }, html("header", {}, html("h2", {}, "Events stored"), about), chart);
}
