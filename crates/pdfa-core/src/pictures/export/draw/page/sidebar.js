
// Choosing a place, a row or a name, and the lists that offer them.

const LEGIBLE = 0.7;
const MOST_FOUND = 100;
/** `via` is the arrows by which a link led to the place, and `found` is what the search marks. */
const chosen = { place: undefined, via: [], row: undefined, found: undefined };

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Lights the chosen row, or else the chosen place's arrows, or else what the search found. */
function highlight() {
  const { place, via, row, found } = chosen;
  const marked = place === undefined ? [] : [place];
  if (row) return light({ marked: row.arrows ? marked : row.places, ...row });
  if (place === undefined) return light(found ?? {});
  const drawn = [...view.querySelectorAll(".edge:not(.added)")].map((edge) => Number(edge.dataset.arrow));
  return light({ arrows: [...via, ...drawn.filter((arrow) => ends(arrow).includes(place))], marked });
}

function chooseRow(row, button) {
  chosen.row = row;
  for (const other of document.querySelectorAll(".row.chosen")) other.classList.remove("chosen");
  if (row) button.classList.add("chosen");
  const lit = highlight();
  if (row) reveal(lit, LEGIBLE);
}

function choosePlace(place, via = []) {
  Object.assign(chosen, { place, via });
  chooseRow(undefined);
  byId("card").hidden = place === undefined;
  if (place === undefined) return;
  const { title, note, sections } = data.cards[place];
  byId("card-title").textContent = title;
  byId("card-note").textContent = note;
  byId("card-sections").replaceChildren(...sections.flatMap(sectionNode));
  byId("card").scrollIntoView();
}

/** Chooses a place that may be out of view, and moves the focus to its card. */
function goTo(place, via) {
  choosePlace(place, via);
  reveal([placeNode(place)], LEGIBLE);
  byId("card-title").focus();
}

function closeCard() {
  const { place } = chosen;
  const hadFocus = byId("card").contains(document.activeElement);
  choosePlace(undefined);
  if (hadFocus) (placeNode(place) ?? canvas).focus();
}

function rowNode(row) {
  const parts = (row.names ?? []).map((name) => element("bdi", "name", name));
  const body = element("span", "", element("span", "names", ...parts, element("bdi", "text", row.text ?? "")));
  if (row.bar !== undefined) body.appendChild(element("span", "bar")).style.width = `${100 * row.bar}%`;
  body.append(element("span", "note", row.note ?? ""));
  const node = element(row.arrows || row.places ? "button" : "div", "row", element("span", "figure", row.figure), body);
  if (row.link !== undefined) {
    node.classList.add("link");
    node.onclick = () => goTo(row.link, row.arrows);
  } else if (row.arrows || row.places) {
    node.onclick = () => chooseRow(chosen.row === row ? undefined : row, node);
  }
  return node;
}

function chartNode(rows) {
  const tallest = Math.max(...rows.map((row) => row.bar));
  const everyTick = [1, 2, 5, 10].find((step) => rows.length <= 12 * step);
  return element("div", "columns", ...rows.map(({ figure, text, bar }, index) => {
    const node = element("div", "", element("span", "column"), element("span", "tick", index % everyTick ? "" : figure));
    node.firstChild.style.height = `${(100 * bar) / tallest}%`;
    node.title = text;
    return node;
  }));
}

/** A section, or nothing if it has no rows. */
function sectionNode({ kind, title, note, open, rows }) {
  if (!rows.length) return [];
  const shown = rows.length > open + 1 ? open : rows.length;
  const nodes = kind === "chart" ? [chartNode(rows)] : rows.slice(0, shown).map(rowNode);
  if (shown < rows.length) {
    const more = element("button", "more", `Show ${rows.length - shown} more`);
    more.onclick = () => {
      const rest = rows.slice(shown).map(rowNode);
      more.replaceWith(...rest);
      rest[0].tabIndex = 0;
      rest[0].focus();
    };
    nodes.push(more);
  }
  return [element("section", kind, element("h2", "", title), ...nodes, element("p", "note", note))];
}

function search() {
  const plain = (text) => text.replaceAll("␣", " ").trim().toLowerCase();
  const query = plain(byId("search").value);
  const matches = query ? data.index.filter(([name]) => plain(name).includes(query)) : [];
  matches.sort((a, b) => (plain(b[0]) === query) - (plain(a[0]) === query));
  const rows = matches.flatMap(([name, spots]) => spots.map(([place, arrow, figure]) => {
    const lit = arrow === null ? { marked: [place] } : { arrows: [arrow], tags: [[arrow, name]] };
    return { figure, text: name, note: data.cards[place].context, places: [place], ...lit };
  }));
  const all = (key) => rows.flatMap((row) => row[key] ?? []);
  chosen.found = { arrows: [...new Set(all("arrows"))], marked: [...new Set(all("marked"))], tags: all("tags") };
  choosePlace(undefined);
  reveal(highlight());
  const title = `Found in ${rows.length} ${rows.length === 1 ? "place" : "places"}`;
  const note = rows.length > MOST_FOUND ? `The first ${MOST_FOUND} are listed.` : "";
  const section = sectionNode({ kind: "found", title, note, open: 8, rows: rows.slice(0, MOST_FOUND) });
  if (query && !rows.length) section.push(element("section", "found", "Nothing has that name."));
  byId("found").replaceChildren(...section);
  document.querySelector("aside").scrollTop = 0;
}

function showLevel() {
  drawLevel();
  highlight();
  fit();
}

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
byId("search").placeholder = byId("search").ariaLabel = `Find ${data.sought}`;
byId("waiting").onchange = (event) => view.classList.toggle("waiting", event.target.checked);
byId("waiting-label").hidden = !data.hasTimes;

byId("title").textContent = document.title;
byId("hint").textContent = data.hint;
for (const [name, value] of data.facts) {
  byId("facts").append(element("div", "", element("dt", "", name), element("dd", "", value)));
}
byId("sections").append(...data.sections.flatMap(sectionNode));
slider.max = data.captions.length - 1;
slider.value = data.firstLevel;
slider.disabled = data.captions.length === 1;
slider.oninput = showLevel;
showLevel();
new ResizeObserver(fit).observe(byId("map"));
