// Which memory is in view: the agent and user pickers, and that memory's counts.

import { call, get } from "./api.js";
import { ask, field } from "./dialogs.js";
import { byId, fill, html, notice } from "./dom.js";
import { forgetUser } from "./forgetting.js";
import { number, plural } from "./format.js";
import { Region } from "./region.js";

const LISTED = 1000;

export class ScopeBar {
  #scope = null;
  #stats = new Region(byId("stats"));

  /** `go({agent, user})` is called with the reader's choice. A null means the first there is. */
  constructor(go) {
    byId("agent").addEventListener("change", ({ target }) => go({ agent: target.value, user: null }));
    byId("user").addEventListener("change", ({ target }) => go({ ...this.#scope, user: target.value }));
    byId("forget-user").addEventListener("click", () => this.#scope.user && forgetUser(this.#scope));
    byId("type-ids").addEventListener("click", async () => go((await askForIds(this.#scope)) ?? this.#scope));
  }

  /** Fill the pickers. Gives the memory to show, or null when there is none, and any warning. */
  async load(wanted, signal) {
    const { agents, next, unreachable_shards: down } = await get("agents", { limit: LISTED }, signal);
    const warning = down.length > 0 && notice(`The agents of shard ${down.join(", ")} are missing: it is down.`);
    const agent = wanted.agent ?? agents[0];
    if (agent === undefined) return { scope: null, warning };
    byId("scope").hidden = false;
    // Shown before the users are asked for, so that an agent that cannot be read can be left again.
    if (agent !== this.#scope?.agent) this.#offer({ agent, user: wanted.user }, agents, []);
    const users = (await call("users", { agent, limit: LISTED }, signal)).users.map(({ user }) => user);
    this.#offer({ agent, user: wanted.user ?? users[0] ?? "default" }, agents, users);
    byId("type-ids").hidden = next === null && users.length < LISTED;
    this.#stats.load(async (signal) => counts(await call("stats", this.#scope, signal)));
    return { scope: this.#scope, warning };
  }

  #offer(scope, agents, users) {
    this.#scope = scope;
    this.#stats.show();
    offer(byId("agent"), agents, scope.agent);
    offer(byId("user"), users, scope.user);
  }
}

function offer(select, names, chosen) {
  const all = chosen === null || names.includes(chosen) ? names : [chosen, ...names];
  fill(select, all.map((name) => html("option", { value: name, selected: name === chosen }, name)));
}

function counts(stats) {
  const item = (noun) => {
    const amount = stats[`${noun}s`];
    return html("li", {}, html("b", {}, number(amount)), ` ${plural(amount, noun)}`);
  };
  const generation = html("li", {}, "generation ", html("b", {}, number(stats.generation)));
  return [["event", "concept", "association", "note"].map(item), generation];
}

function askForIds({ agent, user }) {
  const body = [
    html("p", {}, `The lists hold the first ${number(LISTED)} of each.`),
    field("Agent", { name: "agent", value: agent, required: true }),
    field("User", { name: "user", value: user, required: true, autofocus: true }),
  ];
  return ask({ title: "Open a memory", body, action: "Open" });
}
