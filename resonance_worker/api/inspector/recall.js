// The Recall view: a query's episodes and context, beside the graph.

import { call } from "./api.js";
import { byId, empty, fill, html, notice } from "./dom.js";
import { count, spoken } from "./format.js";
import { Graph } from "./graph.js";
import { messageList } from "./messages.js";
import { Region } from "./region.js";

const EPISODES = 8;

export class RecallView {
  needsMemory = true;
  #scope;
  #graph = new Graph();
  #episodes = new Region(byId("episodes"));
  #context = new Region(byId("context"));

  constructor() {
    byId("ask").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#ask();
    });
  }

  open(scope) {
    this.#scope = scope;
    this.#ask();
  }

  close() {
    this.#episodes.show();
    this.#context.show();
    this.#graph.clear();
  }

  #ask() {
    const query = byId("query").value.trim();
    byId("context-card").hidden = !query;
    fill(byId("episodes-about"));
    if (!query) return this.#suggest();
    // An explained recall earns no points, so looking does not change what is kept.
    const question = { ...this.#scope, query, explain: true };
    this.#episodes.load((signal) => this.#recall(this.#scope, question, signal));
    this.#context.load(async (signal) => contextBlock(await call("context", question, signal)));
  }

  async #recall(scope, question, signal) {
    const result = await call("recall", { ...question, semantic_results: EPISODES }, signal);
    fill(byId("episodes-about"), `${count(result.episodes.length, "message")}, best first`);
    const linked = Object.entries(result.associations).sort((a, b) => total(b[1]) - total(a[1]));
    this.#graph.open(scope, linked.map(([concept]) => concept));
    const nothing = empty("Nothing was recalled", "Try other words, or check the agent and the user.");
    return [
      result.degraded && notice(`This answer is incomplete: ${result.degraded}`),
      result.episodes.length ? messageList(scope, result.episodes) : nothing,
    ];
  }

  #suggest() {
    this.#graph.open(this.#scope);
    this.#episodes.load(async (signal) => {
      const { interests } = await call("interests", { ...this.#scope, limit: 8 }, signal);
      const chips = interests.map(({ concept }) => this.#suggestion(spoken(concept)));
      const advice = "Type a query to see what comes back, why it ranks there, and the context that it makes.";
      return empty("What would the agent recall?", advice, html("div", { class: "chips" }, chips));
    });
  }

  #suggestion(query) {
    const onclick = () => {
      byId("query").value = query;
      byId("query").focus();
      this.#ask();
    };
    return html("button", { onclick }, query);
  }
}

const total = (links) => links.reduce((sum, [, strength]) => sum + strength, 0);

function contextBlock({ context }) {
  if (context) return html("pre", { tabindex: 0, role: "group", "aria-labelledby": "context-title" }, context);
  return empty("The context is empty", "Nothing is relevant enough, so the agent would be given nothing.");
}
