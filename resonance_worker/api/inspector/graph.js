// The associations card: a concept's neighbourhood, its future, and the messages behind it.

import { call } from "./api.js";
import { byId, empty, fill, html, named } from "./dom.js";
import { forgetButton, forgetConcept } from "./forgetting.js";
import { count, spoken } from "./format.js";
import { messageList } from "./messages.js";
import { Picture } from "./picture.js";
import { Region } from "./region.js";

const GENERATIONS = [0, 1, 2, 5, 10, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 300, 400, 500, 750, 1000, 2000];
const PIXELS_PER_EDGE = 40;

export class Graph {
  #scope;
  #concept = null;
  #offered = [];
  #question;
  #picture = null;
  #drawing = new Region(byId("picture"));
  #outlook = new Region(byId("outlook"));
  #sources = new Region(byId("sources"));

  constructor() {
    byId("ahead").max = GENERATIONS.length - 1;
    byId("ahead").addEventListener("input", () => this.#lookAhead());
    byId("overview").addEventListener("click", () => this.#centreOn(null, { focus: true }));
    byId("find").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#centreOn(byId("concept").value.trim() || null, { sources: true });
    });
  }

  /** Start again on a memory, offering a query's concepts. With none, its strongest associations are drawn. */
  open(scope, concepts = []) {
    [this.#scope, this.#offered] = [scope, concepts];
    this.#centreOn(concepts[0] ?? null);
  }

  clear() {
    this.#drawing.show();
    this.#reset();
    fill(byId("concepts"));
  }

  #reset() {
    this.#picture = null;
    this.#outlook.show();
    this.#sources.show();
    byId("concept").value = "";
    byId("sources-card").hidden = byId("future").hidden = true;
  }

  async #centreOn(concept, { sources = false, focus = false } = {}) {
    const width = Math.max(280, byId("picture").clientWidth);
    const limit = Math.round(width / PIXELS_PER_EDGE) * (concept === null ? 2 : 1);
    this.#question = { ...this.#scope, concept, limit };
    this.#picture = null;
    this.#outlook.show();
    await this.#drawing.load(async (signal) => {
      const { edges } = await call("neighbourhood", this.#question, signal);
      return this.#draw(edges, concept, width, sources);
    });
    if (focus) (byId("picture").querySelector("[tabindex='0']") ?? byId("concept")).focus();
  }

  #draw(edges, asked, width, sources) {
    this.#reset();
    // The store says which concept it took the typed words for.
    this.#concept = asked === null ? null : (edges[0]?.a ?? asked);
    byId("overview").hidden = asked === null;
    this.#offer();
    if (sources && asked !== null) this.#showConcept(this.#concept);
    if (!edges.length) return nothingAround(asked);
    this.#picture = new Picture(edges, this.#concept, width, {
      concept: (name) => this.#centreOn(name, { sources: true, focus: true }),
      edge: (edge) => this.#showEdge(edge),
    });
    byId("future").hidden = false;
    this.#lookAhead();
    return this.#picture.element;
  }

  #offer() {
    const chip = (name) => {
      const onclick = () => this.#centreOn(name, { focus: true });
      return html("button", { "aria-pressed": String(name === this.#concept), onclick }, spoken(name));
    };
    fill(byId("concepts"), this.#offered.length > 1 && this.#offered.map(chip));
  }

  #lookAhead() {
    const [ahead, picture] = [GENERATIONS[byId("ahead").value], this.#picture];
    byId("ahead").setAttribute("aria-valuetext", count(ahead, "generation"));
    if (!picture) return;
    const render = async (signal) => {
      const { faded, of } = picture.age((await call("neighbourhood", { ...this.#question, ahead }, signal)).edges);
      return ahead ? `In ${count(ahead, "generation")}, ${faded} of ${of} fade` : `Showing ${count(of, "association")}`;
    };
    this.#outlook.load(render, { quietly: true });
  }

  #showConcept(concept) {
    const scope = this.#scope;
    const forget = forgetButton("Forget concept…", () => forgetConcept(scope, concept));
    this.#showSources(["Messages about ", named(spoken(concept))], forget, { concept });
  }

  #showEdge({ a, b, strength, activations }) {
    const facts = html("p", {}, `Strength ${strength.toFixed(2)}, from ${count(activations, "event")}`);
    this.#showSources([named(spoken(a)), " and ", named(spoken(b))], facts, { concept: a, other: b });
  }

  #showSources(title, aside, about) {
    const scope = this.#scope;
    fill(byId("sources-title"), title);
    fill(byId("sources-actions"), aside);
    byId("sources-card").hidden = false;
    this.#sources.load(async (signal) => {
      const { messages } = await call("sources", { ...scope, ...about }, signal);
      if (messages.length) return messageList(scope, messages);
      return empty("No messages", "None mentions it, or retention has removed their text.");
    });
  }
}

function nothingAround(concept) {
  if (concept === null) return empty("No associations yet", "They form when one event mentions two concepts.");
  const advice = "It has not come up with another concept, or its associations have faded.";
  return empty(["Nothing is associated with ", named(spoken(concept))], advice);
}
