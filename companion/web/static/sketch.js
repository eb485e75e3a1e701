// A draft board as SVG: the photo with its corners, or the upright board with what one step is about.
import { deckPitch, isGoal, radius } from "./draft.js";

const INK = "#46283c";
const COLOURS = { circle: "#0b7f90", flower: "#b96a00", heart: "#c2185b", butterfly: "#6a3fc0" };

function node(name, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) if (value !== false) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

const points = (list) => list.map((point) => point.join()).join(" ");
const label = (text, size, attributes = {}) =>
  node("text", { "font-size": size, "font-weight": 700, "text-anchor": "middle", fill: INK, stroke: "#fff", "stroke-width": size / 4, "paint-order": "stroke", ...attributes }, text);
const handle = (name, [x, y], text, grip, ...children) =>
  node("g", { "data-handle": name, class: grip && "grip", transform: `translate(${x} ${y})`, tabindex: 0, role: "button", "aria-label": text }, ...children);
const grip = (name, point, text, size, mark = "") =>
  handle(name, point, text, true, node("circle", { r: size, fill: "#ffffff88", stroke: "#b81f55", "stroke-width": size / 6 }), label(mark, size, { y: size / 3 }));

/** A round or square piece of the upright board. */
export const cutOut = ({ x, y }, reach) => node("svg", { viewBox: `${x - reach} ${y - reach} ${2 * reach} ${2 * reach}`, "aria-hidden": true }, node("use", { href: "#upright" }));

/** A small picture of the board with a way on it. */
export function showWay(svg, draft, way) {
  svg.setAttribute("viewBox", `0 0 ${draft.size.join(" ")}`);
  svg.replaceChildren(node("use", { href: "#upright", opacity: 0.5 }), node("polyline", { points: points(way), fill: "none", stroke: INK, "stroke-width": radius(draft) / 1.5, "stroke-linejoin": "round" }));
}

export const describe = (space, index, words) =>
  [`${index + 1}: ${space.kinds.map((kind) => words[kind]).join(" ")}`, space.tier === "upper" && words.upper, space.unsure && words.unsure].filter(Boolean).join(", ");

function corners(draft, words, unit) {
  const outline = node("polygon", { points: points(draft.corners), fill: "none", stroke: "#b81f55", "stroke-width": unit / 6 });
  return [outline, ...draft.corners.map((point, i) => grip(`corner ${i}`, point, `${words.corner} ${i + 1}`, unit))];
}

/** Each corner of the uncut deck, with the symbol that it was taken for. */
function deck(draft, words) {
  const r = deckPitch(draft) / 5;
  return draft.deck.map(({ x, y, kind, unsure }, i) =>
    handle(`deck ${i}`, [x, y], [words[kind], unsure && words.unsure].filter(Boolean).join(", "), false,
      node("circle", { cx: 1.5 * r, cy: 1.5 * r, r: 1.15 * r, fill: "#fff", stroke: unsure ? "#b81f55" : INK, "stroke-width": r / (unsure ? 3 : 8) }),
      node("use", { href: `#${kind}`, x: 0.6 * r, y: 0.6 * r, width: 1.8 * r, height: 1.8 * r }),
      unsure ? label("?", 2.5 * r, { x: -1.6 * r, y: -0.6 * r, fill: "#b81f55" }) : ""));
}

/** Left, top, width and height of what a step shows. The corners' handles need room beyond the photo. */
function frame(draft, step, width, height) {
  if (step === "deck" && draft.deck.length) {
    const [xs, ys] = ["x", "y"].map((axis) => draft.deck.map((corner) => corner[axis]));
    const [left, top, margin] = [Math.min(...xs), Math.min(...ys), deckPitch(draft)];
    return [left - margin, top - margin, Math.max(...xs) - left + 2 * margin, Math.max(...ys) - top + 2 * margin];
  }
  const margin = Math.max(width, height) / (step === "corners" ? 12 : 100);
  return [-margin, -margin, width + 2 * margin, height + 2 * margin];
}

function route(draft, view, words, unit) {
  const r = radius(draft);
  const way = points(draft.spaces.slice(0, view.routed || undefined).map(({ x, y }) => [x, y]));
  const upper = draft.spaces.find((space) => space.tier === "upper");
  const [x, y] = [0, 1].map((axis) => draft.top.reduce((sum, point) => sum + point[axis], 0) / draft.top.length);
  const pawn = node("path", { class: "hopper", d: "M-.8 .8L-.3-.4A.5.5 0 1 1 .3-.4L.8 .8z", transform: `scale(${r})`, fill: "#cf2237", stroke: "#fff", "stroke-width": 0.14 });
  return [
    node("polygon", { points: points(draft.top), fill: "#ffe14d44", stroke: INK, "stroke-width": r / 6, "stroke-dasharray": r / 2 }),
    label(words.onTop, 1.3 * r, { x, y }),
    ...[["#fff", 2.6], [INK, 5]].map(([stroke, thin]) => node("polyline", { points: way, fill: "none", stroke, "stroke-width": r / thin, "stroke-linejoin": "round" })),
    upper && node("path", { id: "flag", d: "M0 0V-2.6L1.6-2 0-1.4", transform: `translate(${upper.x} ${upper.y}) scale(${r})`, fill: "#ffe14d", stroke: INK, "stroke-width": 0.16 }),
    view.step === "route" && way && node("g", { "pointer-events": "none" }, pawn, node("animateMotion", { path: `M${way}`, dur: `${draft.spaces.length / 4}s`, repeatCount: "indefinite" })),
    view.stroke && node("polyline", { points: points(view.stroke), fill: "none", stroke: "#1f5fd0", "stroke-width": r / 2, "stroke-linecap": "round" }),
    ...(view.tool === "move" || view.step === "route" ? draft.top.map((point, i) => grip(`top ${i}`, point, `${words.top} ${i + 1}`, 0.7 * unit)) : []),
  ];
}

const kindTag = (kind, size, x, y) =>
  node("g", { transform: `translate(${x} ${y})` }, node("circle", { r: 0.62 * size, fill: "#fff" }), node("use", { href: `#${kind}`, x: -size / 2, y: -size / 2, width: size, height: size }));

function spaces(draft, view, words) {
  const { step } = view;
  return draft.spaces.map((space, i) => {
    const r = 1.25 * space.r;
    const chosen = i === view.selected;
    const shown = { kinds: true, all: true, ends: i === 0 || isGoal(space), ink: space.circled || space.filled }[step];
    const stroke = chosen ? "#1f5fd0" : step === "ends" ? "#b81f55" : COLOURS[space.kinds[0]];
    return handle(`space ${i}`, [space.x, space.y], describe(space, i, words), chosen && step === "all",
      node("circle", { r, fill: "transparent", stroke: shown ? stroke : "none", "stroke-width": r / (chosen || step === "ends" ? 3.5 : 7), "stroke-dasharray": step === "ink" && r / 3 }),
      step === "all" ? label(`${i + 1}`, 0.8 * r, { x: -0.7 * r, y: 1.1 * r }) : "",
      step === "all" ? label(space.kinds.map((kind) => words[kind].slice(0, 2)).join("+"), 0.55 * r, { y: -0.85 * r }) : "",
      ...(step === "name" ? space.kinds.map((kind, n) => kindTag(kind, 0.95 * radius(draft), (n ? -0.75 : 0.75) * r, 0.75 * r)) : []),
      (shown || step === "name") && space.unsure ? label("?", 1.1 * r, { x: 0.9 * r, y: -0.4 * r, fill: "#b81f55" }) : "");
  });
}

/** `words` is the page's dataset, and `picture` the address of what lies under the marks. */
export function sketch(canvas, draft, view, words, picture) {
  const onPhoto = ["corners", "deck"].includes(view.step);
  const [width, height] = onPhoto ? words.photo.split(" ").map(Number) : draft.size;
  const [left, top, ...box] = frame(draft, view.step, width, height);
  const [image, layer] = canvas.children;
  const room = canvas.parentElement.getBoundingClientRect();
  const focused = document.activeElement?.dataset?.handle;
  const scale = view.zoom * Math.min(room.width / box[0], room.height / box[1]);
  const unit = 19 / scale;
  const size = { viewBox: [left, top, ...box].join(" "), width: Math.max(room.width, box[0] * scale), height: Math.max(room.height, box[1] * scale) };
  for (const [key, value] of Object.entries(size)) canvas.setAttribute(key, value);
  for (const [key, value] of Object.entries({ href: picture, width, height })) if (image.getAttribute(key) !== String(value)) image.setAttribute(key, value);
  canvas.classList.toggle("strokes", view.step === "route");
  const spares = (view.step === "kinds" ? (draft.spare ?? []) : []).map(([cx, cy]) =>
    node("circle", { cx, cy, r: 1.4 * radius(draft), fill: "none", stroke: "#b81f55", "stroke-width": unit / 5, "stroke-dasharray": unit / 3 }));
  const asked = view.asked ? [node("circle", { id: "asked", cx: view.asked.x, cy: view.asked.y, r: 1.25 * radius(draft), fill: "none", stroke: "#1f5fd0", "stroke-width": unit / 4 })] : [];
  const drawn = ["route", "all", "name"].includes(view.step) ? route(draft, view, words, unit) : [];
  const [grips, lines] = [true, false].map((wanted) => drawn.filter((part) => part && part.matches(".grip") === wanted));
  layer.replaceChildren(...(onPhoto ? (view.step === "deck" ? deck : corners)(draft, words, unit) : [...lines, ...spares, ...spaces(draft, view, words), ...asked, ...grips]));
  if (focused) canvas.querySelector(`[data-handle="${focused}"]`)?.focus({ preventScroll: true });
}
