// A trouble is put into words once. If it comes back soon, only its sign shows, and a tap on that opens the words.

const SOON_MS = 10 * 60 * 1000;
const lastSeen = new Map();
let before = null;

function tell() {
  const trouble = document.getElementById("trouble");
  if (trouble) {
    const { text } = trouble.dataset;
    const isNews = !lastSeen.has(text) || performance.now() - lastSeen.get(text) > SOON_MS;
    trouble.open = text === before?.dataset.text ? before.open : isNews;
    lastSeen.set(text, performance.now());
  }
  before = trouble;
}

for (const name of ["page", "live"]) document.addEventListener(name, tell);
