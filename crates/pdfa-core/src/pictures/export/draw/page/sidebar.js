
// Choosing a place, a row or a name, and the lists that offer them.

/** A chosen place that the level leaves out is drawn with so many of its arrows each way. */
const ADDED_ARROWS = 4;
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
  const withArrows = (places) => ({ marked: places, arrows: arrowsOf(places, 1) });
  if (row) return light(row.arrows ? { marked, ...row } : withArrows(row.places));
  if (place === undefined) return light(found?.marked.length ? withArrows(found.marked) : (found ?? {}));
  return light({ arrows: [...via, ...arrowsOf(marked, ADDED_ARROWS)], marked });
}

function chooseRow(row, button) {
  chosen.row = row;
  for (const other of document.querySelectorAll(".row.chosen")) other.classList.remove("chosen");
  if (row) button.classList.add("chosen");
  const lit = highlight();
  if (!row) return;
  reveal(lit, LEGIBLE);
  // Where a whole case is too large to read, its odd step matters most.
  if (row.oddPlaces && camera.scale < LEAST_WHOLE) frame(bounds([placeNode(row.oddPlaces[0])]), OPENING);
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
  reveal([placeNode(place), ...(isDrawn(place) ? [] : view.querySelectorAll(".added"))], LEGIBLE);
  byId("card-title").focus();
}

function closeCard() {
  const { place } = chosen;
  const hadFocus = byId("card").contains(document.activeElement);
  choosePlace(undefined);
  if (hadFocus) (placeNode(place) ?? canvas).focus();
}

function rowNode(row) {
  const parts = (row.names ?? []).map((name, at) => element("bdi", row.remarks?.includes(at) ? "remark" : "name", name));
  row.oddNames?.forEach((at) => parts[at].classList.add("odd"));
  const body = element("span", "", element("span", "names", ...parts, element("bdi", "text", row.text ?? "")));
  if (row.bar !== undefined) body.appendChild(element("span", "bar")).style.width = `${100 * row.bar}%`;
  body.append(element("span", "note", row.note ?? ""));
  const node = element(row.arrows || row.places ? "button" : "div", "row", element("span", "figure", row.figure), body);
  if (row.kind) node.classList.add(row.kind);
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
