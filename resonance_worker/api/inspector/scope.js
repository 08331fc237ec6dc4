// Which memory is in view: the agent and user pickers, that memory's counts, and what is done to all of it.

import { call, get } from "./api.js";
import { ask, field } from "./dialogs.js";
import { byId, fill, html, named, notice } from "./dom.js";
import { forgetUser } from "./forgetting.js";
import { number, plural } from "./format.js";
import { grant, sharedWithKey } from "./grant.js";
import { mergeButton } from "./merging.js";
import { go, link, place } from "./place.js";
import { Region } from "./region.js";

const LISTED = 1000;

export class ScopeBar {
  #scope = null;
  #summary = new Region(byId("summary"));

  constructor() {
    const open = (scope) => go({ view: place().view, ...scope });
    byId("agent").addEventListener("change", ({ target }) => open({ agent: target.value }));
    byId("user").addEventListener("change", ({ target }) => open({ ...this.#scope, user: target.value }));
    byId("type-ids").addEventListener("click", async () => {
      const typed = await askForIds(this.#scope);
      if (typed) open(typed);
    });
  }

  clear() {
    byId("scope").hidden = true;
    this.#offer({ agent: null, user: null }, [], []);
  }

  /** Fill the pickers. Gives the memory's `scope`, outline and fellow `users`, or null when there is no agent. */
  async load(wanted, signal) {
    const { agents, next, unreachable_shards: down } = await listAgents(signal);
    const warning = down.length > 0 && notice(`The agents of shard ${down.join(", ")} are missing: it is down.`);
    const agent = wanted.agent ?? agents[0];
    if (agent === undefined) return { memory: null, warning };
    byId("scope").hidden = false;
    // Shown before the users are asked for, so that an agent that cannot be read can be left again.
    if (agent !== this.#scope?.agent) this.#offer({ agent, user: wanted.user }, agents, []);
    const users = await listUsers(agent, signal);
    const scope = { agent, user: wanted.user ?? users[0] ?? "default" };
    this.#offer(scope, agents, users);
    byId("type-ids").hidden = next === null && users.length < LISTED;
    const [outline, stats] = await Promise.all([call("browse/memory", scope, signal), call("stats", scope, signal)]);
    const actions = html("div", {}, mergeButton(scope, users, stats), forgetUser(scope));
    this.#summary.show(outline.known && [counts(stats, sharing(scope, outline.shared)), actions]);
    const isAgentKnown = next !== null || down.length > 0 || agents.includes(agent);
    return { memory: { scope, users, isAgentKnown, ...outline }, warning };
  }

  #offer(scope, agents, users) {
    if (scope.agent !== this.#scope?.agent || scope.user !== this.#scope?.user) this.#summary.show();
    this.#scope = scope;
    offer(byId("agent"), agents, scope.agent);
    offer(byId("user"), users, scope.user);
  }
}

/** A key that is limited to some users may list nothing, so it offers what it names. */
function listAgents(signal) {
  if (grant.users === null) return get("agents", { limit: LISTED }, signal);
  return { agents: grant.agents ?? ["default"], next: grant.agents ? null : "", unreachable_shards: [] };
}

async function listUsers(agent, signal) {
  if (grant.users !== null) return [...new Set([...grant.users, ...sharedWithKey()])];
  return (await call("users", { agent, limit: LISTED }, signal)).users.map(({ user }) => user);
}

function offer(select, names, chosen) {
  const all = chosen === null || names.includes(chosen) ? names : [chosen, ...names];
  fill(
    select,
    all.map((name) => html("option", { value: name, selected: name === chosen }, name)),
  );
}

function counts(stats, shared) {
  const item = (noun) => {
    const amount = stats[`${noun}s`];
    return html("li", {}, html("b", {}, number(amount)), ` ${plural(amount, noun)}`);
  };
  const generation = html("li", {}, "generation ", html("b", {}, number(stats.generation)));
  return html(
    "ul",
    { id: "stats", class: "stats" },
    ["event", "concept", "association", "note"].map(item),
    generation,
    shared,
  );
}

function sharing({ agent }, shared) {
  const links = shared.map((user, at) => [
    at > 0 && ", ",
    link({ view: "conversations", agent, user }, {}, named(user)),
  ]);
  return shared.length > 0 && html("li", {}, "shares with ", links);
}

function askForIds({ agent, user }) {
  const body = [
    html("p", {}, "The lists do not hold them all."),
    field("Agent", { name: "agent", value: agent, required: true }),
    field("User", { name: "user", value: user, required: true, autofocus: true }),
  ];
  return ask({ title: "Open a memory", body, action: "Open" });
}
