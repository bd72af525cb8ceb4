
// Ways round the boxes, for arrows that the layout has not placed.

/** A route turns this far from a box's corner, and passes no closer than the second. */
const CLEARANCE = 14;
const NEAREST = 6;

const centre = ({ left, top, right, bottom }) => ({ x: (left + right) / 2, y: (top + bottom) / 2 });
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const along = (a, b, share) => ({ x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share });
const grown = ({ left, top, right, bottom }, by) => ({ left: left - by, top: top - by, right: right + by, bottom: bottom + by });

/** The shares of the way from `a` to `b` at which it enters and leaves a box, if it does. */
function crossing(a, b, box) {
  let [enters, leaves] = [0, 1];
  for (const [from, to, low, high] of [[a.x, b.x, box.left, box.right], [a.y, b.y, box.top, box.bottom]]) {
    const [first, second] = [low, high].map((side) => (side - from) / (to - from || 1e-9));
    enters = Math.max(enters, Math.min(first, second));
    leaves = Math.min(leaves, Math.max(first, second));
  }
  return enters < leaves ? [enters, leaves] : undefined;
}

const blocks = (box, a, b) => crossing(a, b, grown(box, NEAREST));

/** The shortest way between two points that turns only at the corners of these boxes, by Dijkstra's method. */
function shortest(from, to, boxes) {
  const corners = boxes.map((box) => grown(box, CLEARANCE)).flatMap(({ left, top, right, bottom }) =>
    [left, right].flatMap((x) => [top, bottom].map((y) => ({ x, y }))));
  const open = new Set([to, ...corners].map((point) => ({ point, length: Infinity })));
  for (let at = { point: from, length: 0, path: [from] }; at?.path; open.delete(at)) {
    if (at.point === to) return at.path;
    for (const next of open) {
      const length = at.length + distance(at.point, next.point);
      if (length >= next.length || boxes.some((box) => blocks(box, at.point, next.point))) continue;
      Object.assign(next, { length, path: [...at.path, next.point] });
    }
    at = [...open].reduce((a, b) => (b.length < a.length ? b : a));
  }
  return [from, to];
}

/** The corners of a way from the border of one box to that of another, which passes under no `others`. */
function route(source, target, others) {
  // Both ends are moved to one side, so that an arrow and its reverse lie apart.
  const [a, b] = [source, target].map(centre);
  const [dx, dy] = [b.y - a.y, a.x - b.x].map((side) => (8 * side) / (distance(a, b) || 1));
  const [from, to] = [a, b].map(({ x, y }) => ({ x: x + dx, y: y + dy }));
  // Only the boxes that get in the way are looked at, which keeps a large map quick.
  const avoided = new Set();
  let points;
  for (let before = -1; avoided.size > before; ) {
    before = avoided.size;
    points = shortest(from, to, [...avoided]);
    const isHit = (box) => points.some((point, at) => at && blocks(box, points[at - 1], point));
    others.filter(isHit).forEach((box) => avoided.add(box));
  }
  const leaving = (box, inside, outside) => along(inside, outside, crossing(inside, outside, grown(box, 1))?.[1] ?? 0);
  return [leaving(source, from, points[1]), ...points.slice(1, -1), leaving(target, to, points.at(-2))];
}

/** The corners of a loop at the right of a box. */
function loop(box) {
  const { y } = centre(box);
  return [[1, -8], [26, -12], [26, 12], [1, 8]].map(([across, down]) => ({ x: box.right + across, y: y + down }));
}

/** An SVG path through some corners, with a turn at each. */
function rounded(points) {
  const turns = points.slice(1, -1).map((corner, at) => {
    const [before, after] = [points[at], points[at + 2]].map((other) =>
      along(corner, other, Math.min(0.5, CLEARANCE / distance(corner, other))));
    return `L${before.x} ${before.y}Q${corner.x} ${corner.y} ${after.x} ${after.y}`;
  });
  return `M${points[0].x} ${points[0].y}${turns.join("")}L${points.at(-1).x} ${points.at(-1).y}`;
}
