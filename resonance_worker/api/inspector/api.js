// Calls to the store. Addresses are relative, so a proxy may serve the page under any path.

const KEY = "resonance-key";

export class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** Fires "locked" when the store wants a key that it has not been given. */
export const access = new EventTarget();

// Kept for this tab only, and never in an address or a cookie.
export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const setKey = (key) => (key ? sessionStorage.setItem(KEY, key) : sessionStorage.removeItem(KEY));

export const get = (path, query, signal) => request(`v1/${path}?${new URLSearchParams(query)}`, { signal });

export const call = (operation, body, signal) =>
  request(`v1/${operation}`, { method: "POST", body: JSON.stringify(body), signal });

async function request(address, options) {
  const response = await send(address, options);
  const body = await response.json().catch(() => null);
  options.signal?.throwIfAborted();
  if (response.ok && body) return body;
  if (response.status === 401) access.dispatchEvent(new Event("locked"));
  throw new ApiError(response.status, body?.detail ?? `The store answered HTTP ${response.status}.`);
}

async function send(address, { signal, ...options }) {
  const headers = { "Content-Type": "application/json" };
  if (hasKey()) headers.Authorization = `Bearer ${sessionStorage.getItem(KEY)}`;
  const deadline = AbortSignal.timeout(120_000);
  try {
    return await fetch(address, { ...options, headers, signal: AbortSignal.any([deadline, signal ?? deadline]) });
  } catch {
    signal?.throwIfAborted();
    throw new ApiError(0, "The store does not answer. Is `resonance up` running?");
  }
}
