// On an upright screen the cake keeps its place, so words that are too long for their room are set smaller.

const SMALLEST = 0.6;
const STEP = 0.05;

function fit() {
  for (const box of document.querySelectorAll(".table > :is(.headline, .side)")) {
    let scale = 1;
    box.style.setProperty("--fit", scale);
    while (box.scrollHeight > box.clientHeight + 1 && scale > SMALLEST) box.style.setProperty("--fit", (scale -= STEP));
  }
}

for (const name of ["page", "live", "told"]) document.addEventListener(name, fit);
addEventListener("resize", fit);
