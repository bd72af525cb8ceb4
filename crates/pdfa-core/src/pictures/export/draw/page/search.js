
// Finding a name, or in a model of text, any part of a text.

const MOST_FOUND = 100;
/** Found places that the level leaves out are added to it, up to this many. */
const MOST_ADDED = 12;

const spaced = (text) => text.replaceAll("␣", " ").toLowerCase();
const plain = (text) => spaced(text).trim();

/** A row for each place of each name that has the query in it. */
function findNames(query) {
  const matches = data.index.filter(([name]) => plain(name).includes(query));
  matches.sort((a, b) => (plain(b[0]) === query) - (plain(a[0]) === query));
  return matches.flatMap(([name, spots]) => spots.map(([place, arrow, figure, note]) => {
    const lit = arrow === null ? { link: place } : { arrows: [arrow], tags: [[arrow, name]] };
    return { figure, text: name, note, places: [place], ...lit };
  }));
}

/** The first path of several words that spells the query. It may begin and end within a word. */
function findPath(query) {
  const steps = data.cards.map(({ sections }) => sections.find(({ kind }) => kind === "next").rows.filter((row) => row.arrows));
  const paths = steps.flat().flatMap((step) => {
    const word = spaced(step.text);
    const overlaps = Array.from(word, (_, at) => word.slice(at)).filter((end) => end !== query && query.startsWith(end));
    return overlaps.map((end) => ({ taken: [step], length: end.length }));
  });
  const seen = new Set();
  for (const { taken, length } of paths) {
    const place = taken.at(-1).link;
    if (seen.has(`${place} ${length}`)) continue;
    seen.add(`${place} ${length}`);
    for (const step of steps[place]) {
      const word = spaced(step.text);
      if (query.startsWith(word, length) && length + word.length < query.length) {
        paths.push({ taken: [...taken, step], length: length + word.length });
      } else if (word.startsWith(query.slice(length))) {
        const all = [...taken, step];
        const [arrows, tags] = [all.flatMap((row) => row.arrows), all.map((row) => [row.arrows[0], row.text])];
        return [{ figure: "", names: all.map((row) => row.text), note: data.cards[ends(arrows[0])[0]].title, arrows, tags }];
      }
    }
  }
  return [];
}

/** The listed texts that have the query in them, or else a path that spells it. */
function findTexts(query) {
  const listed = data.sections.flatMap(({ rows }) => rows).filter(({ names }) => names && plain(names[0]).includes(query));
  const isWhole = ({ names }) => plain(names[0]) === query;
  listed.sort((a, b) => isWhole(b) - isWhole(a));
  return listed.length ? listed : findPath(query);
}

function search() {
  const query = plain(byId("search").value);
  const names = query ? findNames(query) : [];
  const hasWord = names.some(({ text }) => plain(text) === query);
  const texts = query && data.spells && !hasWord ? findTexts(query) : [];
  const rows = [...texts, ...names];
  const all = (key) => rows.flatMap((row) => row[key] ?? []);
  const places = [...new Set(all("link"))];
  const marked = [...places.filter(isDrawn), ...places.filter((place) => !isDrawn(place)).slice(0, MOST_ADDED)];
  chosen.found = { arrows: [...new Set(all("arrows"))], marked, tags: all("tags") };
  choosePlace(undefined);
  const lit = highlight();
  reveal(marked.length ? marked.map(placeNode) : lit);
  const title = `Found in ${rows.length} ${rows.length === 1 ? "place" : "places"}`;
  const note = rows.length > MOST_FOUND ? `The first ${MOST_FOUND} are listed.` : "";
  const section = sectionNode({ kind: "found", title, note, open: 8, rows: rows.slice(0, MOST_FOUND) });
  if (query && !rows.length) section.push(element("section", "found", data.spells ? "Nothing that is drawn or listed has that text." : "Nothing has that name."));
  byId("found").replaceChildren(...section);
  document.querySelector("aside").scrollTop = 0;
}
