// Pages are swapped in place, so that this device's camera, wake lock and voice outlive a click on a link.
// A page with data-live polls that address; each element in the answer replaces the one with its id.
import { request, sleep, toast } from "./net.js";

const parse = (text) => new DOMParser().parseFromString(text, "text/html");
const announce = (name) => document.dispatchEvent(new Event(name));
const tags = new WeakMap();
const markup = new WeakMap();
let shutOut = false;
let visits = 0;
let polls = 0;
let newestPoll = 0;

export async function visit(url, { remember = true } = {}) {
  const mine = ++visits;
  const answer = await request(url, {}, 20);
  if (!answer || mine !== visits) return;
  const text = await answer.blob.text();
  const page = parse(text);
  if (!page.getElementById("main")) return toast(text);
  const samePath = new URL(url, location).pathname === location.pathname;
  const focused = document.activeElement.id;
  if (remember && new URL(url, location).href !== location.href) history.pushState(null, "", url);
  document.title = page.title;
  for (const id of ["header", "main"]) document.getElementById(id).replaceWith(page.getElementById(id));
  if (!samePath) scrollTo(0, 0);
  ((focused && document.getElementById(focused)) || document.getElementById("main")).focus({ preventScroll: true });
  document.querySelector("[data-answer]")?.scrollIntoView({ block: "nearest" });
  begin();
}

/** Each part's markup is noted before a script changes it. Otherwise the first poll would replace it under a finger. */
function begin() {
  for (const part of document.querySelectorAll("main[data-live] :is(div, ul)[id]")) markup.set(part, part.outerHTML);
  announce("page");
}

function swap(fresh) {
  const old = document.getElementById(fresh.id);
  if (!old || (markup.get(old) ?? old.outerHTML) === fresh.outerHTML) return;
  markup.set(fresh, fresh.outerHTML);
  const focused = old.contains(document.activeElement) && document.activeElement;
  for (const { id } of old.querySelectorAll("details[open] > summary[id]")) fresh.querySelector(`#${id}`)?.parentElement.setAttribute("open", "");
  old.replaceWith(fresh);
  if (!focused) return;
  const again = document.getElementById(focused.id);
  if (!again || again.disabled) fresh.tabIndex = -1;
  (again && !again.disabled ? again : fresh).focus({ preventScroll: true });
}

export const swapIn = (text) => [...parse(text).body.children].forEach(swap);

/** A phone that "New code" has shut out keeps nothing of the table, and asks no more. */
function shut(text) {
  const main = document.getElementById("main");
  shutOut = true;
  main.className = "";
  for (const name of Object.keys(main.dataset)) delete main.dataset[name];
  main.replaceChildren(Object.assign(document.createElement("h1"), { textContent: text }));
  announce("page");
  announce("shut-out");
}

/** The answer, unless it is the one that `owner` already has. */
async function news(owner, url) {
  const answer = await request(url, { headers: tags.has(owner) ? { "If-None-Match": tags.get(owner) } : {} });
  if (answer?.response.status === 403) shut(await answer.blob.text());
  return answer?.response.ok && owner.isConnected ? answer : null;
}

export async function refresh() {
  const main = document.getElementById("main");
  const mine = ++polls;
  const answer = main.dataset.live && (await news(main, main.dataset.live));
  if (!answer?.blob.size) return;
  const text = await answer.blob.text();
  if (mine < newestPoll) return;
  newestPoll = mine;
  if (answer.blob.type.includes("json")) {
    const { go, say } = JSON.parse(text);
    // The screen that made the change is on its way there already, and needs no telling.
    if (main.getAttribute("aria-busy") === "true") return;
    if (say) toast(say);
    return visit(go);
  }
  tags.set(main, answer.response.headers.get("ETag"));
  swapIn(text);
  announce("live");
}

async function stream(image) {
  const answer = await news(image, image.dataset.stream);
  if (!answer) return;
  tags.set(image, answer.response.headers.get("ETag"));
  image.hidden = !answer.blob.size;
  if (image.hidden) return;
  const url = URL.createObjectURL(answer.blob);
  image.src = url;
  await image.decode().catch(() => {});
  URL.revokeObjectURL(url);
}

async function repeat(work, ms) {
  while (!shutOut) await Promise.allSettled([work(), sleep(ms)]);
}

export function keepLive() {
  addEventListener("popstate", () => visit(location.href, { remember: false }));
  repeat(refresh, 300);
  repeat(() => Promise.all(document.hidden ? [] : [...document.querySelectorAll("[data-stream]:not(dialog:not([open]) *)")].map(stream)), 300);
  begin();
}
