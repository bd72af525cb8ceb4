
// Joining the controls to the drawing, and opening the page.

/** Draws the slider's level. The chosen place stays where it is, or else the one nearest the middle. */
function showLevel() {
  const middle = { x: canvas.clientWidth / 2, y: canvas.clientHeight / 2 };
  const before = [...view.querySelectorAll(".state")].map((node) => ({ place: Number(node.dataset.place), ...onCanvas(node) }));
  drawLevel();
  highlight();
  if (!camera.isMoved && chosen.place === undefined) return openAt(placeNode(0));
  const rank = (spot) => (spot.place === chosen.place ? -1 : distance(spot, middle));
  const [anchor] = before.filter(({ place }) => placeNode(place)).sort((a, b) => rank(a) - rank(b));
  const now = onCanvas(placeNode(anchor.place));
  move(camera.x + anchor.x - now.x, camera.y + anchor.y - now.y);
}

/** The view stays as it is, unless the chosen place would be out of it. */
function resize() {
  // A notebook may lay the page out before it shows it.
  if (!canvas.clientWidth || !canvas.clientHeight) return;
  if (chosen.place !== undefined) reveal([placeNode(chosen.place)]);
  else if (!camera.isMoved) openAt(placeNode(0));
}

const showWaiting = () => document.body.classList.toggle("waiting", byId("waiting").checked);

const placeAt = (event) => {
  const node = event.target.closest(".state");
  return node ? Number(node.dataset.place) : undefined;
};
canvas.addEventListener("click", (event) => wasDragged() || choosePlace(placeAt(event)));
// A listener for the focus on the SVG itself would make its groups stops for the Tab key.
byId("map").addEventListener("focusin", (event) => {
  if (event.target.matches(".state:focus-visible")) reveal([event.target], LEGIBLE);
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeCard();
  if (["Enter", " "].includes(event.key) && placeAt(event) !== undefined) {
    event.preventDefault();
    goTo(placeAt(event));
  }
});
byId("close").onclick = closeCard;
byId("search").oninput = search;
byId("search").onkeydown = (event) => {
  if (event.key === "Enter" && !event.isComposing) byId("found").querySelector(".row:not(.chosen):first-of-type")?.click();
};
byId("search").placeholder = byId("search").ariaLabel = `Find ${data.sought}`;
byId("waiting").onchange = showWaiting;
byId("waiting-label").hidden = !data.hasTimes;

byId("title").textContent = document.title;
byId("hint").textContent = data.hint;
for (const [name, value] of data.facts) {
  byId("facts").append(element("div", "", element("dt", "", name), element("dd", "", value)));
}
byId("key").append(...data.key.map(([kind, words]) => element("li", `key-${kind}`, words)));
byId("sections").append(...data.sections.flatMap(sectionNode));
slider.max = data.captions.length - 1;
slider.value = data.firstLevel;
slider.disabled = data.captions.length === 1;
slider.oninput = showLevel;
drawLevel();
resize();
new ResizeObserver(resize).observe(byId("map"));
// After Back, a browser may put old values into the controls, and tell nobody.
addEventListener("pageshow", () => setTimeout(() => {
  if (slider.value !== level) showLevel();
  if (byId("search").value && !chosen.found) search();
  showWaiting();
}));
