// Short chimes, made on the device.
import { isOn } from "./settings.js";

const TUNES = { card: [880], gift: [659, 784, 988], slip: [494, 392], win: [523, 659, 784, 1047, 784, 1047] };
const NOTE_SECONDS = 0.13;
let audio = null;
let last = null;

// Otherwise an iPhone in silent mode plays no chime. The menu mutes them.
if (navigator.audioSession) navigator.audioSession.type = "playback";
// Browsers allow sound only after a tap.
document.addEventListener("click", () => (audio ??= window.AudioContext && new AudioContext())?.resume(), true);

/** Plays once for each `occasion`, and not for the state in which the page was opened. */
export function chime(name, occasion) {
  const isNews = last !== null && last !== occasion;
  last = occasion;
  if (!isNews || !audio || isOn("mute")) return;
  (TUNES[name] ?? []).forEach((hertz, i) => {
    const at = audio.currentTime + i * NOTE_SECONDS;
    const tone = new OscillatorNode(audio, { frequency: hertz, type: "triangle" });
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.2, at);
    volume.gain.exponentialRampToValueAtTime(0.001, at + 3 * NOTE_SECONDS);
    tone.connect(volume).connect(audio.destination);
    tone.start(at);
    tone.stop(at + 3 * NOTE_SECONDS);
  });
}
