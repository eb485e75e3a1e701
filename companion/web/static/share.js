// The picture and the time-lapse: through the phone's share sheet, or else as two downloads.

const files = new Map();

/** A share sheet opens only just after a tap, so the files are fetched beforehand. */
function prepare() {
  const stem = document.querySelector("[data-share]")?.dataset.share;
  if (!stem || !navigator.canShare || files.has(stem)) return;
  files.clear();
  const fetched = ["jpg", "gif"].map(async (form) => {
    const blob = await (await fetch(`${stem}.${form}`)).blob();
    return new File([blob], `cake.${form}`, { type: blob.type });
  });
  files.set(stem, Promise.all(fetched).catch(() => null));
}

document.addEventListener("click", async (event) => {
  const stem = event.target.closest("[data-share], #send") && document.querySelector("[data-share]").dataset.share;
  if (!stem) return;
  const sends = event.target.id === "send";
  if (!sends) document.getElementById("keepsakes").showModal();
  const ready = await files.get(stem);
  document.getElementById("send").hidden = !(ready && navigator.canShare({ files: ready }));
  if (sends) await navigator.share({ files: ready }).catch(() => {});
});

for (const name of ["page", "live"]) document.addEventListener(name, () => (document.querySelector("[data-share]") ? prepare() : files.clear()));
