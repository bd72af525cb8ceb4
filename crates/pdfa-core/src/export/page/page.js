"use strict";

// The model's text goes into the page only through textContent.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const canvas = byId("canvas");
const view = byId("view");
const slider = byId("detail");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Panning and zooming.

const camera = { x: 0, y: 0, scale: 1 };
const SCALES = { legible: 0.55, comfortable: 0.8, largest: 1.3 };

function move(x, y, scale = camera.scale) {
  Object.assign(camera, { x, y, scale });
  view.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
}

function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const ratio = Math.min(Math.max(camera.scale * factor, 0.02), 5) / camera.scale;
  move(x - (x - camera.x) * ratio, y - (y - camera.y) * ratio, camera.scale * ratio);
}

/** Shows the whole picture, or if that would take a scale below `least`, its start at a comfortable one. */
function fit(least) {
  const { width, height, startX } = data.levels[slider.value];
  const [across, down] = [canvas.clientWidth, canvas.clientHeight];
  const whole = Math.min(across / width, down / height, SCALES.largest);
  const scale = whole >= least ? whole : Math.max(least, Math.min(across / width, SCALES.comfortable));
  const spare = across - width * scale;
  const x = spare >= 0 ? spare / 2 : Math.min(0, Math.max(spare, across / 2 - startX * scale));
  move(x, Math.max(0, (down - height * scale) / 2), scale);
}

const stateNode = (id) => view.querySelector(`.state[data-state="${id}"]`);

function bringIntoView(id) {
  const [frame, box] = [canvas.getBoundingClientRect(), stateNode(id).getBoundingClientRect()];
  const across = box.left >= frame.left && box.right <= frame.right;
  if (across && box.top >= frame.top && box.bottom <= frame.bottom) return;
  move(camera.x + frame.x + frame.width / 2 - box.right, camera.y + frame.y + frame.height / 2 - box.y);
}

let drag = null;
canvas.addEventListener("pointerdown", (event) => {
  if (event.button === 0) drag = { x: event.clientX, y: event.clientY, from: { ...camera }, target: event.target };
});
addEventListener("pointermove", (event) => {
  if (!drag) return;
  const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
  drag.moved ||= Math.hypot(dx, dy) > 4;
  if (drag.moved) move(drag.from.x + dx, drag.from.y + dy);
});
addEventListener("pointerup", () => {
  if (drag && !drag.moved) chooseState(drag.target.closest(".state")?.dataset.state);
  drag = null;
});
addEventListener("pointercancel", () => (drag = null));
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const frame = canvas.getBoundingClientRect();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  zoom(Math.exp(-pixels / 500), event.clientX - frame.x, event.clientY - frame.y);
}, { passive: false });
byId("zoom-in").onclick = () => zoom(1.4);
byId("zoom-out").onclick = () => zoom(1 / 1.4);
byId("fit").onclick = () => fit(0);

// Choosing a state or a trace.

const chosen = { state: undefined, trace: undefined };

/** Fades all but the chosen trace's path, or else all but the chosen state's edges. */
function highlight() {
  const path = chosen.trace?.path.map(String);
  const steps = new Set(path?.slice(1).map((to, at) => `${path[at]} ${to}`));
  const active = path || stateNode(chosen.state);
  const lit = new Set(path ?? [chosen.state]);
  for (const edge of view.querySelectorAll(".edge")) {
    const { from, to } = edge.dataset;
    const isLit = path ? steps.has(`${from} ${to}`) : from === chosen.state || to === chosen.state;
    if (isLit) lit.add(from).add(to);
    edge.classList.toggle("faded", Boolean(active) && !isLit);
  }
  for (const state of view.querySelectorAll(".state")) {
    state.classList.toggle("faded", Boolean(active) && !lit.has(state.dataset.state));
    state.classList.toggle("chosen", state.dataset.state === chosen.state);
  }
}

function chooseTrace(trace, row) {
  chosen.trace = trace;
  document.querySelector(".trace.chosen")?.classList.remove("chosen");
  if (trace) row.classList.add("chosen");
  highlight();
}

function chooseState(id) {
  chosen.state = id;
  chooseTrace(undefined);
  byId("state").hidden = id === undefined;
  if (id === undefined) return;
  const { visits, next, typical } = data.states[id];
  byId("state-name").textContent = `State ${id}`;
  byId("state-visits").textContent = visits;
  byId("next").replaceChildren(...next.map(outcomeRow));
  byId("typical").replaceChildren(...typical.map(traceRow));
  document.querySelector("aside").scrollTop = 0;
}

/** Chooses a state, and adds detail until it is drawn. */
function goTo(id) {
  if (!stateNode(id)) showLevel(data.states[id].level);
  chooseState(String(id));
  bringIntoView(id);
}

function outcomeRow({ kind, name, probability, share, target }) {
  const bar = element("div", "bar");
  bar.style.width = `${100 * probability}%`;
  const isDrawn = target in data.states;
  const link = element(isDrawn ? "button" : "span", "target", target === null ? "" : `→ ${target}`);
  if (isDrawn) link.onclick = () => goTo(target);
  const parts = [element("bdi", "", name), element("div", "", bar), element("span", "share", share), link];
  return element("div", `outcome ${kind}`, ...parts);
}

function traceRow(trace) {
  const parts = trace.symbols.map((name) => element("bdi", "symbol", name));
  if (trace.here !== null) parts.splice(trace.here, 0, element("span", "here"));
  if (trace.cutBefore) parts.unshift("…");
  if (trace.cutAfter) parts.push("…");
  else if (!trace.symbols.length) parts.push("the empty trace");
  const row = element("button", "trace", element("span", "share", trace.share), element("span", "symbols", ...parts));
  row.title = `Probability ${trace.probability.toPrecision(4)}`;
  row.onclick = () => chooseTrace(chosen.trace === trace ? undefined : trace, row);
  return row;
}

byId("close").onclick = () => chooseState(undefined);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") chooseState(undefined);
  if (event.key === "Enter" && event.target.matches(".state")) goTo(event.target.dataset.state);
});

// The levels of detail, each laid out beforehand.

function showLevel(index) {
  slider.value = index;
  const drawing = document.querySelectorAll("template")[index].content.querySelector("g");
  view.replaceChildren(drawing.cloneNode(true));
  for (const state of view.querySelectorAll(".state")) state.setAttribute("tabindex", 0);
  const [summary, ...legend] = data.levels[index].caption;
  byId("summary").textContent = summary;
  byId("legend").textContent = legend.join(" ");
  highlight();
  fit(SCALES.legible);
}

function showLengths({ bars, note }) {
  const tallest = Math.max(...bars.map((bar) => bar.probability));
  const everyTick = [1, 2, 5, 10].find((step) => bars.length <= 12 * step);
  bars.forEach(({ from, title, probability }, index) => {
    const bar = element("span", "");
    bar.style.height = `${(100 * probability) / tallest}%`;
    byId("lengths").appendChild(element("div", "", bar)).title = title;
    byId("ticks").append(element("span", "", index % everyTick ? "" : String(from)));
  });
  if (!bars.length) byId("lengths").remove();
  byId("lengths-note").textContent = note;
}

byId("title").textContent = document.title;
for (const [name, value] of data.facts) {
  byId("facts").append(element("div", "", element("dt", "", name), element("dd", "", value)));
}
showLengths(data.lengths);
byId("likeliest").append(...data.likeliest.map(traceRow));
byId("likeliest-note").textContent = data.likeliestNote;
slider.max = data.levels.length - 1;
slider.disabled = data.levels.length === 1;
slider.oninput = () => showLevel(slider.value);
showLevel(data.firstLevel);
