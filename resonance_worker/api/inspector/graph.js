// The associations card: a concept's neighbourhood, its future, and the messages behind it.

import { call } from "./api.js";
import { byId, empty, fill, html, named, rows } from "./dom.js";
import { forgetConcept } from "./forgetting.js";
import { count, number, spoken } from "./format.js";
import { messageRow } from "./messages.js";
import { Pages } from "./pages.js";
import { Picture } from "./picture.js";
import { change, place } from "./place.js";
import { Region } from "./region.js";

const GENERATIONS = [0, 1, 2, 5, 10, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 300, 400, 500, 750, 1000, 2000];
const PIXELS_PER_EDGE = 40;

const centreOn = (concept) => change({ concept, strongest: concept === null ? "1" : null, pair: [] });

export class Graph {
  #offered = null;
  #question;
  #picture = null;
  #chips = new Region(byId("concepts"));
  #drawing = new Region(byId("picture"));
  #outlook = new Region(byId("outlook"));
  #actions = new Region(byId("sources-actions"));
  #sources = new Pages(byId("sources"), 5);

  constructor() {
    byId("ahead").max = GENERATIONS.length - 1;
    byId("ahead").addEventListener("input", () => this.#lookAhead());
    byId("overview").addEventListener("click", () => {
      byId("concept").focus();
      centreOn(null);
    });
    byId("find").addEventListener("submit", (event) => {
      event.preventDefault();
      centreOn(byId("concept").value.trim() || null);
      byId("concept").value = "";
    });
  }

  /** A query's concepts, of which the first is drawn until one is picked. Nothing is drawn before they are known. */
  offer(concepts) {
    this.#offered = concepts;
  }

  async show(scope, here) {
    if (this.#offered === null) return;
    const concept = here.strongest ? null : (here.concept ?? this.#offered[0] ?? null);
    this.#chips.show(this.#offered.length > 1 && this.#offered.map((name) => chip(name, name === concept)));
    // The memory's strongest associations would look like an answer to the query.
    const isBlank = concept === null && here.q !== null && !here.strongest;
    byId("overview").hidden = concept === null && !isBlank;
    this.#showSources(scope, here);
    if (isBlank) return this.#showNone();
    await this.#drawing.follow([scope, concept], (signal) => this.#draw(scope, concept, signal));
    const edge = this.#picture?.press(place().pair);
    if (edge)
      this.#actions.show(
        html("p", {}, `Strength ${edge.strength.toFixed(2)}, from ${count(edge.activations, "event")}`),
      );
  }

  clear() {
    [this.#offered, this.#picture] = [null, null];
    for (const region of [this.#chips, this.#drawing, this.#outlook, this.#sources]) region.show();
    byId("sources-card").hidden = byId("future").hidden = true;
  }

  #showNone() {
    this.#picture = null;
    byId("future").hidden = true;
    this.#drawing.show(empty("No associations", "None of the query's concepts has any."));
  }

  async #draw(scope, concept, signal) {
    const width = Math.max(280, byId("picture").clientWidth);
    const limit = Math.round(width / PIXELS_PER_EDGE) * (concept === null ? 2 : 1);
    [this.#question, this.#picture] = [{ ...scope, concept, limit }, null];
    this.#outlook.show();
    const { edges } = await call("neighbourhood", this.#question, signal);
    byId("future").hidden = !edges.length;
    if (!edges.length) return nothingAround(concept);
    // The store says which concept it took the typed words for.
    const centre = concept === null ? null : edges[0].a;
    this.#picture = new Picture(edges, centre, width, {
      concept: centreOn,
      edge: ({ a, b }) => change({ pair: [a, b] }),
    });
    this.#lookAhead();
    return this.#picture.element;
  }

  #lookAhead() {
    const [ahead, picture] = [GENERATIONS[byId("ahead").value], this.#picture];
    byId("ahead").setAttribute("aria-valuetext", count(ahead, "generation"));
    if (!picture) return;
    const render = async (signal) => {
      const { edges, associations, fading } = await call("neighbourhood", { ...this.#question, ahead }, signal);
      const [{ faded, of }, all] = [picture.age(edges), `the memory's ${count(associations, "association")}`];
      if (!ahead) return `Showing ${of} of ${all}`;
      return `In ${count(ahead, "generation")}, ${number(fading)} of ${all} fade, and ${faded} of the ${of} drawn`;
    };
    this.#outlook.load(render, { quietly: true });
  }

  #showSources(scope, { concept: picked, pair }) {
    const [concept, other] = pair.length ? pair : [picked];
    byId("sources-card").hidden = concept === null;
    if (concept === null) return this.#sources.show();
    const words = [concept, other].filter(Boolean).map(spoken);
    fill(
      byId("sources-title"),
      other ? [named(words[0]), " and ", named(words[1])] : ["Messages about ", named(words[0])],
    );
    this.#actions.show(!other && forgetConcept(scope, concept));
    this.#sources.follow([scope, concept, other], async (page, signal) => {
      const { messages, total } = await call("sources", { ...scope, concept, other, ...page }, signal);
      const none = empty("No messages", "None has it as a concept, or retention has removed their text.");
      return { content: total ? rows(messages.map((one) => messageRow(scope, one, words.join(" ")))) : none, total };
    });
  }
}

const chip = (name, isPressed) =>
  html("button", { "aria-pressed": String(isPressed), "data-key": name, onclick: () => centreOn(name) }, spoken(name));

function nothingAround(concept) {
  if (concept === null) return empty("No associations yet", "They form when one event mentions two concepts.");
  const advice = "It has not come up with another concept, or its associations have faded.";
  return empty(["Nothing is associated with ", named(spoken(concept))], advice);
}
