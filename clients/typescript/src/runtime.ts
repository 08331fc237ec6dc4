/** What Node has, and browsers and edge runtimes may lack. */

interface Process {
  env?: Record<string, string | undefined>;
  on?(event: "beforeExit", listener: () => void): unknown;
  off?(event: "beforeExit", listener: () => void): unknown;
}

const process = (globalThis as { process?: Process }).process;
const atExit = new Set<() => void>();

export function variable(name: string): string | undefined {
  return process?.env?.[name] || undefined;
}

/** A timer that does not keep the program running. If the program would end first, `ending` is called instead. */
export function backgroundTimer(fire: () => void, ms: number, ending: () => void): () => void {
  const cancel = () => {
    clearTimeout(timer);
    atExit.delete(end);
    if (!atExit.size) process?.off?.("beforeExit", beforeExit);
  };
  const end = () => {
    cancel();
    ending();
  };
  const timer = setTimeout(() => {
    cancel();
    fire();
  }, ms);
  (timer as { unref?(): void }).unref?.();
  if (!atExit.size) process?.on?.("beforeExit", beforeExit);
  atExit.add(end);
  return cancel;
}

function beforeExit(): void {
  for (const end of [...atExit]) end();
}
