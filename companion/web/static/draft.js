// Edits to a board in the making. Pure: each takes a draft and returns a new one.

export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const withSpaces = (draft, spaces) => ({ ...draft, spaces });
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

/** The usual distance between neighbours, or a guess while there are few. */
export function pitch({ spaces, size }) {
  const guess = Math.max(...size) / 12;
  if (spaces.length < 20) return guess;
  return Math.max(guess / 4, median(spaces.map((a) => Math.min(...spaces.filter((b) => b !== a).map((b) => distance(a, b))))));
}

export function change(draft, index, fields) {
  return withSpaces(draft, draft.spaces.map((space, i) => (i === index ? { ...space, unsure: false, ...fields } : space)));
}

export const remove = (draft, index) => withSpaces(draft, draft.spaces.filter((_, i) => i !== index));

export function insert(draft, index, space) {
  return withSpaces(draft, [...draft.spaces.slice(0, index), space, ...draft.spaces.slice(index)]);
}

export const renumber = (draft, from, to) => insert(remove(draft, from), to, draft.spaces[from]);

/** The place in the route at which `point` makes the shortest detour. */
export function cheapestIndex({ spaces }, point) {
  const detours = [...spaces, null].map((after, i) => {
    const before = spaces[i - 1];
    if (before && after) return distance(before, point) + distance(point, after) - distance(before, after);
    return before || after ? distance(before ?? after, point) : 0;
  });
  return detours.lastIndexOf(Math.min(...detours));
}

export function add(draft, index, { x, y }, kind) {
  const neighbour = draft.spaces[index - 1] ?? draft.spaces[index];
  const r = median(draft.spaces.map((space) => space.r)) ?? Math.round(0.3 * pitch(draft));
  return insert(draft, index, { x, y, r, tier: neighbour?.tier ?? "lower", kinds: [kind] });
}

/** Slot 0 is a space's kind. Slot 1 is a goal's second kind, and choosing it again takes it away. */
export function setKind(draft, index, slot, kind) {
  const [first, second] = draft.spaces[index].kinds;
  const kinds = slot === 0 ? [kind, second] : [first, second === kind ? null : kind];
  return change(draft, index, { kinds: [...new Set(kinds.filter(Boolean))] });
}

export function startUpperTier(draft, index) {
  return withSpaces(draft, draft.spaces.map((space, i) => ({ ...space, tier: i < index ? "lower" : "upper" })));
}

/** The spaces from index `done` on that a stroke from `a` to `b` touches, in the order in which it does. */
export function touched(draft, done, a, b) {
  const [dx, dy, reach] = [b.x - a.x, b.y - a.y, 0.4 * pitch(draft)];
  const along = (space) => Math.min(1, Math.max(0, ((space.x - a.x) * dx + (space.y - a.y) * dy) / (dx * dx + dy * dy || 1)));
  const near = (space) => distance(space, { x: a.x + along(space) * dx, y: a.y + along(space) * dy }) < reach;
  return draft.spaces.slice(done).filter(near).sort((p, q) => along(p) - along(q));
}
