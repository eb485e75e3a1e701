// Saying who plays. What was chosen for a new game outlives Back and a change of language.
import { toast } from "./net.js";

const MOST = 4;
const byId = (id) => document.getElementById(id);
const seated = () => [...document.querySelectorAll("#seats > :not([hidden])")].map((seat) => seat.dataset.colour);
const fields = () => [...document.querySelectorAll("form[data-keep] :is(input, select)[id]")];
const valueKey = (field) => (["radio", "checkbox"].includes(field.type) ? "checked" : "value");

/** Give these colours the seats, in this order. */
function seat(colours) {
  for (const place of [...byId("seats").children]) {
    const { colour } = place.dataset;
    place.hidden = place.disabled = !colours.includes(colour);
    byId(`pick-${colour}`).setAttribute("aria-pressed", !place.hidden);
  }
  byId("seats").prepend(...colours.map((colour) => byId("seats").querySelector(`[data-colour="${colour}"]`)));
}

function keep() {
  const values = Object.fromEntries(fields().map((field) => [field.id, field[valueKey(field)]]));
  if (fields().length) sessionStorage.setItem("seats", JSON.stringify({ colours: seated(), values }));
}

function drawLots() {
  const colours = seated();
  const first = Math.floor(Math.random() * colours.length);
  seat([...colours.slice(first), ...colours.slice(0, first)]);
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) byId("seats").firstElementChild.animate({ scale: [1, 1.08, 1], background: ["#fff0b8", "#fff"] }, 900);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-pick], #lots");
  if (!button) return;
  const { pick } = button.dataset;
  // Seats that were only suggested give way to the first tap, unless somebody has made them their own.
  const colours = pick && document.querySelector("[data-only-suggested]") && !sessionStorage.getItem("seats") ? [] : seated();
  if (!pick) drawLots();
  else if (colours.includes(pick)) seat(colours.filter((colour) => colour !== pick));
  else if (colours.length < MOST) seat([...colours, pick]);
  else toast(button.parentElement.dataset.tooMany);
  keep();
});

document.addEventListener("input", ({ target }) => {
  if (target.name === "birthday") for (const other of document.getElementsByName("birthday")) other.checked &&= other === target;
  if (target.closest("#seats") || sessionStorage.getItem("seats")) keep();
});

document.addEventListener("page", () => {
  if (document.querySelector("[data-page='play']")) sessionStorage.removeItem("seats");
  const kept = fields().length && JSON.parse(sessionStorage.getItem("seats"));
  if (!kept) return;
  seat(kept.colours);
  for (const field of fields()) field[valueKey(field)] = kept.values[field.id] ?? field[valueKey(field)];
});
