// Keep the screen on while this device shows a game or films it. Browsers drop the lock whenever the tab is hidden,
// and after a reload iOS grants neither the lock nor speech until somebody taps.
import { isOn } from "./settings.js";

let lock = null;
let tapped = false;

async function update(event) {
  tapped ||= event.type === "click";
  const wanted = !document.hidden && Boolean(document.querySelector("#filming:not([hidden]), [data-page='play']"));
  const ask = (needed) => (document.getElementById("wake-up").hidden = !(needed && wanted && !tapped));
  const before = lock;
  ask(isOn("voice"));
  lock = (async () => {
    const held = await before;
    if (!wanted) return held?.release().then(() => null);
    return held && !held.released ? held : navigator.wakeLock?.request("screen");
  })().catch(() => {
    ask(isOn("voice") || /iP(hone|ad)|Macintosh/.test(navigator.userAgent));
    return null;
  });
}

document.getElementById("wake-up").addEventListener("click", () => window.speechSynthesis?.speak(new SpeechSynthesisUtterance("")));
for (const name of ["visibilitychange", "page", "filming", "click"]) document.addEventListener(name, update);
