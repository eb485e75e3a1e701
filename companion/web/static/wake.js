// Keep the screen on while this device shows a game or films it. Browsers drop the lock whenever the tab is hidden,
// and after a reload iOS grants neither the lock nor speech until somebody taps.
import { isOn } from "./settings.js";

let lock = null;
let held = null;
let tapped = false;

async function update(event) {
  tapped ||= event.type === "click";
  const wanted = !document.hidden && Boolean(document.querySelector("#filming:not([hidden]), [data-page='play']"));
  const ask = (needed) => (document.getElementById("wake-up").hidden = !(needed && wanted && !tapped));
  const before = lock;
  ask(isOn("voice"));
  // iOS grants the lock only if it is asked for during the tap itself, so nothing may be awaited first.
  const isHeld = held && !held.released;
  const asked = wanted && !isHeld ? navigator.wakeLock?.request("screen") : null;
  lock = (async () => {
    const fresh = await asked;
    await before;
    if (fresh || !wanted) await held?.release();
    held = wanted ? (fresh ?? held) : null;
  })().catch(() => ask(isOn("voice") || /iP(hone|ad)|Macintosh/.test(navigator.userAgent)));
}

document.getElementById("wake-up").addEventListener("click", () => window.speechSynthesis?.speak(new SpeechSynthesisUtterance("")));
for (const name of ["visibilitychange", "page", "filming", "click"]) document.addEventListener(name, update);
