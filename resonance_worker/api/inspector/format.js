// Numbers, times and concepts as people read them.

import { html } from "./dom.js";

export const number = (value) => value.toLocaleString(undefined, { maximumFractionDigits: 1 });

export const plural = (amount, noun) => (amount === 1 ? noun : `${noun}s`);

export const count = (amount, noun) => `${number(amount)} ${plural(amount, noun)}`;

export const listed = (items) => new Intl.ListFormat("en-GB").format(items);

export const spoken = (concept) => concept.replaceAll("_", " ");

export function shortened(text, limit) {
  const characters = [...text.slice(0, 2 * limit + 2)];
  return characters.length > limit ? `${characters.slice(0, limit - 1).join("")}…` : text;
}

export function duration(seconds) {
  if (seconds < 90) return `${number(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${number(seconds / 3600)} h`;
}

/** A day with no time is the same day everywhere, so it is not moved into the reader's zone. */
export function moment(iso) {
  const style = iso.length === 10 ? { timeZone: "UTC" } : { timeStyle: "short" };
  const shown = new Date(iso).toLocaleString(undefined, { dateStyle: "medium", ...style });
  const exact = style.timeStyle && new Date(iso).toLocaleString(undefined, { dateStyle: "full", timeStyle: "long" });
  return html("time", { datetime: iso, title: exact }, shown);
}
