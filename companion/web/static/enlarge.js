// A tap on a picture of evidence shows it large.

document.addEventListener("click", (event) => {
  const dialog = document.getElementById("enlarged");
  const picture = event.target.closest("[data-enlarge]")?.firstElementChild;
  const frame = dialog.lastElementChild;
  if (!picture) return frame.contains(event.target) && dialog.close();
  frame.replaceChildren(picture.cloneNode(true));
  dialog.showModal();
  frame.scrollTo((frame.scrollWidth - frame.clientWidth) / 2, (frame.scrollHeight - frame.clientHeight) / 2);
});
