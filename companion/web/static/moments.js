// What has just happened gets a short chime, made on the device, and a good moment gets a little show.
// Neither holds anything up: the next news replaces the show at once.
import { isOn } from "./settings.js";

/** Each note is its hertz and its length in beats. The win plays the first two lines of "Happy Birthday". */
const TUNES = {
  card: [[880, 1]],
  slip: [[494, 1], [392, 1]],
  gift: [[659, 1], [784, 1], [988, 1]],
  fall: [[784, 1], [659, 1], [523, 1], [392, 1], [262, 2]],
  top: [[523, 1], [659, 1], [784, 1], [1047, 3]],
  win: [[392, 2], [392, 1], [440, 3], [392, 3], [523, 3], [494, 6], [392, 2], [392, 1], [440, 3], [392, 3], [587, 3], [523, 6]],
};
const BEAT_SECONDS = 0.13;
let audio = null;
let last = null;

// Otherwise an iPhone in silent mode plays no chime. The menu mutes them.
if (navigator.audioSession) navigator.audioSession.type = "playback";
// Browsers allow sound only after a tap.
document.addEventListener("click", () => (audio ??= window.AudioContext && new AudioContext())?.resume(), true);

function chime(tune) {
  let at = audio.currentTime;
  for (const [hertz, beats] of tune) {
    const end = at + (beats + 2) * BEAT_SECONDS;
    const tone = new OscillatorNode(audio, { frequency: hertz, type: "triangle" });
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.2, at);
    volume.gain.exponentialRampToValueAtTime(0.001, end);
    tone.connect(volume).connect(audio.destination);
    tone.start(at);
    tone.stop(end);
    at += beats * BEAT_SECONDS;
  }
}

/** Each occasion is marked once, and the one with which the page was opened not at all. */
function celebrate() {
  const show = document.getElementById("show");
  if (!show) return;
  const { moment, occasion } = show.dataset;
  const isNews = last !== null && last !== occasion;
  last = occasion;
  if (!isNews || !moment) return;
  show.classList.add("playing");
  if (audio && !isOn("mute")) chime(TUNES[moment]);
}

for (const name of ["page", "live"]) document.addEventListener(name, celebrate);
