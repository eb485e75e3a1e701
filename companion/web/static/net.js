// Requests, and telling people when they fail.

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const token = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

let toastTimer;
export function toast(text, seconds = 7) {
  const box = document.getElementById("toast");
  box.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), 1000 * seconds);
}

/** A fetch that gives up, since a phone that has lost its Wi-Fi would wait for minutes. Null if it failed. */
export async function request(url, options = {}, seconds = 6) {
  const limit = new AbortController();
  setTimeout(() => limit.abort(), 1000 * seconds);
  try {
    const response = await fetch(url, { cache: "no-store", signal: limit.signal, ...options });
    const blob = await response.blob();
    document.getElementById("offline").hidden = true;
    return { response, blob };
  } catch {
    document.getElementById("offline").hidden = false;
    return null;
  }
}

export async function errorOf({ response, blob }) {
  const text = await blob.text();
  return response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text).error : text;
}

/**
 * Returns the answer, or null after showing what went wrong. Retry only what the server applies once: for so many
 * `tries`, or for as long as it is still `wanted`.
 */
export async function post(url, body, { tries = 1, seconds = 120, wanted } = {}) {
  const form = body instanceof FormData;
  const options = { method: "POST", body: form ? body : JSON.stringify(body), headers: form ? {} : { "Content-Type": "application/json" } };
  let answer = await request(url, options, seconds);
  for (let i = 1; !answer && (wanted ? wanted() : i < tries); i++) answer = await sleep(700).then(() => request(url, options, seconds));
  if (!answer && wanted) return null;
  if (answer?.response.ok) {
    toast("");
    return JSON.parse(await answer.blob.text());
  }
  // That somebody else was quicker is old news at once.
  toast(answer ? await errorOf(answer) : document.getElementById("toast").dataset.failed, answer?.response.status === 409 ? 2.5 : 7);
  return null;
}

/** Run one change at a time, so that a double tap is one tap. */
export async function busy(work) {
  const main = document.getElementById("main");
  if (main.getAttribute("aria-busy") === "true") return;
  main.setAttribute("aria-busy", "true");
  try {
    await work();
  } finally {
    main.setAttribute("aria-busy", "false");
  }
}

/** Show how far the server has come with learning a board, until `work` is done. */
export async function withProgress(work) {
  const box = document.getElementById("progress");
  const bar = box.querySelector("progress");
  const done = work.finally(() => (box.hidden = true));
  box.hidden = false;
  bar.removeAttribute("value");
  while (!box.hidden) {
    const share = +(await (await request("/teach/progress"))?.blob.text());
    if (share) bar.value = share;
    await Promise.race([done, sleep(250)]);
  }
  return done;
}
