// A double tap is one tap. The second would land on the next state: the next player's target, or another Undo.

const PAUSE_MS = 450;
// A slow hand's second tap can come much later. Nobody means to change the game twice that fast.
const PLAY_PAUSE_MS = 1000;
const PLAYS = "#sheet:not([data-mode='correcting']) [data-place], button[data-act]";
const NEAR_PIXELS = 24;
let last = null;

function isRepeat(now) {
  const repeat = last && now.at - last.at < (last.plays ? PLAY_PAUSE_MS : PAUSE_MS) && (now.key ? now.key === last.key : Math.hypot(now.x - last.x, now.y - last.y) < NEAR_PIXELS);
  if (!repeat) last = now;
  return repeat;
}

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

document.addEventListener("click", (event) => {
  const changes = event.target.closest("button[data-act], [data-place], [data-post], [data-once], a[href]");
  const now = { at: event.timeStamp, x: event.clientX, y: event.clientY };
  // Keys make clicks too; those have no `detail`, and are watched below.
  if (event.detail && (changes || last?.changes) && isRepeat({ ...now, changes, plays: event.target.closest(PLAYS) })) swallow(event);
}, true);

document.addEventListener("keydown", (event) => {
  const plays = /^(Enter| |[1-4qwas])$/.test(event.key) && document.querySelector(".table") && !event.ctrlKey && !event.metaKey;
  if (plays && isRepeat({ at: event.timeStamp, plays: /^[1-4qwas]$/.test(event.key) || event.target.closest("[data-act]"), key: event.key + (event.key.trim().length === 1 ? "" : event.target.id) })) swallow(event);
}, true);
