// Taps and keys on the game's screen.
import { busy, post, toast, token } from "./net.js";
import { refresh } from "./pages.js";
import { isOn, remember } from "./settings.js";
import { call } from "./voice.js";

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
let picked = null;
let pickedAt = null;

/** The version says which state the tap was meant for; the request's name lets it be sent again safely. */
function act(action) {
  const { game, version, question } = byId("sheet").dataset;
  byId("correction").close();
  return busy(async () => {
    await post("/act", { action, game: +game, version: +version, question, request: token() }, { tries: 4, seconds: 5 });
    await refresh();
  });
}

function pick(origin) {
  picked = origin;
  pickedAt = byId("sheet").dataset.version;
  for (const space of all(".space")) space.classList.toggle("picked", +space.dataset.place === picked);
  for (const button of all("[data-pick]")) button.setAttribute("aria-pressed", +button.dataset.pick === picked);
}

function correct(space) {
  if (space) byId("correction-space").value = space;
  byId("correction").showModal();
}

function tapPlace(element) {
  const { phase, gift, wrongFrom, wrongTo } = byId("sheet").dataset;
  const to = element.dataset.place === "top" ? "top" : +element.dataset.place;
  if (phase === "over") return;
  if (phase === "rings") return to === "top" ? null : "ring" in element.dataset ? correct(to) : act({ do: "ring", space: to });
  if (element.dataset.pawn) return pick(picked === to ? null : to);
  const goal = "goal" in element.dataset ? "top" : to;
  const origins = (selector) => [...new Set(all(selector).map((button) => +button.dataset.from))];
  const only = [origins(`[data-to="${goal}"]`), origins("[data-from]")].find((found) => found.length === 1);
  const from = wrongTo && picked === +wrongTo ? +wrongFrom : (picked ?? (+gift || only?.[0]));
  if (wrongTo && from === to) return act({ do: "say", word: "put_back" });
  return from === undefined ? toast(byId("main").dataset.whichPawn) : act({ do: "move", from, to });
}

function update() {
  const sheet = byId("sheet");
  if (!sheet) return;
  pick(pickedAt === sheet.dataset.version ? picked : null);
  byId("voice").setAttribute("aria-pressed", isOn("voice"));
  call(sheet.dataset.call, [sheet.dataset.version, sheet.dataset.question].join());
}

document.addEventListener("click", async (event) => {
  if (!byId("sheet")) return;
  const place = event.target.closest("[data-place]");
  const button = event.target.closest("button");
  if (place) return tapPlace(place);
  if (!button) return;
  const data = button.dataset;
  if (data.act) act(JSON.parse(data.act));
  if (data.correct) act({ ...JSON.parse(data.correct), space: +byId("correction-space").value });
  if (data.pick) pick(picked === +data.pick ? null : +data.pick);
  if (button.id === "correct") correct(picked);
  if (data.setting) {
    remember(data.setting, isOn(data.setting) ? "off" : "on");
    update();
    await refresh();
  }
});

document.addEventListener("keydown", (event) => {
  if (!byId("sheet") || byId("correction").open || event.altKey || event.repeat && !event.key.startsWith("Arrow")) return;
  const key = event.key.toLowerCase();
  const space = event.target.closest(".space");
  const step = { arrowright: 1, arrowup: 1, arrowleft: -1, arrowdown: -1 }[key];
  if (event.ctrlKey || event.metaKey) return key === "z" && byId(event.shiftKey ? "say-redo" : "say-undo").click();
  if (space && step) byId(`space-${+space.dataset.place + step}`)?.focus();
  else if (space && (key === "enter" || key === " ")) tapPlace(space);
  else return all("[data-key]").find((button) => button.dataset.key === key)?.click();
  event.preventDefault();
});

for (const name of ["page", "live"]) document.addEventListener(name, update);
