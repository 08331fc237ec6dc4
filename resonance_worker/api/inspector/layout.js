// Where each concept goes in the picture. Nothing is random, so the same edges always look the same.
// A node is {width, height}, and is given x and y. A link is {from, to, share}, with a share from 0 to 1.

const MARGIN = 14;
const GAP = 7;
const ROUNDS = 300;

/** Neighbours around a centre, the stronger ones nearer. `links` come strongest first. */
export function placeAround(centre, links, size) {
  Object.assign(centre, { x: size.width / 2, y: size.height / 2, fixed: true });
  // Taking turns from both ends sets near beside far, which leaves room for the labels.
  const ring = links.map((_, place) => links.at(place % 2 ? -(place + 1) / 2 : place / 2));
  const nodes = ring.map((link, place) => {
    const node = link.from === centre ? link.to : link.from;
    const angle = (2 * Math.PI * place) / ring.length - 1.2;
    const reach = 1 - 0.25 * (link.share - links.at(-1).share);
    node.x = centre.x + Math.cos(angle) * reach * (size.width / 2 - 70);
    node.y = centre.y + Math.sin(angle) * reach * (size.height / 2 - 28);
    return node;
  });
  separate([centre, ...nodes], size);
}

/** Links pull and all nodes push, from a spiral, and the result is stretched to fill the picture. */
export function placeFreely(nodes, links, size) {
  nodes.forEach((node, place) => {
    node.degree = links.filter(({ from, to }) => node === from || node === to).length;
    node.x = Math.cos(place * 2.4) * Math.sqrt(place + 0.5);
    node.y = Math.sin(place * 2.4) * Math.sqrt(place + 0.5);
  });
  for (let round = 0; round < ROUNDS; round++) relax(nodes, links, 0.5 * (1 - round / ROUNDS));
  stretch(nodes, "x", size.width, 70);
  stretch(nodes, "y", size.height, 32);
  separate(nodes, size);
}

function relax(nodes, links, stride) {
  for (const node of nodes) Object.assign(node, { dx: -1.2 * node.x, dy: -1.4 * node.y });
  for (const [a, b] of pairs(nodes)) attract(a, b, (distance) => -1 / distance);
  // An event pairs all of its concepts, so links in a crowd pull less, or every event would be a knot.
  for (const { from, to } of links) {
    attract(from, to, (distance) => distance ** 2 / Math.min(from.degree, to.degree) ** 1.5);
  }
  for (const node of nodes) {
    const scale = Math.min(0.1, stride / (Math.hypot(node.dx, node.dy) || 1));
    node.x += node.dx * scale;
    node.y += node.dy * scale;
  }
}

function attract(a, b, force) {
  const distance = Math.max(0.01, Math.hypot(b.x - a.x, b.y - a.y));
  const pull = force(distance) / distance;
  a.dx += (b.x - a.x) * pull;
  a.dy += (b.y - a.y) * pull;
  b.dx -= (b.x - a.x) * pull;
  b.dy -= (b.y - a.y) * pull;
}

function stretch(nodes, axis, length, margin) {
  const values = nodes.map((node) => node[axis]);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const scale = Math.min((length - 2 * margin) / (high - low || 1), 160);
  for (const node of nodes) node[axis] = length / 2 + (node[axis] - (low + high) / 2) * scale;
}

/** Nudge labels off each other, and keep them inside the picture. */
function separate(nodes, size) {
  for (let round = 0, moved = true; round < ROUNDS && moved; round++) {
    moved = [...pairs(nodes)].filter(([a, b]) => part(a, b)).length > 0;
    for (const node of nodes) {
      node.x = within(node.x, node.width / 2 + MARGIN, size.width);
      node.y = within(node.y, node.height / 2 + MARGIN, size.height);
    }
  }
}

function part(a, b) {
  const x = (a.width + b.width) / 2 + GAP - Math.abs(a.x - b.x);
  const y = (a.height + b.height) / 2 + GAP - Math.abs(a.y - b.y);
  if (x <= 0 || y <= 0) return false;
  const [axis, overlap] = x < y ? ["x", x] : ["y", y];
  const shift = (overlap / 2 + 0.1) * (a[axis] < b[axis] ? 1 : -1);
  if (!a.fixed) a[axis] -= shift;
  if (!b.fixed) b[axis] += shift;
  return true;
}

const within = (value, margin, length) => Math.max(margin, Math.min(length - margin, value));

function* pairs(items) {
  for (let first = 0; first < items.length; first++) {
    for (let second = first + 1; second < items.length; second++) yield [items[first], items[second]];
  }
}
