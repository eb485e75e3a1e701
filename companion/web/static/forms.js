// What was typed for a new game outlives Back and a change of language; the board in view is chosen for it.

const form = () => document.querySelector("form[data-keep]");
const fields = () => [...(form()?.elements ?? [])].filter((field) => field.name && !["request", "board"].includes(field.name));
const isTick = (field) => ["radio", "checkbox"].includes(field.type);
let inView = "";

document.addEventListener("input", () => {
  if (form()) sessionStorage.setItem("typed", JSON.stringify(fields().map((field) => (isTick(field) ? field.checked : field.value))));
});

document.addEventListener("page", () => {
  inView = "";
  const typed = JSON.parse(sessionStorage.getItem("typed") ?? "[]");
  if (typed.length === fields().length) fields().forEach((field, i) => (field[isTick(field) ? "checked" : "value"] = typed[i]));
});

// Once for each card, so that people can still choose another. With an unknown card in view, no board is right.
document.addEventListener("live", () => {
  const data = document.getElementById("camera-status")?.dataset ?? {};
  const key = "newCake" in data ? "?" : data.inView;
  if (!key || key === inView) return;
  inView = key;
  for (const radio of document.getElementsByName("board")) radio.checked = radio.value === key;
});
