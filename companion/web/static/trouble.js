// A trouble is put into words once, and only if it lasts. If it comes back soon, only its sign shows, and a tap on
// that opens the words.

const LASTS_MS = 1500;
const SOON_MS = 10 * 60 * 1000;
const lastTold = new Map();
let before = null;
let timer;

function tell() {
  const { text } = before.dataset;
  before.open ||= !lastTold.has(text) || performance.now() - lastTold.get(text) > SOON_MS;
  lastTold.set(text, performance.now());
  document.dispatchEvent(new Event("told"));
}

function notice() {
  const trouble = document.getElementById("trouble");
  const isSame = trouble?.dataset.text === before?.dataset.text;
  if (trouble && isSame) trouble.open = before.open;
  if (!isSame) clearTimeout(timer);
  if (trouble && !isSame) timer = setTimeout(tell, LASTS_MS);
  before = trouble;
}

for (const name of ["page", "live"]) document.addEventListener(name, notice);
