// Building elements. A string only ever becomes a text node or an attribute's value, never markup.

export const byId = (id) => document.getElementById(id);

export const html = (name, attributes, ...children) => build(document.createElement(name), attributes, children);

export const svg = (name, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

/** Replace an element's children. Lists are flattened, and null and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The content security policy forbids the style attribute, but not this.
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** A name inside a sentence, isolated so that right-to-left text cannot reorder what is around it. */
export const named = (name, className) => html("bdi", { class: className }, name);

export const remembered = (...text) => html("p", { class: "text", dir: "auto" }, text);

export const tag = (text, className = "") => named(text, `tag ${className}`);

export const rows = (items) => html("ol", { class: "rows" }, items);

/** A small button in a row. `key` tells it from its like in other rows, so that it keeps the focus on a reload. */
export const action = (label, key, onclick, className = "") =>
  html("button", { type: "button", class: `quiet ${className}`, "data-key": `${label} ${key}`, onclick }, label);

export const empty = (title, advice, ...more) =>
  html("div", { class: "empty" }, html("b", {}, title), html("p", {}, advice), more);

export const notice = (...text) => html("p", { class: "notice" }, text);

/** A sentence of the service's, whose `commands` are set as code. */
export const withCode = (sentence) =>
  sentence.split("`").map((part, place) => (place % 2 ? html("code", {}, part) : part));

/** The item that an arrow, Home or End key leads to, if `event` is one of those. */
export function stepped(items, current, event) {
  const at = items.indexOf(current);
  const places = { ArrowRight: at + 1, ArrowDown: at + 1, ArrowLeft: at - 1, ArrowUp: at - 1, Home: 0, End: -1 };
  if (!Object.hasOwn(places, event.key) || event.altKey || event.metaKey) return null;
  event.preventDefault();
  return items.at(places[event.key] % items.length);
}
