// Noticing that the store has stopped answering. What it last said is hidden until it answers again.

import { store } from "./api.js";
import { byId } from "./dom.js";

const PROBE_MILLISECONDS = 1500;
const PATIENCE_MILLISECONDS = 4000;

export function watchForOutages(onrecovery) {
  const notice = byId("outage");
  const probe = async () => {
    if (!document.hidden) {
      const [wasSilent, isAnswering] = [!notice.hidden, await answers()];
      if (!isAnswering || wasSilent) notice.hidden = isAnswering;
      if (isAnswering && wasSilent) onrecovery();
    }
    setTimeout(probe, PROBE_MILLISECONDS);
  };
  store.addEventListener("silent", () => (notice.hidden = false));
  probe();
}

/** A paused store still accepts connections, so only a deadline tells. A proxy answers for a dead one with a 5xx. */
const answers = () =>
  fetch("healthz", { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) }).then(
    (response) => response.status < 500,
    () => false,
  );
