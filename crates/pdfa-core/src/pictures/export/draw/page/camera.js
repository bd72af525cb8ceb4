"use strict";

// The user's text goes into the page only as text nodes.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const canvas = byId("canvas");
const view = byId("view");

// Panning and zooming.

/** `isMoved` says that it has left the view that the page opened with. */
const camera = { x: 0, y: 0, scale: 1, isMoved: false };
const MARGIN = 14;
const LARGEST_FIT = 1.25;
/** The least scale at which text is easy to read. */
const LEGIBLE = 0.7;
/** A drawing opens whole if it fits at this scale, and else at the second. */
const LEAST_WHOLE = 0.62;
const OPENING = 0.8;
const KEY_STEP = 80;

function move(x, y, scale = camera.scale) {
  Object.assign(camera, { x, y, scale, isMoved: true });
  view.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
}

function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const ratio = Math.min(Math.max(camera.scale * factor, 0.005), 5) / camera.scale;
  move(x - (x - camera.x) * ratio, y - (y - camera.y) * ratio, camera.scale * ratio);
}

/** The box around some elements, in the drawing's coordinates. */
function bounds(elements) {
  const toDrawing = view.getCTM().inverse();
  const box = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const element of elements) {
    const { x, y, width, height } = element.getBBox();
    const corner = new DOMPoint(x, y).matrixTransform(toDrawing.multiply(element.getCTM()));
    box.left = Math.min(box.left, corner.x);
    box.top = Math.min(box.top, corner.y);
    box.right = Math.max(box.right, corner.x + width);
    box.bottom = Math.max(box.bottom, corner.y + height);
  }
  return box;
}

/** Puts a box in the middle, as large as fits, up to a scale. */
function frame({ left, top, right, bottom }, largest) {
  const [across, down] = [canvas.clientWidth, canvas.clientHeight];
  const fitting = Math.min((across - 2 * MARGIN) / (right - left), (down - 2 * MARGIN) / (bottom - top));
  const scale = Math.max(Math.min(fitting, largest), 1e-4);
  move((across - (left + right) * scale) / 2, (down - (top + bottom) * scale) / 2, scale);
}

const fit = () => frame(bounds([view]), LARGEST_FIT);

/** Shows the whole drawing if it can then be read, and else its start. */
function openAt(start) {
  fit();
  if (camera.scale < LEAST_WHOLE) {
    const [all, first] = [view, start].map((element) => bounds([element]));
    // Along one axis, the start is in the middle, unless that leaves a side of the canvas empty.
    const offset = (size, low, high) => {
      const [least, most] = [size - MARGIN - all[high] * OPENING, MARGIN - all[low] * OPENING];
      const centred = (size - (first[low] + first[high]) * OPENING) / 2;
      return least > most ? (least + most) / 2 : Math.min(Math.max(centred, least), most);
    };
    move(offset(canvas.clientWidth, "left", "right"), offset(canvas.clientHeight, "top", "bottom"), OPENING);
  }
  camera.isMoved = false;
}

/** The middle of a place's shape on the canvas. */
function onCanvas(node) {
  const { x, y } = centre(bounds([node.querySelector(".body")]));
  return { x: camera.x + x * camera.scale, y: camera.y + y * camera.scale };
}

/** Brings elements into view, and to at least a scale if they fit at that. */
function reveal(elements, least = 0) {
  if (!elements.length) return;
  const box = bounds(elements);
  const { x, y, scale } = camera;
  const edge = MARGIN - 1;
  const across = x + box.left * scale >= edge && x + box.right * scale <= canvas.clientWidth - edge;
  const down = y + box.top * scale >= edge && y + box.bottom * scale <= canvas.clientHeight - edge;
  if (!across || !down || scale < least) frame(box, Math.max(scale, least));
}

// One pointer drags, and two pinch.
const pointers = new Map();
let travelled = 0;

/** The middle of the pointers on the canvas, and how far apart they are. */
function grip() {
  const [a, b = a] = pointers.values();
  const { x, y } = canvas.getBoundingClientRect();
  return { x: (a.x + b.x) / 2 - x, y: (a.y + b.y) / 2 - y, span: Math.hypot(a.x - b.x, a.y - b.y) };
}

canvas.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  if (!pointers.size) travelled = 0;
  pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
});
addEventListener("pointermove", (event) => {
  if (!pointers.has(event.pointerId)) return;
  const before = grip();
  pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
  const after = grip();
  travelled += Math.hypot(after.x - before.x, after.y - before.y);
  move(camera.x + after.x - before.x, camera.y + after.y - before.y);
  if (before.span && after.span) zoom(after.span / before.span, after.x, after.y);
});
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, (event) => pointers.delete(event.pointerId));
const wasDragged = () => travelled > 5;

canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { x, y } = canvas.getBoundingClientRect();
  // A pinch on a touchpad comes as a wheel with the control key, in smaller steps.
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
  zoom(Math.exp(-pixels / 500), event.clientX - x, event.clientY - y);
}, { passive: false });

const pan = (across, down) => () => move(camera.x - across * KEY_STEP, camera.y - down * KEY_STEP);
const KEYS = {
  ArrowLeft: pan(-1, 0), ArrowRight: pan(1, 0), ArrowUp: pan(0, -1), ArrowDown: pan(0, 1),
  "+": () => zoom(1.4), "=": () => zoom(1.4), "-": () => zoom(1 / 1.4), 0: fit,
};
addEventListener("keydown", (event) => {
  // The arrow keys scroll a list and move the slider, and the search takes every key.
  const takers = event.key.startsWith("Arrow") ? "input, aside, footer" : "#search";
  if (event.target.closest(takers) || event.ctrlKey || event.metaKey || event.altKey || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});
byId("zoom-in").onclick = KEYS["+"];
byId("zoom-out").onclick = KEYS["-"];
byId("fit").onclick = fit;
