// Spoken calls. Only voices on the device are used, since others would send the words to a server.
import { isOn } from "./settings.js";

// Apple lists its joke voices first.
const NOVELTY = /speech\.synthesis\.voice|eloquence/;
let spoken = null;
window.speechSynthesis?.getVoices();

/** Says `text` once for each `occasion`. */
export function call(text, occasion) {
  if (!isOn("voice") || isOn("mute") || !window.speechSynthesis) return void (spoken = null);
  if (spoken === occasion) return;
  spoken = occasion;
  const language = document.documentElement.lang;
  const local = speechSynthesis.getVoices().filter((voice) => voice.localService).sort((a, b) => NOVELTY.test(a.voiceURI) - NOVELTY.test(b.voiceURI));
  const utterance = new SpeechSynthesisUtterance(text);
  utterance.lang = language;
  utterance.voice = local.find((voice) => voice.lang.startsWith(language)) ?? local[0] ?? null;
  if (!utterance.voice && speechSynthesis.getVoices().length) return;
  speechSynthesis.cancel();
  speechSynthesis.speak(utterance);
}
