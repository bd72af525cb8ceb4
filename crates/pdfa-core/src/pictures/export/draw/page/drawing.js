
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

/** The level that is drawn. */
let level;

const touching = (place) => [...data.arrows.keys()].filter((arrow) => ends(arrow).includes(place));
const isDrawn = (place) => Boolean(placeNode(place)?.matches(":not(.added)"));

/** The drawn arrows of some places. A place that this level leaves out gets its `most` main ones each way. */
function arrowsOf(places, most) {
  const drawn = [...view.querySelectorAll(".edge:not(.added)")].map((edge) => Number(edge.dataset.arrow));
  const main = (place) => [0, 1].flatMap((end) => {
    const own = touching(place).filter((arrow) => ends(arrow)[end] === place);
    return own.filter((arrow) => most > 1 || ends(arrow)[1 - end] !== place).slice(0, most);
  });
  const isOwn = (arrow) => ends(arrow).some((place) => places.includes(place));
  return [...drawn.filter(isOwn), ...places.filter((place) => !isDrawn(place)).flatMap(main)];
}

function drawLevel() {
  level = slider.value;
  const drawing = document.querySelectorAll("template.level")[slider.value].content.querySelector("g");
  view.replaceChildren(drawing.cloneNode(true));
  view.querySelectorAll(".state").forEach(makeFocusable);
  const [summary, ...legend] = data.captions[slider.value];
  byId("summary").textContent = summary;
  byId("legend").textContent = legend.join(" ");
}

/** Adds a place that this level leaves out, in the free space that is nearest to a neighbour. */
function addPlace(place, neighbour, taken) {
  const node = byId("places").content.querySelector(`[data-place="${place}"]`).cloneNode(true);
  node.classList.add("added");
  makeFocusable(node);
  view.firstChild.append(node);
  const { x, y, width, height } = node.getBBox();
  const near = neighbour ? centre(bounds([neighbour])) : { x: 0, y: 0 };
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  // It tries the points of a spiral, which leaves the drawing in the end.
  for (let step = 0; ; step++) {
    const [radius, angle] = [120 + 30 * Math.sqrt(step), 2.4 * step];
    const [left, top] = [near.x + 1.5 * radius * Math.cos(angle) - width / 2, near.y + radius * Math.sin(angle) - height / 2];
    const box = { left, top, right: left + width, bottom: top + height };
    const room = grown(box, 3 * CLEARANCE);
    if (taken.some((other) => overlap(room, other))) continue;
    taken.push(box);
    return node.setAttribute("transform", `translate(${left - x} ${top - y})`);
  }
}

/** Adds an arrow that this level leaves out, as a dashed line. `boxes` has each drawn place's. */
function addArrow(arrow, boxes) {
  const [source, target] = ends(arrow).map((place) => boxes.get(place));
  const others = [...boxes.values()].filter((box) => box !== source && box !== target);
  const points = source === target ? loop(source) : route(source, target, others);
  const [before, tip] = points.slice(-2);
  const angle = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  const pieces = points.slice(1).map((point, at) => [points[at], point]);
  const [longest] = pieces.sort((a, b) => distance(...b) - distance(...a));
  const label = source === target ? { x: source.right + 30, y: centre(source).y + 4, "text-anchor": "start" } : along(...longest, 0.4);
  view.firstChild.append(svg("g", { class: "edge added", "data-arrow": arrow },
    svg("path", { class: "line", d: rounded(points) }),
    svg("path", { class: "head", d: "M0 0l-11 5v-10z", transform: `translate(${tip.x} ${tip.y}) rotate(${angle})` }),
    svg("text", label, data.arrows[arrow][2])));
}

function addMissing(places, arrows) {
  const missing = places.filter((place) => !placeNode(place));
  const taken = missing.length ? [...view.querySelectorAll(".state, .edge > rect")].map((node) => bounds([node])) : [];
  for (const place of missing) {
    const own = [...arrows.filter((arrow) => ends(arrow).includes(place)), ...touching(place)];
    addPlace(place, own.flatMap(ends).map(placeNode).find(Boolean), taken);
  }
  const undrawn = [...new Set(arrows)].filter((arrow) => !arrowNodes(arrow).length);
  const states = undrawn.length ? [...view.querySelectorAll(".state")] : [];
  const boxes = new Map(states.map((node) => [Number(node.dataset.place), bounds([node.querySelector(".body")])]));
  for (const arrow of undrawn) addArrow(arrow, boxes);
}

/**
 * Fades all but these arrows and places, adds those that are not drawn, and gives the lit elements.
 * `marked` places get an outline, odd steps another colour, and `tags` name what an arrow's label may not.
 */
function light({ arrows = [], places = [], marked = [], tags = [], oddArrows = [], oddPlaces = [] }) {
  for (const node of view.querySelectorAll(".added, .tag")) node.remove();
  const litPlaces = new Set([...places, ...marked, ...arrows.flatMap(ends)]);
  addMissing([...litPlaces], arrows);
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
    edge.classList.toggle("odd", oddArrows.includes(Number(edge.dataset.arrow)));
    edge.classList.toggle("faded", litPlaces.size > 0 && !isLit);
  }
  for (const state of view.querySelectorAll(".state")) {
    const place = Number(state.dataset.place);
    state.classList.toggle("faded", litPlaces.size > 0 && !litPlaces.has(place));
    state.classList.toggle("marked", marked.includes(place));
    state.classList.toggle("odd", oddPlaces.includes(place));
  }
  return [...[...litPlaces].map(placeNode), ...view.querySelectorAll(".edge.lit")];
}
