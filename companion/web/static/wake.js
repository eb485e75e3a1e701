// Keep the screen on while this device shows a game or films it. Browsers drop the lock whenever the tab is hidden.

let lock = null;

async function update() {
  const wanted = !document.hidden && Boolean(document.querySelector("#filming:not([hidden]), [data-page='play']"));
  const before = lock;
  lock = (async () => {
    const held = await before;
    if (!wanted) return held?.release().then(() => null);
    return held && !held.released ? held : navigator.wakeLock?.request("screen");
  })().catch(() => null);
}

for (const name of ["visibilitychange", "page", "filming", "click"]) document.addEventListener(name, update);
