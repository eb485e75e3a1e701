// The replay's slider, which the arrow keys, its two buttons, its marks and the list of disputes move too.
import { request } from "./net.js";
import { swapIn } from "./pages.js";

const slider = () => document.getElementById("slider");
let isLoading = false;

/** One scene is fetched at a time, and those that the slider has passed meanwhile are left out. */
async function load() {
  if (isLoading) return;
  const asked = slider();
  const at = asked.value;
  isLoading = true;
  const answer = await request(`${asked.dataset.url}/scene?at=${at}`);
  const text = answer?.response.ok && (await answer.blob.text());
  isLoading = false;
  if (!text || !asked.isConnected) return;
  swapIn(text);
  asked.setAttribute("aria-valuetext", document.getElementById("scene").dataset.title);
  if (asked.value === at) history.replaceState(null, "", `?at=${at}`);
  else load();
}

function go(at) {
  slider().value = at;
  load();
}

document.addEventListener("input", (event) => event.target === slider() && load());

document.addEventListener("click", (event) => {
  const { at, by } = (slider() && event.target.closest("[data-at], [data-by]")?.dataset) ?? {};
  if (by) go(+slider().value + +by);
  if (!at) return;
  go(at);
  document.getElementById("player").scrollIntoView({ block: "nearest" });
});

document.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && slider() && event.target !== slider() && !event.altKey && !document.querySelector("dialog[open]")) go(+slider().value + by);
});
