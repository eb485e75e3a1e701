// What was typed for a new game outlives Back and a change of language; the board in view is chosen for it.

const form = () => document.querySelector("form[data-keep]");
const fields = () => [...(form()?.elements ?? [])].filter((field) => field.name && !["request", "board"].includes(field.name));
const nameOf = (field, index) => (field.type === "radio" ? `${field.name}=${field.value}` : index);
const isTick = (field) => ["radio", "checkbox"].includes(field.type);
let inView = "";
let filming = null;
let wayChosen = false;

document.addEventListener("input", (event) => {
  if (event.target.name === "drawing") wayChosen = true;
  const typed = fields().map((field, i) => [nameOf(field, i), isTick(field) ? field.checked : field.value]);
  if (form()) sessionStorage.setItem("typed", JSON.stringify(Object.fromEntries(typed)));
});

document.addEventListener("page", () => {
  inView = "";
  filming = document.querySelector("[data-filming]") !== null;
  const typed = JSON.parse(sessionStorage.getItem("typed") || "{}");
  fields().forEach((field, i) => nameOf(field, i) in typed && (field[isTick(field) ? "checked" : "value"] = typed[nameOf(field, i)]));
});

// A camera that is switched on is offered first for the cards, unless somebody has chosen otherwise.
document.addEventListener("live", () => {
  const choice = document.getElementById("by-camera");
  const isNew = !filming && document.querySelector("[data-filming]");
  if (!choice || !isNew) return;
  filming = true;
  document.getElementById("ways").prepend(choice);
  if (!wayChosen) choice.control.checked = true;
});

// Once for each board, so that people can still choose another. With an unknown board in view, no board is right.
document.addEventListener("live", () => {
  const data = document.getElementById("camera-status")?.dataset ?? {};
  const key = "newCake" in data ? "?" : data.inView;
  if (!key || key === inView) return;
  inView = key;
  for (const radio of document.getElementsByName("board")) radio.checked = radio.value === key;
});
