// Associations as a drawing. It is one stop for Tab: arrow keys move within it, and Enter picks.

import { stepped, svg } from "./dom.js";
import { count, shortened, spoken } from "./format.js";
import { placeAround, placeFreely } from "./layout.js";

const HEIGHT = { around: 340, overview: 480 };
const LABEL = { characters: 22, height: 26, padding: 22, strength: 28 };

const keyOf = (edge) => JSON.stringify([edge.a, edge.b].sort());

export class Picture {
  #nodes = new Map();
  #links = new Map();
  #centre;
  #strongest;

  /** `pick` has `concept(name)` and `edge(edge)`. `centre` is a concept, or null. */
  constructor(edges, centre, width, pick) {
    this.#centre = centre;
    // Weights are relative, but a picture of only faint edges still looks faint.
    this.#strongest = Math.max(0.4, ...edges.map((edge) => edge.strength));
    for (const edge of edges) this.#link(edge);
    const [nodes, links] = [[...this.#nodes.values()], [...this.#links.values()]];
    const size = { width, height: centre === null ? HEIGHT.overview : HEIGHT.around };
    if (centre === null) placeFreely(nodes, links, size);
    else placeAround(this.#nodes.get(centre), links, size);
    this.element = svg(
      "svg",
      { viewBox: `0 0 ${width} ${size.height}`, role: "toolbar", "aria-label": "Concepts and their associations" },
      links.map((link) => (link.element = drawLink(link, () => pick.edge(link.edge)))),
      nodes.map((node) => (node.element = drawNode(node, node.name === centre, () => pick.concept(node.name)))),
    );
    this.#takeKeys(new Set(links.flatMap((link) => [link.from.element, link.element, link.to.element])));
    this.age(edges);
  }

  /** Show these edges' future strengths, moving nothing. Returns how many of how many will have faded. */
  age(edges) {
    for (const edge of edges) Object.assign(this.#links.get(keyOf(edge)) ?? {}, { edge });
    const lasting = [...this.#links.values()].filter((link) => !link.edge.fades);
    const kept = new Set(lasting.flatMap((link) => [link.from, link.to]));
    for (const { edge, element, to } of this.#links.values()) {
      if (this.#centre !== null) to.element.querySelector("tspan").textContent = edge.future_strength.toFixed(2);
      element.classList.toggle("fades", edge.fades);
      element.style.setProperty("--share", edge.future_strength / this.#strongest);
      element.querySelector("title").textContent = described(edge);
    }
    for (const node of this.#nodes.values()) node.element.classList.toggle("fades", !kept.has(node));
    return { faded: this.#links.size - lasting.length, of: this.#links.size };
  }

  /** Mark the line between these two concepts as picked, and no other. Returns its edge, if it is drawn. */
  press([a, b]) {
    const picked = this.#links.get(keyOf({ a, b }));
    for (const link of this.#links.values()) link.element.setAttribute("aria-pressed", link === picked);
    return picked?.edge;
  }

  #link(edge) {
    const [from, to] = [this.#node(edge.a), this.#node(edge.b)];
    this.#links.set(keyOf(edge), { edge, from, to, share: edge.strength / this.#strongest });
  }

  #node(name) {
    if (!this.#nodes.has(name)) {
      const label = shortened(spoken(name), LABEL.characters);
      const isNeighbour = this.#centre !== null && name !== this.#centre;
      const width = textWidth(label) + LABEL.padding + (isNeighbour ? LABEL.strength : 0);
      this.#nodes.set(name, { name, label, width, height: LABEL.height });
    }
    return this.#nodes.get(name);
  }

  #takeKeys([...stops]) {
    stops[0].tabIndex = 0;
    this.element.addEventListener("keydown", (event) => {
      if (event.key === "Enter" || event.key === " ") {
        event.preventDefault();
        event.target.dispatchEvent(new MouseEvent("click"));
      }
      const next = stepped(stops, event.target, event);
      if (!next) return;
      for (const stop of stops) stop.tabIndex = stop === next ? 0 : -1;
      next.focus();
    });
  }
}

function drawLink({ from, to }, onclick) {
  const ends = { x1: from.x, y1: from.y, x2: to.x, y2: to.y };
  const lines = ["reach", "weight"].map((name) => svg("line", { ...ends, class: name }));
  const attributes = { class: "edge", role: "button", tabindex: -1, "aria-pressed": "false", onclick };
  return svg("g", attributes, svg("title", {}), lines);
}

function drawNode({ name, label, x, y, width, height }, isCentre, onclick) {
  return svg(
    "g",
    { class: isCentre ? "node centre" : "node", role: "button", tabindex: -1, "data-key": name, onclick },
    svg("title", {}, spoken(name)),
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: height / 2 }),
    // The mark keeps the strength on the right of a label in a right-to-left script.
    svg("text", { x, y }, `${label}\u200e`, svg("tspan", { dx: 5 })),
  );
}

function described(edge) {
  const strength = edge.fades ? "faded" : edge.future_strength.toFixed(2);
  return `${spoken(edge.a)} and ${spoken(edge.b)}: ${strength}, from ${count(edge.activations, "event")}`;
}

function textWidth(text) {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d");
  canvas.font = `600 12.5px ${getComputedStyle(document.body).fontFamily}`;
  return canvas.measureText(text).width;
}
