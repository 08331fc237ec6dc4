import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";
import { Resonance, type ResonanceOptions } from "resonance-memory";

// biome-ignore lint/suspicious/noExplicitAny: the tests look into whatever was sent
export type Body = any;
/** A status and a body, a dropped connection, or silence. Nothing means the usual answer. */
export type Reply = [number, unknown] | "drop" | "hang" | undefined;

export const BLOCK = '<memory>\nuser: "My cat is called Biscuit."\n</memory>';
export const OUTAGE: Reply = [503, { error: "unavailable", detail: "Redis is away." }];

/** A client, and a local server that stands in for a store which fails as `reply` says. */
export async function standIn(
  t: TestContext,
  reply: (operation: string, body: Body) => Reply = () => undefined,
  options: ResonanceOptions = {},
) {
  const requests: { operation: string; body: Body; key?: string }[] = [];
  const stored: Body[] = [];
  const server = createServer(async (request, response) => {
    const operation = String(request.url).replace("/v1/", "");
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    requests.push({ operation, body, key: request.headers.authorization });
    const answer = reply(operation, body) ?? usual(operation, body, stored);
    if (answer === "drop") response.destroy();
    else if (answer !== "hang") response.writeHead(answer[0]).end(JSON.stringify(answer[1]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const warnings: string[] = [];
  const memory = new Resonance({ url, onWarning: (warning) => warnings.push(warning), ...options });
  t.after(async () => {
    await memory.close(0);
    server.close().closeAllConnections();
  });
  const bodies = (name: string) => requests.filter((one) => one.operation === name).map((one) => one.body);
  return { memory, url, requests, bodies, stored, warnings };
}

function usual(operation: string, body: Body, stored: Body[]): [number, unknown] {
  if (operation !== "events") return [200, { context: BLOCK, degraded: null }];
  stored.push(...body.events);
  return [202, { ids: body.events.map((event: Body) => event.id ?? "from-its-text") }];
}
