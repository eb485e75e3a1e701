// The cake's view glides to a ruling and back.

const GLIDE_MS = 450;
let shown = null;
let sheet = null;

export function glide(svg) {
  if (svg === sheet) return;
  const from = shown;
  const to = svg.getAttribute("viewBox").split(" ").map(Number);
  const began = performance.now();
  sheet = svg;
  shown = to;
  if (!from || from.join() === to.join() || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const step = (now) => {
    const left = (1 - Math.min(1, Math.max(0, now - began) / GLIDE_MS)) ** 3;
    svg.setAttribute("viewBox", to.map((value, i) => value + left * (from[i] - value)).join(" "));
    if (left) requestAnimationFrame(step);
  };
  step(began);
}
