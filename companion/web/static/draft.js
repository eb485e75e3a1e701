// Changes to a draft board. Each returns a new draft.

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const withSpaces = (draft, spaces) => ({ ...draft, spaces });
const length = (spaces) => spaces.slice(1).reduce((sum, space, i) => sum + distance(space, spaces[i]), 0);

const MOST_POINTS = 200;

export const KINDS = ["circle", "flower", "heart", "butterfly"];
export const byHand = (draft) => ({ ...draft, route_unsure: false, route_by_hand: true, other_way: [] });
export const dismiss = (draft, points) => ({ ...draft, dismissed: [...draft.dismissed, ...points].slice(-MOST_POINTS) });
export const isGoal = (space) => space.kinds.length === 2;
export const change = (draft, index, fields) => withSpaces(draft, draft.spaces.with(index, { ...draft.spaces[index], ...fields }));
export const changeAll = (draft, test, fields) => withSpaces(draft, draft.spaces.map((space) => (test(space) ? { ...space, ...fields } : space)));
export const remove = (draft, index) => dismiss(withSpaces(draft, draft.spaces.toSpliced(index, 1)), [[draft.spaces[index].x, draft.spaces[index].y]]);
export const startUpperTier = (draft, index) => withSpaces({ ...draft, route_by_hand: true }, draft.spaces.map((space, i) => ({ ...space, tier: i < index ? "lower" : "upper" })));

export function radius(draft) {
  const radii = draft.spaces.map((space) => space.r).sort((a, b) => a - b);
  return radii[radii.length >> 1] ?? Math.max(...draft.size) / 40;
}

/** The index of the space at this point, or -1. */
export function spaceAt(draft, point, reach = 1.5) {
  const gaps = draft.spaces.map((space) => distance(space, point));
  const least = Math.min(...gaps);
  return least < reach * radius(draft) ? gaps.indexOf(least) : -1;
}

export function setKind(draft, index, slot, kind) {
  const [first, second] = draft.spaces[index].kinds;
  const kinds = slot === 0 ? [kind, second] : [first, second === kind ? undefined : kind];
  return change(draft, index, { kinds: [...new Set(kinds.filter(Boolean))], unsure: false });
}

/** Two drawings trade names, in the goals and on the cards too. */
export function swapKinds(draft, one, other) {
  const renamed = (kind) => ({ [one]: other, [other]: one })[kind] ?? kind;
  const spaces = draft.spaces.map((space) => ({ ...space, kinds: space.kinds.map(renamed) }));
  const deck = draft.deck.map((corner) => ({ ...corner, kind: renamed(corner.kind) }));
  return { ...draft, spaces, deck, saved_deck: draft.saved_deck?.map((face) => face.map(renamed)) ?? null };
}

/** The kind joins the goal, in place of the one that was chosen longest ago. */
export function pair(draft, index, kind) {
  const { kinds } = draft.spaces[index];
  return change(draft, index, { kinds: [kinds.findLast((other) => other !== kind), kind].filter(Boolean), unsure: false });
}

/** A space that moves along the track keeps its tier, unless both its new neighbours have the other. */
export function renumber(draft, from, to) {
  const rest = draft.spaces.toSpliced(from, 1);
  const tiers = new Set([rest[to - 1], rest[to]].filter(Boolean).map((space) => space.tier));
  return withSpaces({ ...draft, route_by_hand: true }, rest.toSpliced(to, 0, { ...draft.spaces[from], ...(tiers.size === 1 && { tier: [...tiers][0] }) }));
}

/** Where it makes the least detour, on the tier of its nearer neighbour. Returns the draft and its index. */
export function add(draft, point, kind, { atEnd = false } = {}) {
  const { spaces } = draft;
  const lengths = [...spaces, null].map((_, i) => length(spaces.toSpliced(i, 0, point)));
  const index = atEnd ? spaces.length : lengths.lastIndexOf(Math.min(...lengths));
  const [neighbour] = [spaces[index - 1], spaces[index]].filter(Boolean).sort((a, b) => distance(a, point) - distance(b, point));
  const space = { ...point, r: radius(draft), tier: neighbour?.tier ?? "lower", kinds: [kind] };
  return [withSpaces(draft, spaces.toSpliced(index, 0, space)), index];
}

/** The spaces that a stroke has touched follow each other, from where the earliest of them was. */
export function redraw(draft, touched) {
  const stretch = touched.map((index) => draft.spaces[index]);
  const rest = draft.spaces.filter((space) => !stretch.includes(space));
  const at = Math.min(...touched);
  const [drawn, reversed] = [stretch, stretch.toReversed()].map((order) => rest.toSpliced(at, 0, ...order));
  // A stroke may be drawn against the track's direction, unless it says where the track begins.
  const backwards = at > 0 && length(reversed) < length(drawn) - radius(draft);
  return byHand(withSpaces(draft, backwards ? reversed : drawn));
}

/** The spaces in the order of the rival route. Those that were added since go between their neighbours. */
export function takeOtherWay(draft) {
  const order = new Set(draft.other_way.map(([x, y]) => draft.spaces[spaceAt(draft, { x, y })]).filter(Boolean));
  const insert = (sofar, space) => change(...add(sofar, space, space.kinds[0]), space);
  const other = draft.spaces.filter((space) => !order.has(space)).reduce(insert, withSpaces(draft, [...order]));
  return byHand(startUpperTier(other, draft.spaces.filter((space) => space.tier === "lower").length));
}

/** The usual distance between two neighbouring corners of the uncut deck. */
export function deckPitch({ deck }) {
  const nearest = deck.map((corner) => Math.min(...deck.filter((other) => other !== corner).map((other) => distance(corner, other))));
  return nearest.sort((a, b) => a - b)[nearest.length >> 1];
}

/** The index of the deck's corner at this point of the photo, or -1. */
export function cornerAt(draft, point) {
  const gaps = draft.deck.map((corner) => distance(corner, point));
  return Math.min(...gaps) < deckPitch(draft) ? gaps.indexOf(Math.min(...gaps)) : -1;
}

export function nextKind(draft, index) {
  const corner = draft.deck[index];
  return { ...draft, deck: draft.deck.with(index, { ...corner, kind: KINDS[(KINDS.indexOf(corner.kind) + 1) % KINDS.length], unsure: false }) };
}
