// The Service view: backlog, throughput, processes and dead letters, refreshed while it is in sight.

import { get } from "./api.js";
import { DeadLetters } from "./dead-letters.js";
import { byId, html, notice, svg, withCode } from "./dom.js";
import { count, duration, number } from "./format.js";
import { Region } from "./region.js";

const REFRESH_MILLISECONDS = 2000;
const SAMPLES = 60;
// Events are stored in batches, seconds apart, so the rate between two refreshes is either zero or too high.
const RATE_SECONDS = 30;

export class ServiceView {
  #health = new Region(byId("health"));
  #letters = new DeadLetters();
  #timer;
  #visit = null;
  #counts = [];
  #rates = [];

  subject = () => [];

  show() {
    clearTimeout(this.#timer);
    this.#refresh((this.#visit = Symbol()));
  }

  close() {
    clearTimeout(this.#timer);
    [this.#visit, this.#counts, this.#rates] = [null, [], []];
    this.#health.show();
    this.#letters.close();
  }

  async #refresh(visit) {
    if (!document.hidden) await Promise.all([this.#loadHealth(), this.#letters.load()]);
    if (visit === this.#visit) this.#timer = setTimeout(() => this.#refresh(visit), REFRESH_MILLISECONDS);
  }

  #loadHealth() {
    const render = async (signal) => {
      const status = await get("status", {}, signal);
      // Without Redis the report holds zeros, which are not measurements.
      if (status.counters.stored === undefined) return state(status);
      this.#sample(status.counters.stored);
      return [state(status), tiles(status, this.#rates.at(-1)), trend(this.#rates)];
    };
    return this.#health.load(render, { quietly: true });
  }

  #sample(stored) {
    const at = performance.now() / 1000;
    this.#counts = this.#counts.filter((one) => at - one.at <= RATE_SECONDS && one.stored <= stored);
    const [first] = this.#counts;
    if (first) this.#rates = [...this.#rates, (stored - first.stored) / (at - first.at)].slice(-SAMPLES);
    this.#counts.push({ stored, at });
  }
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
  const about = html("p", {}, `Averaged over ${RATE_SECONDS} s. Peak: ${number(peak)} a second`);
  return html("section", { class: "card" }, html("header", {}, html("h2", {}, "Events stored"), about), chart);
}
