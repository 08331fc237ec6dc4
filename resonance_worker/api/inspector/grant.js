// What the present API key may do. The store enforces it: this only keeps the page from offering more.

import { get } from "./api.js";

/** `agents` and `users` are null where the key reaches them all. */
export let grant = { access: [], agents: [], users: [], shared: [], shared_read_only: [] };

export async function loadGrant(signal) {
  grant = await get("key", {}, signal);
}

export const sharedWithKey = () => [...grant.shared, ...grant.shared_read_only];

export const mayWrite = () => grant.access.includes("write");

export const mayChange = ({ user }) => mayWrite() && (grant.users?.includes(user) ?? true);

export const reaches = ({ agent, user }) =>
  (grant.agents?.includes(agent) ?? true) && (grant.users?.concat(sharedWithKey()).includes(user) ?? true);
