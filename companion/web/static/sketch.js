// Draws a draft onto the editor's canvas.
import { pitch } from "./draft.js";

const INK = "#46283c";
const TIER_COLOURS = { lower: "#08682f", upper: "#7b3fb8" };

function make(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

const label = (text, x, y, size) =>
  make("text", { x, y, "font-size": size, "font-weight": 700, "text-anchor": "middle", fill: INK, stroke: "#fff", "stroke-width": 6, "paint-order": "stroke" }, text);

function handle(id, name, [x, y], unit, ...children) {
  const transform = `translate(${x} ${y}) scale(${unit / 100})`;
  return make("g", { id, "data-handle": id, role: "button", tabindex: 0, "aria-label": name, transform }, ...children);
}

function outline(points, sort, name, unit) {
  const ring = () => make("circle", { r: 26, fill: "#fff", "fill-opacity": 0.55, stroke: "#b81f55", "stroke-width": 7 });
  return [
    make("polygon", { points: points.join(" "), fill: "none", stroke: "#b81f55", "stroke-width": unit / 25, "stroke-dasharray": unit / 8 }),
    ...points.map((xy, i) => handle(`${sort}-${i}`, `${name} ${i + 1}`, xy, unit, ring(), label(sort === "corners" ? i + 1 : "", 0, 11, 32))),
  ];
}

function spaceHandle(space, index, unit, words, selected) {
  const name = [`${index + 1}: ${space.kinds.map((kind) => words[kind]).join(", ")}`, space.tier === "upper" && words.upper, space.unsure && words.unsure];
  const style = { stroke: selected ? "#1f5fd0" : TIER_COLOURS[space.tier], "stroke-width": selected ? 10 : 4 };
  return handle(
    `spaces-${index}`, name.filter(Boolean).join(", "), [space.x, space.y], unit,
    make("circle", { r: 42, fill: "transparent", "stroke-dasharray": space.tier === "upper" ? "14 7" : "none", ...style }),
    ...space.kinds.flatMap((kind, slot) => [
      make("circle", { cx: 30, cy: 30 - 58 * slot, r: 19, fill: "#fff", stroke: INK }),
      make("use", { href: `#${kind}`, x: 14, y: 14 - 58 * slot, width: 32, height: 32 }),
    ]),
    label(`${index + 1}${space.unsure ? "?" : ""}`, -24, -22, 30),
    label(space.circled || space.filled ? "✎" : "", -30, 44, 30),
  );
}

export function sketch(canvas, draft, { tool, selected, routed }, words) {
  const onPhoto = tool === "corners";
  const [width, height] = onPhoto ? words.photo.split(" ").map(Number) : draft.size;
  const margin = Math.max(width, height) * (onPhoto ? 0.04 : 0.01);
  const href = onPhoto ? `${words.url}/photo.jpg` : `${words.url}/card.jpg?corners=${encodeURIComponent(JSON.stringify(draft.corners))}`;
  const [image, layer] = canvas.children;
  canvas.setAttribute("viewBox", [-margin, -margin, width + 2 * margin, height + 2 * margin].join(" "));
  canvas.setAttribute("class", tool);
  for (const [key, value] of Object.entries({ href, width, height })) if (image.getAttribute(key) !== String(value)) image.setAttribute(key, value);
  const focused = layer.contains(document.activeElement) && document.activeElement.id;
  if (onPhoto) {
    layer.replaceChildren(...outline(draft.corners, "corners", words.corner, Math.max(width, height) / 9));
  } else {
    const unit = pitch(draft);
    const route = (tool === "route" && routed ? draft.spaces.slice(0, routed) : draft.spaces).map((space) => [space.x, space.y]);
    layer.replaceChildren(
      make("polyline", { points: route.join(" "), fill: "none", stroke: INK, "stroke-opacity": 0.55, "stroke-width": unit / 22 }),
      ...outline(draft.top, "top", words.top, unit),
      ...draft.spaces.map((space, i) => spaceHandle(space, i, unit, words, i === selected)),
    );
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}
