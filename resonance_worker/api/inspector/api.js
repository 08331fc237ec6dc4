// Calls to the store. Addresses are relative, so a proxy may serve the page under any path.

const KEY = "resonance-key";
const READ_MILLISECONDS = 120_000;

export class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** Fires "locked" when the store wants a key that it has not been given, and "silent" when it cannot be reached. */
export const store = new EventTarget();

// Kept for this tab only, and never in an address or a cookie.
export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const setKey = (key) => (key ? sessionStorage.setItem(KEY, key) : sessionStorage.removeItem(KEY));

export const get = (path, query, signal) => request(`v1/${path}?${new URLSearchParams(query)}`, { signal });

/** A read passes its `signal`. A change passes none and has no deadline, since giving up would not stop it. */
export const call = (operation, body, signal) =>
  request(`v1/${operation}`, { method: "POST", body: JSON.stringify(body), signal });

async function request(address, options) {
  const response = await send(address, options);
  const body = await response.json().catch(() => null);
  options.signal?.throwIfAborted();
  if (response.ok && body) return body;
  if (response.status === 401) store.dispatchEvent(new Event("locked"));
  throw new ApiError(response.status, body?.detail ?? `The store answered HTTP ${response.status}.`);
}

async function send(address, { signal, ...options }) {
  const headers = { "Content-Type": "application/json" };
  if (hasKey()) headers.Authorization = `Bearer ${sessionStorage.getItem(KEY)}`;
  const bounded = signal && AbortSignal.any([signal, AbortSignal.timeout(READ_MILLISECONDS)]);
  try {
    return await fetch(address, { ...options, headers, signal: bounded });
  } catch {
    signal?.throwIfAborted();
    if (bounded?.aborted) throw new ApiError(0, "The store took too long to answer.");
    store.dispatchEvent(new Event("silent"));
    throw new ApiError(0, "The store does not answer. Is `resonance up` running?");
  }
}
