// The inspector. The address's fragment holds the view, agent and user, so links and Back work.

import { access, hasKey, setKey } from "./api.js";
import { askForKey } from "./dialogs.js";
import { byId, fill, stepped } from "./dom.js";
import { erasures } from "./forgetting.js";
import { NotesView } from "./notes.js";
import { RecallView } from "./recall.js";
import { Region } from "./region.js";
import { ScopeBar } from "./scope.js";
import { ServiceView } from "./service.js";
import { offerThemes } from "./theme.js";

const WELCOME_MILLISECONDS = 2000;

const views = { recall: new RecallView(), notes: new NotesView(), service: new ServiceView() };
const tabs = [...document.querySelectorAll("[role=tab]")];
const scopeBar = new ScopeBar(go);
const banner = new Region(byId("banner"));
let welcomeTimer;
let isAskingForKey = false;

function place() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const view = Object.hasOwn(views, fields.get("view")) ? fields.get("view") : "recall";
  return { view, agent: fields.get("agent") || null, user: fields.get("user") || null };
}

const address = (changes) =>
  `#${new URLSearchParams(Object.entries({ ...place(), ...changes }).filter(([, value]) => value !== null))}`;

function go(changes) {
  history.pushState(null, "", address(changes));
  render();
}

/** Everything is cleared first, so one memory's text is never seen under another's name. */
function render() {
  const { view } = place();
  clearTimeout(welcomeTimer);
  for (const tab of tabs) {
    views[tab.dataset.view].close();
    byId(`view-${tab.dataset.view}`).hidden = true;
    tab.setAttribute("aria-selected", tab.dataset.view === view);
    tab.tabIndex = tab.dataset.view === view ? 0 : -1;
  }
  byId("change-key").hidden &&= !hasKey();
  byId("welcome").hidden = true;
  banner.show();
  if (views[view].needsMemory) return openMemory(view);
  byId("scope").hidden = true;
  open(view);
}

function open(view, scope) {
  byId(`view-${view}`).hidden = false;
  views[view].open(scope);
}

function openMemory(view) {
  banner.load(async (signal) => {
    const { scope, warning } = await scopeBar.load(place(), signal);
    byId("welcome").hidden = scope !== null;
    if (scope === null) {
      byId("scope").hidden = true;
      if (!byId("welcome-code").textContent) fill(byId("welcome-code"), welcomeCode());
      welcomeTimer = setTimeout(() => openMemory(view), WELCOME_MILLISECONDS);
    } else {
      history.replaceState(null, "", address(scope));
      open(view, scope);
    }
    return [warning];
  });
}

async function changeKey(advice) {
  if (isAskingForKey) return;
  byId("change-key").hidden = false;
  isAskingForKey = true;
  const key = await askForKey(advice);
  // After Cancel, only the button asks again: the Service view's refresh would do so every few seconds.
  access.removeEventListener("locked", onLocked);
  isAskingForKey = false;
  if (key === null) return;
  setKey(key);
  access.addEventListener("locked", onLocked);
  byId("scope").hidden = true;
  render();
}

function onLocked() {
  changeKey(hasKey() ? "The store did not accept that key." : "This store needs a key with read access.");
}

function focusSearch(event) {
  const search = document.querySelector("[role=tabpanel]:not([hidden]) [type=search]");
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
  tab.addEventListener("click", () => go({ view: tab.dataset.view }));
  tab.addEventListener("keydown", (event) => {
    const next = stepped(tabs, tab, event);
    next?.focus();
    next?.click();
  });
}
byId("change-key").addEventListener("click", () => changeKey("Leave it empty to remove the present key."));
access.addEventListener("locked", onLocked);
erasures.addEventListener("forgotten", () => {
  render();
  // The button that had the focus is gone with what it erased.
  byId(`tab-${place().view}`).focus();
});
addEventListener("hashchange", render);
addEventListener("keydown", focusSearch);
offerThemes(byId("theme"));
render();
