// Asking for an API key, when the store wants one or the reader has another.

import { hasKey, setKey, store } from "./api.js";
import { ask, closeDialogs, field } from "./dialogs.js";
import { html } from "./dom.js";

/** `onchange(hadKey)` is called once a new key is in force. */
export function offerKeys(button, onchange) {
  let isAsking = false;
  // After Cancel, only the button asks again: the Service view's refresh would do so every few seconds.
  let isDeclined = false;
  const changeKey = async (advice) => {
    [isAsking, button.hidden] = [true, false];
    const [hadKey, key] = [hasKey(), await askForKey(advice)];
    [isAsking, isDeclined] = [false, key === null];
    if (isDeclined) return;
    setKey(key);
    onchange(hadKey);
  };
  button.hidden = !hasKey();
  button.addEventListener("click", () => changeKey("Leave it empty to remove the present key."));
  store.addEventListener("locked", () => {
    if (isAsking || isDeclined) return;
    closeDialogs();
    changeKey(hasKey() ? "The store did not accept that key." : "This store needs a key with read access.");
  });
}

/** Resolves to a key, to "" for none, or to null if it is cancelled. */
async function askForKey(advice) {
  // A header cannot carry anything but printable ASCII.
  const input = field("API key", { name: "key", type: "password", pattern: "[ -~]*", autofocus: true });
  const body = [html("p", {}, advice, " It is kept until this tab is closed."), input];
  return (await ask({ title: "Enter an API key", body, action: "Continue" }))?.key.trim() ?? null;
}
