// Keep the screen on while this device shows a game or films it. Browsers drop the lock whenever the tab is hidden,
// and after a reload iOS grants neither the lock nor speech until somebody taps.
import { isOn } from "./settings.js";

let held = null;
let asking = false;
let tapped = false;

const isWanted = () => !document.hidden && Boolean(document.querySelector("#filming:not([hidden]), [data-page='play']"));
const askForTap = (needed) => (document.getElementById("wake-up").hidden = !(needed && isWanted() && !tapped));

async function update(event) {
  tapped ||= event.type === "click";
  askForTap(isOn("voice"));
  // iOS grants the lock only if it is asked for during the tap itself, so nothing may be awaited first.
  if (isWanted() && !asking && (!held || held.released)) {
    asking = true;
    try {
      held = await navigator.wakeLock?.request("screen");
    } catch {
      askForTap(isOn("voice") || /iP(hone|ad)|Macintosh/.test(navigator.userAgent));
    }
    asking = false;
  }
  if (held && !isWanted()) {
    held.release().catch(() => {});
    held = null;
  }
}

document.getElementById("wake-up").addEventListener("click", () => window.speechSynthesis?.speak(new SpeechSynthesisUtterance("")));
for (const name of ["visibilitychange", "page", "filming", "click"]) document.addEventListener(name, update);
