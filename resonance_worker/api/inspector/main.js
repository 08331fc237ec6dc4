// The inspector. It draws the view that the address names, and again after each move or change.

import { hasKey } from "./api.js";
import { ConversationsView, DocumentsView } from "./browsing.js";
import { changes } from "./changes.js";
import { closeDialogs } from "./dialogs.js";
import { byId, empty, fill, html, named, stepped } from "./dom.js";
import { shortened } from "./format.js";
import { grant, loadGrant, reaches } from "./grant.js";
import { offerKeys } from "./keys.js";
import { NotesView } from "./notes.js";
import { watchForOutages } from "./outage.js";
import { correct, followLinks, go, place, places } from "./place.js";
import { RecallView } from "./recall.js";
import { expireRegions, Region } from "./region.js";
import { ScopeBar } from "./scope.js";
import { ServiceView } from "./service.js";
import { offerThemes } from "./theme.js";

const WELCOME_MILLISECONDS = 2000;

/** Each has `show(place, memory)`, `close()`, and `subject(place)` for the title. */
const views = {
  recall: new RecallView(),
  conversations: new ConversationsView(),
  notes: new NotesView(),
  documents: new DocumentsView(),
  service: new ServiceView(),
};
const tabs = [...document.querySelectorAll("[role=tab]")];
const scopeBar = new ScopeBar();
const banner = new Region(byId("banner"));
let shown = null;
let memory = null;
let isNewKey = false;
let welcomeTimer;

const viewOf = ({ view }) => (Object.hasOwn(views, view) ? view : "recall");
const identity = (here) => JSON.stringify([viewOf(here), here.agent, here.user]);

function render() {
  if (identity(place()) !== shown) clear();
  if (memory) return open();
  reload();
}

/** So that one memory's text is never seen under another's name. */
function clear() {
  const view = viewOf(place());
  [shown, memory] = [identity(place()), null];
  for (const tab of tabs) {
    views[tab.dataset.view].close();
    byId(`view-${tab.dataset.view}`).hidden = true;
    tab.setAttribute("aria-selected", tab.dataset.view === view);
    tab.tabIndex = tab.dataset.view === view ? 0 : -1;
  }
  byId("welcome").hidden = true;
  banner.show();
  entitle();
}

function reload() {
  clearTimeout(welcomeTimer);
  banner.load(async (signal) => {
    await loadGrant(signal);
    byId("tab-service").hidden = grant.users !== null && place().view !== "service";
    if (isNewKey && !reaches(place())) correct({ agent: null, user: null });
    isNewKey = false;
    if (place().view !== "service") return openMemory(await scopeBar.load(place(), signal));
    scopeBar.clear();
    open();
    return [];
  });
}

function openMemory({ memory: loaded, warning }) {
  byId("welcome").hidden = loaded !== null;
  if (loaded === null) {
    scopeBar.clear();
    if (!byId("welcome-code").textContent) fill(byId("welcome-code"), welcomeCode());
    welcomeTimer = setTimeout(reload, WELCOME_MILLISECONDS);
    return [warning];
  }
  correct(loaded.scope);
  [shown, memory] = [identity(place()), loaded.known ? loaded : null];
  if (memory) open();
  else close();
  return [warning, !memory && noSuchMemory(loaded)];
}

function open() {
  const [here, view] = [place(), viewOf(place())];
  byId(`view-${view}`).hidden = false;
  views[view].show(here, memory);
  entitle();
}

function close() {
  views[viewOf(place())].close();
  byId(`view-${viewOf(place())}`).hidden = true;
}

function entitle() {
  const [here, view] = [place(), viewOf(place())];
  const parts = [...views[view].subject(here), byId(`tab-${view}`).textContent, view !== "service" && here.user];
  document.title = [...parts.filter(Boolean).map((part) => shortened(part, 60)), "Resonance"].join(" · ");
}

function noSuchMemory({ scope, isAgentKnown }) {
  const [noun, name] = isAgentKnown ? ["user", scope.user] : ["agent", scope.agent];
  const advice = [
    "Nothing is remembered under ",
    named(name, "who"),
    ". It is mistyped, forgotten or merged, or yet to speak.",
  ];
  return html("div", { class: "card" }, empty(`No such ${noun}`, advice));
}

/** Load again what is on show, keeping it there meanwhile. */
function refresh() {
  expireRegions();
  if (identity(place()) !== shown) clear();
  reload();
}

function useNewKey(hadKey) {
  isNewKey = hadKey;
  scopeBar.clear();
  clear();
  reload();
}

function focusSearch(event) {
  const search = [...document.querySelectorAll("[type=search]")].find((input) => input.checkVisibility());
  const isTyping = event.target.closest("input:not([type=range], [type=checkbox]), select, dialog");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || isTyping || !search) return;
  event.preventDefault();
  search.select();
  search.focus();
}

function welcomeCode() {
  const url = JSON.stringify(new URL(".", location.href).href.replace(/\/$/, ""));
  return `from producer import Producer

with Producer(agent="assistant", url=${url}${hasKey() ? ", api_key=KEY" : ""}) as memory:
    memory.remember_interaction("I love jazz", "Try Alice Coltrane.", user="ana")`;
}

for (const tab of tabs) {
  tab.addEventListener("click", () => go({ view: tab.dataset.view, agent: place().agent, user: place().user }));
  tab.addEventListener("keydown", (event) => {
    const next = stepped(
      tabs.filter((one) => !one.hidden),
      tab,
      event,
    );
    next?.focus();
    next?.click();
  });
}
places.addEventListener("moved", () => {
  closeDialogs();
  render();
});
changes.addEventListener("settled", refresh);
addEventListener("keydown", focusSearch);
fill(byId("zone"), Intl.DateTimeFormat().resolvedOptions().timeZone);
followLinks();
offerKeys(byId("change-key"), useNewKey);
offerThemes(byId("theme"));
watchForOutages(refresh);
render();
