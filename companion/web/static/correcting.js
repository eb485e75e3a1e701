// Correcting on the board: tap or drag a pawn to where it is, or tap a space to change its ring.
import { act } from "./act.js";

const byId = (id) => document.getElementById(id);
const placeOf = (element) => (element.dataset.place === "top" ? "top" : +element.dataset.place);
const isCorrecting = () => byId("sheet")?.dataset.mode === "correcting";
let step = { name: "nothing" };
let version = null;
let dragged = null;

function show(next) {
  step = next;
  for (const part of document.querySelectorAll("[data-while]")) part.hidden = part.dataset.while !== step.name;
  for (const space of document.querySelectorAll(".space")) space.classList.toggle("picked", [step.from, step.to, step.space].includes(placeOf(space)));
  byId("ring-under").hidden = !(step.from > 0);
  byId("take-off").hidden = step.from === 0;
}

function send(action) {
  show({ name: "nothing" });
  act(action);
}

export function correct(element) {
  const place = placeOf(element);
  const player = element.dataset.pawn;
  if (step.name !== "pawn") {
    if (player) return show({ name: "pawn", player, from: place });
    return show(place > 0 && step.space !== place ? { name: "ring", space: place } : { name: "nothing" });
  }
  if (place === step.from) return show({ name: "nothing" });
  if (player && place > 0) return show({ ...step, name: "clash", to: place });
  send({ do: "set_pawn", player: step.player, from: step.from, to: place });
}

document.addEventListener("click", (event) => {
  const button = isCorrecting() && event.target.closest("button");
  if (!button) return;
  const { ringAct, other } = button.dataset;
  if (ringAct) send({ ...JSON.parse(ringAct), space: step.space });
  if (other) send({ do: "set_pawn", player: step.player, from: step.from, to: step.to, other });
  if (button.id === "ring-under") show({ name: "ring", space: step.from });
});

document.addEventListener("pointerdown", (event) => (dragged = isCorrecting() ? event.target.closest("#sheet [data-pawn]") : null));
document.addEventListener("pointerup", (event) => {
  const onto = dragged && document.elementFromPoint(event.clientX, event.clientY)?.closest("[data-place]");
  if (!onto || placeOf(onto) === placeOf(dragged)) return;
  show({ name: "pawn", player: dragged.dataset.pawn, from: placeOf(dragged) });
  correct(onto);
});

for (const name of ["page", "live"]) {
  document.addEventListener(name, () => {
    if (!isCorrecting()) return;
    const now = byId("sheet").dataset.version;
    show(name === "live" && now === version ? step : { name: "nothing" });
    version = now;
  });
}
