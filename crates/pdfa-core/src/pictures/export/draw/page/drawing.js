
// The drawing at each level of detail, and what is lit in it.

const slider = byId("detail");
const placeNode = (place) => view.querySelector(`[data-place="${place}"]`);
const arrowNodes = (arrow) => [...view.querySelectorAll(`[data-arrow="${arrow}"]`)];
const ends = (arrow) => data.arrows[arrow].slice(0, 2);

function svg(tag, attributes, ...children) {
  const made = document.createElementNS(canvas.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function makeFocusable(node) {
  node.setAttribute("tabindex", 0);
  node.setAttribute("role", "button");
  node.setAttribute("aria-label", data.cards[node.dataset.place].title);
}

function drawLevel() {
  const drawing = document.querySelectorAll("template.level")[slider.value].content.querySelector("g");
  view.replaceChildren(drawing.cloneNode(true));
  view.querySelectorAll(".state").forEach(makeFocusable);
  const [summary, ...legend] = data.captions[slider.value];
  byId("summary").textContent = summary;
  byId("legend").textContent = legend.join(" ");
}

/** Adds a place that this level leaves out, to the right of the drawing and level with a neighbour. */
function addPlace(place, neighbour, column) {
  const node = byId("places").content.querySelector(`[data-place="${place}"]`).cloneNode(true);
  node.classList.add("added");
  makeFocusable(node);
  view.firstChild.append(node);
  const { x, y, height } = node.getBBox();
  let top = neighbour ? bounds([neighbour]).bottom + 20 : 0;
  for (const [from, to] of column.taken.sort((a, b) => a[0] - b[0])) {
    if (top < to + 40 && from < top + height + 40) top = to + 40;
  }
  column.taken.push([top, top + height]);
  node.setAttribute("transform", `translate(${column.left - x} ${top - y})`);
}

/** Adds an arrow that this level leaves out, as a dashed arc. */
function addArrow(arrow) {
  const [a, b] = ends(arrow).map((place) => bounds([placeNode(place).querySelector(".body")]));
  const [from, to] = [a, b].map((box) => ({ x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 }));
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(dx, dy);
  const at = (t) => {
    if (!length) return { x: a.right + 28 * Math.sin(Math.PI * t), y: from.y - 12 * Math.cos(Math.PI * t) };
    const bulge = 4 * t * (1 - t) * (0.1 + 30 / length);
    return { x: from.x + t * dx + bulge * dy, y: from.y + t * dy - bulge * dx };
  };
  const isIn = ({ x, y }, box) => x > box.left - 2 && x < box.right + 2 && y > box.top - 2 && y < box.bottom + 2;
  const all = Array.from({ length: 121 }, (_, step) => at(step / 120));
  const outside = all.filter((point) => !isIn(point, a) && !isIn(point, b));
  const points = outside.length > 1 ? outside : all;
  const [before, tip] = points.slice(-2);
  const angle = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  const middle = points[points.length >> 1];
  view.querySelector(".state").before(svg("g", { class: "edge added", "data-arrow": arrow },
    svg("path", { class: "line", d: `M${points.map(({ x, y }) => `${x} ${y}`).join("L")}` }),
    svg("path", { class: "head", d: "M0 0l-11 5v-10z", transform: `translate(${tip.x} ${tip.y}) rotate(${angle})` }),
    svg("text", { ...middle, "text-anchor": length ? "middle" : "start" }, data.arrows[arrow][2])));
}

/**
 * Fades all but these arrows and places, adds those that are not drawn, and gives the lit elements.
 * `marked` places get an outline, and `tags` name what an arrow's label may not.
 */
function light({ arrows = [], places = [], marked = [], tags = [] }) {
  for (const node of view.querySelectorAll(".added, .tag")) node.remove();
  const litPlaces = new Set([...places, ...marked, ...arrows.flatMap(ends)]);
  const column = { left: bounds([view]).right + 50, taken: [] };
  for (const place of litPlaces) {
    if (placeNode(place)) continue;
    const touching = [...arrows.map(ends), ...data.arrows].filter(([from, to]) => from === place || to === place);
    addPlace(place, touching.flatMap(([from, to]) => [placeNode(from), placeNode(to)]).find(Boolean), column);
  }
  const missing = [...new Set(arrows)].filter((arrow) => !arrowNodes(arrow).length);
  missing.forEach(addArrow);
  for (const [arrow, name] of new Map(tags)) {
    const label = arrowNodes(arrow).at(-1);
    const lines = [...label.querySelectorAll("text")];
    if (lines.some((line) => line.textContent.includes(name))) continue;
    const { left, right, bottom } = bounds(lines);
    label.append(svg("text", { class: "tag", x: (left + right) / 2, y: bottom + 16 }, name));
  }
  const hasAdded = view.querySelector(".added");
  byId("notice").textContent = hasAdded ? "Steps that are too rare for this level of detail have been added." : "";

  const litArrows = new Set(arrows);
  for (const edge of view.querySelectorAll(".edge")) {
    const isLit = litArrows.has(Number(edge.dataset.arrow));
    edge.classList.toggle("lit", isLit);
    edge.classList.toggle("faded", litPlaces.size > 0 && !isLit);
  }
  for (const state of view.querySelectorAll(".state")) {
    const place = Number(state.dataset.place);
    state.classList.toggle("faded", litPlaces.size > 0 && !litPlaces.has(place));
    state.classList.toggle("marked", marked.includes(place));
  }
  return [...[...litPlaces].map(placeNode), ...view.querySelectorAll(".edge.lit")];
}
