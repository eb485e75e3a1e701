// Taps and keys on the game's screen, in the practice and on "Was that right?".
import { act } from "./act.js";
import { correct } from "./correcting.js";
import { busy, toast } from "./net.js";
import { refresh, visit } from "./pages.js";
import { isOn, recall, remember } from "./settings.js";
import { call } from "./voice.js";
import { glide } from "./zoom.js";

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const placeOf = (element) => (element.dataset.place === "top" ? "top" : +element.dataset.place);
let picked = null;
let pickedAt = null;
let opened = {};

/** Show the kinds that belong to a tapped card. They stay with that card when another arrives, and go with its turn. */
function showKinds(id = opened.turn === byId("sheet").dataset.turn && byId(opened.id) ? opened.id : null) {
  opened = { turn: byId("sheet").dataset.turn, id };
  for (const group of all(".on-demand")) group.hidden = group.id !== id;
  for (const card of all("[data-shows]")) card.setAttribute("aria-expanded", card.dataset.shows === id);
}

function pick(origin) {
  picked = origin;
  pickedAt = byId("sheet").dataset.version;
  for (const space of all(".space")) space.classList.toggle("picked", placeOf(space) === picked);
}

/** The pawns whose glowing way ends here. A goal stands for the top. */
const originsOf = (element) => JSON.parse(("goal" in element.dataset || placeOf(element) === "top" ? byId("space-top") : element).dataset.from);

function tapPlace(element) {
  const { mode, gift, movable, wrongFrom, wrongTo } = byId("sheet").dataset;
  const to = placeOf(element);
  if (mode === "correcting") return correct(element);
  if (mode === "rings") return to === "top" || !to || "ring" in element.dataset ? null : act({ do: "ring", space: to });
  if (!["race", "dispute", "whose_turn"].includes(mode)) return;
  const origins = originsOf(element);
  if (mode === "dispute") {
    if (String(to) === wrongFrom) return act({ do: "say", word: "put_back" });
    return String(to) === wrongTo ? null : act({ do: "move", from: +wrongFrom, to });
  }
  if (origins.includes(to)) return act({ do: "move", from: to, to });
  const falls = to === 0 && (origins.length || gift);
  if (to !== "top" && !falls && (element.dataset.pawn || to === 0)) return pick(picked === to ? null : to);
  const from = picked ?? [origins, JSON.parse(movable)].find((found) => found.length === 1)?.[0];
  return from === undefined ? toast(byId("main").dataset.whichPawn) : act({ do: "move", from, to });
}

function tapLesson(element) {
  const { next, notThere, right } = byId("main").dataset;
  return JSON.parse(right).includes(element.dataset.place) ? busy(() => visit(next)) : toast(notThere);
}

function update() {
  const sheet = byId("sheet");
  for (const button of all("[data-setting]")) button.setAttribute("aria-pressed", isOn(button.dataset.setting));
  if (!sheet) return;
  const { game, version, question, mode } = sheet.dataset;
  if (mode !== "correcting") pick(pickedAt === version ? picked : null);
  byId("full-screen").hidden = !document.fullscreenEnabled;
  showKinds();
  glide(sheet.firstElementChild);
  call(sheet.dataset.call, [game, version, question, mode].join());
}

async function press(button) {
  const data = button.dataset;
  if (data.act && button.closest(".on-demand")) opened = {};
  if (data.act) return (!data.confirm || confirm(data.confirm)) && act(JSON.parse(data.act));
  if (data.shows) showKinds(data.shows === opened.id ? null : data.shows);
  if (button.id === "open-menu") byId("menu").showModal();
  if (button.id === "full-screen") {
    byId("menu").close();
    await (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen());
  }
  if (button.id === "turn-cake") remember("turns", ((+recall("turns") || 0) + 1) % 4);
  if (data.setting) remember(data.setting, isOn(data.setting) ? "off" : "on");
  // Away from the game there is nothing else to say, and people want to hear that it works.
  if (data.setting === "voice" && !byId("sheet")) call(button.textContent, {});
  if (data.setting || button.id === "turn-cake") {
    update();
    await refresh();
  }
}

function tap(element) {
  if (byId("sheet")) return tapPlace(element);
  if (byId("lesson")) return tapLesson(element);
  if (byId("photo") && placeOf(element)) return busy(() => visit(byId("photo").dataset.link + placeOf(element)));
}

document.addEventListener("click", (event) => {
  const place = event.target.closest("[data-place]");
  const button = event.target.closest("button");
  if (place) tap(place);
  else if (button) press(button);
});

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.act) return;
  event.preventDefault();
  const { act: action, under } = event.target.dataset;
  const fields = Object.fromEntries(new FormData(event.target));
  act({ ...JSON.parse(action), ...(under ? { [under]: fields } : fields) });
});

document.addEventListener("keydown", (event) => {
  if (!document.querySelector(".table, #photo") || document.querySelector("dialog[open], :is(input, select):focus") || event.altKey || (event.repeat && !event.key.startsWith("Arrow"))) return;
  const key = event.key.toLowerCase();
  const space = event.target.closest(".space");
  const step = { arrowright: 1, arrowup: 1, arrowleft: -1, arrowdown: -1 }[key];
  if (event.ctrlKey || event.metaKey) return key === "z" && byId(event.shiftKey ? "say-redo" : "say-undo")?.click();
  if (space && step) byId(`space-${+space.dataset.place + step}`)?.focus();
  else if (space && (key === "enter" || key === " ")) tap(space);
  else return all("[data-key]").find((button) => button.dataset.key === key)?.click();
  event.preventDefault();
});

for (const name of ["page", "live"]) document.addEventListener(name, update);
