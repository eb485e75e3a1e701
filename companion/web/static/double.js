// A double tap is one tap. The second would land on the next state: the next player's target, or another Undo.

const PAUSE_MS = 450;
const NEAR_PIXELS = 24;
let last = null;

function isRepeat(now) {
  const repeat = last && now.at - last.at < PAUSE_MS && (now.key ? now.key === last.key : Math.hypot(now.x - last.x, now.y - last.y) < NEAR_PIXELS);
  if (!repeat) last = now;
  return repeat;
}

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

document.addEventListener("click", (event) => {
  const changes = event.target.closest("[data-act], [data-place], [data-post], [data-once], a[href]");
  const now = { at: event.timeStamp, x: event.clientX, y: event.clientY };
  // Keys make clicks too; those have no `detail`, and are watched below.
  if (event.detail && (changes || last?.changes) && isRepeat({ ...now, changes })) swallow(event);
}, true);

document.addEventListener("keydown", (event) => {
  const plays = /^(Enter| |[1-4qwas])$/.test(event.key) && document.querySelector(".table") && !event.ctrlKey && !event.metaKey;
  if (plays && isRepeat({ at: event.timeStamp, key: event.key + (event.key.trim().length === 1 ? "" : event.target.id) })) swallow(event);
}, true);
