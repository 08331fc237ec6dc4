// The Recall view: a query's episodes and context, beside the graph.

import { call } from "./api.js";
import { contextBlock } from "./context.js";
import { byId, empty, fill, html, named, notice, rows } from "./dom.js";
import { spoken } from "./format.js";
import { sharedWithKey } from "./grant.js";
import { Graph } from "./graph.js";
import { messageRow } from "./messages.js";
import { Pages } from "./pages.js";
import { change, link, place } from "./place.js";
import { reasons, totalGain } from "./reasons.js";
import { expireRegions, Region } from "./region.js";
import { revisionTimeline } from "./revisions.js";

const EPISODES = 40;
const NO_CONCEPT = { concept: null, strongest: null, pair: [] };

export class RecallView {
  #graph = new Graph();
  #episodes = new Pages(byId("episodes"), 8);
  #context = new Region(byId("context"));
  #shared = new Region(byId("shared"));
  #query;

  constructor() {
    byId("ask").addEventListener("submit", (event) => {
      event.preventDefault();
      expireRegions();
      change({ q: byId("query").value.trim() || null, ...NO_CONCEPT });
    });
  }

  subject = ({ q, concept, pair }) => [pair.length ? pair.map(spoken).join(" and ") : concept && spoken(concept), q];

  show(here, memory) {
    const { scope } = memory;
    if (here.q !== this.#query) byId("query").value = (this.#query = here.q) ?? "";
    this.#shared.show(sharedPicker(here, memory));
    this.#graph.show(scope, here);
    this.#episodes.follow([scope, here.q, here.shared], async (page, signal) => {
      try {
        return await (here.q ? this.#recall(here, scope, page, signal) : this.#suggest(here, scope, signal));
      } catch (error) {
        if (!signal.aborted) this.#showNothingElse();
        throw error;
      }
    });
  }

  close() {
    this.#query = undefined;
    this.#episodes.show();
    this.#showNothingElse();
  }

  #showNothingElse() {
    fill(byId("episodes-about"));
    this.#context.show();
    this.#graph.clear();
    byId("beside").hidden = true;
  }

  async #recall(here, scope, { offset = 0, limit }, signal) {
    // An explained recall earns no points, so looking does not change what is kept.
    const question = { ...scope, query: here.q, shared: here.shared, explain: true };
    const [{ episodes, associations, degraded }, block] = await Promise.all([
      call("recall", { ...question, semantic_results: EPISODES }, signal),
      call("context", question, signal),
    ]);
    // Recall ranks whatever there is. Only the block judges whether any of it bears on the query.
    const isGood = block.message_ids.length > 0;
    const linked = Object.entries(associations).sort((a, b) => total(b[1]) - total(a[1]));
    this.#beside(
      scope,
      isGood ? "Best first" : null,
      contextBlock(here, scope, block),
      linked.map(([name]) => name),
    );
    const list = episodeList(scope, here.q, isGood ? episodes.slice(offset, offset + limit) : episodes.slice(0, limit));
    const warning = degraded && notice(`This answer is incomplete: ${degraded}`);
    return {
      content: [warning, isGood ? list : noMatch(episodes.length > 0 && list)],
      total: isGood ? episodes.length : 0,
    };
  }

  async #suggest(here, scope, signal) {
    const { interests } = await call("interests", { ...scope, limit: 8 }, signal);
    this.#beside(scope, null, null, []);
    const chips = interests.map(({ concept }) =>
      link({ ...here, ...NO_CONCEPT, q: spoken(concept) }, {}, spoken(concept)),
    );
    const advice = "Type a query to see what comes back, why it ranks there, and the context that it makes.";
    return { content: empty("What would the agent recall?", advice, html("div", { class: "chips" }, chips)), total: 0 };
  }

  #beside(scope, about, block, concepts) {
    fill(byId("episodes-about"), about);
    byId("beside").hidden = false;
    byId("context-card").hidden = block === null;
    this.#context.show(block);
    this.#graph.offer(concepts);
    this.#graph.show(scope, place());
  }
}

const total = (links) => links.reduce((sum, [, strength]) => sum + strength, 0);

function episodeList(scope, query, episodes) {
  const scale = Math.max(...episodes.map(totalGain));
  return rows(
    episodes.map((one) => messageRow(scope, one, query, revisionTimeline(scope, one, episodes), reasons(one, scale))),
  );
}

function noMatch(nearest) {
  const advice = "No message is close enough for the agent to be given it. Try other words, or check the user.";
  const anyway = html("details", { class: "nearest" }, html("summary", {}, "Show the nearest anyway"), nearest);
  return [empty("No good match", advice), nearest && anyway];
}

/** The memories that are searched beside the user's own. Any other of the agent's can be one. */
function sharedPicker({ shared: chosen }, { scope, shared, users }) {
  const offered = [...new Set([...shared, ...sharedWithKey(), ...chosen])].filter((name) => name !== scope.user);
  const chip = (name) => {
    const isChosen = chosen.includes(name);
    const onclick = () => change({ shared: isChosen ? chosen.filter((one) => one !== name) : [...chosen, name] });
    return html("button", { "aria-pressed": String(isChosen), "data-key": name, onclick }, named(name));
  };
  const others = users.filter((name) => name !== scope.user && !offered.includes(name));
  const onchange = ({ target }) => change({ shared: [...chosen, target.value] });
  const options = [html("option", {}, "Another memory…"), others.map((value) => html("option", { value }, value))];
  const select = html("select", { "aria-label": "Also search another memory", "data-key": "", onchange }, options);
  return (
    offered.length + others.length > 0 && [
      html("span", {}, "Also search"),
      offered.map(chip),
      others.length > 0 && select,
    ]
  );
}
