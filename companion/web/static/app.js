// Links, forms and buttons that work alike on every page.
import "./double.js";
import "./enlarge.js";
import "./filming.js";
import "./fit.js";
import "./moments.js";
import "./play.js";
import "./replay.js";
import "./seats.js";
import "./share.js";
import "./teach.js";
import "./trouble.js";
import "./wake.js";
import { busy, post, toast, withProgress } from "./net.js";
import { keepLive, refresh, visit } from "./pages.js";
import { remember } from "./settings.js";

function send(url, body, isSlow) {
  return busy(async () => {
    document.getElementById("menu")?.close();
    const answer = await (isSlow ? withProgress(post(url, body)) : post(url, body));
    if (answer) await (answer.go ? visit(answer.go) : refresh());
  });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']:not([download])");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    busy(() => visit(link.href));
  }
  const { post: url, body, confirm: question, language, slow } = event.target.closest("button")?.dataset ?? {};
  if (url && (!question || confirm(question))) send(url, JSON.parse(body ?? "{}"), slow !== undefined);
  if (language) {
    remember("language", language);
    location.reload();
  }
});

document.addEventListener("submit", (event) => {
  if (event.target.getAttribute("method") !== "post") return;
  event.preventDefault();
  const question = event.target.dataset.confirm;
  if (!question || confirm(question)) send(event.target.getAttribute("action"), new FormData(event.target), "slow" in event.target.dataset);
});

document.addEventListener("change", (event) => {
  if (!event.target.matches("[data-submits]") || !event.target.value) return;
  const { limit, tooLarge } = event.target.dataset;
  if (event.target.files[0].size > limit) toast(tooLarge);
  else event.target.form.requestSubmit();
  event.target.value = "";
});

keepLive();
