// This device as the camera. It sends every change, and of a still table only word that it is still.
import { errorOf, request, sleep, token } from "./net.js";
import { visit } from "./pages.js";
import { Patcher } from "./patches.js";

/** Frames are at least this many seconds apart, which leaves 15 to 20 a second of any camera that has as many. */
const LEAST_STEP = 0.045;
/** Once nothing has moved for so many seconds, the server hears of it only at these steps. */
const ALERT = 1.5;
const STILL_STEP = 0.2;
/** A slow network drops frames, once this many are waiting. */
const MOST_WAITING = 6;
const bar = document.getElementById("filming");
const video = bar.querySelector("video");
const lens = document.getElementById("lens");
let sender = null;

function show(text, { offerTakeOver = false } = {}) {
  bar.hidden = !text;
  bar.querySelector("span").textContent = text;
  bar.querySelector("[data-film='take-over']").hidden = !offerTakeOver;
  video.hidden = !video.srcObject;
  lens.hidden = video.hidden || lens.length < 2;
  document.dispatchEvent(new Event("filming"));
}

function release(stream) {
  stream?.getTracks().forEach((track) => track.stop());
}

function stop(text = "", options = {}) {
  sender = null;
  sessionStorage.removeItem("filming");
  release(video.srcObject);
  video.srcObject = null;
  show(text, options);
}

/** Lenses have names only once the camera is allowed. */
async function listLenses(stream) {
  const current = stream.getVideoTracks()[0].getSettings().deviceId;
  const cameras = (await navigator.mediaDevices.enumerateDevices()).filter((device) => device.kind === "videoinput");
  lens.replaceChildren(...cameras.map(({ label, deviceId }, i) => new Option(label || i + 1, deviceId, false, deviceId === current)));
}

async function open(me) {
  show(bar.dataset.asking);
  const reminder = setTimeout(() => sender === me && show(bar.dataset.unanswered), 10000);
  try {
    const ask = (wish) => navigator.mediaDevices.getUserMedia({ video: { width: { ideal: 1920 }, height: { ideal: 1080 }, ...wish } });
    const chosen = localStorage.getItem("lens");
    const stream = (chosen && (await ask({ deviceId: { exact: chosen } }).catch(() => null))) || (await ask({ facingMode: "environment" }));
    await listLenses(stream);
    if (sender !== me) return release(stream);
    video.srcObject = stream;
    show(bar.dataset.on);
  } catch (error) {
    if (sender === me) stop(error.name === "NotAllowedError" ? bar.dataset.refused : bar.dataset.missing);
  } finally {
    clearTimeout(reminder);
  }
}

/** The second at which the camera took its next frame. A hidden tab is told of none, so the wait is limited. */
function nextFrame() {
  return new Promise((resolve) => {
    const asked = video.requestVideoFrameCallback?.((now, { captureTime }) => resolve((captureTime ?? now) / 1000));
    setTimeout(() => (video.cancelVideoFrameCallback?.(asked), resolve(performance.now() / 1000)), asked ? 1000 * STILL_STEP : 1000 * LEAST_STEP);
  });
}

/** Send what is waiting, in one request at a time. */
async function send(me, query, patcher, waiting) {
  while (sender === me) {
    if (!waiting.length) {
      await sleep(15);
      continue;
    }
    const body = JSON.stringify({ patches: waiting.splice(0) });
    const answer = await request(`/camera/frames?${query}`, { method: "POST", body, headers: { "Content-Type": "application/json" } });
    if (answer?.response.ok) query.delete("take_over");
    else if ([403, 409].includes(answer?.response.status)) {
      const why = await errorOf(answer);
      if (sender === me) stop(why, { offerTakeOver: answer.response.status === 409 });
    } else {
      await sleep(800);
      waiting.length = 0;
      patcher.startAgain();
    }
  }
}

async function film(takeOver) {
  stop();
  const me = (sender = token());
  const query = new URLSearchParams({ sender: me, was: sessionStorage.getItem("sender"), ...(takeOver && { take_over: "" }) });
  sessionStorage.setItem("sender", me);
  sessionStorage.setItem("filming", "on");
  const [patcher, waiting] = [new Patcher(video), []];
  let [lookedAt, sentAt, shown] = [0, 0, -1];
  send(me, query, patcher, waiting);
  while (sender === me) {
    const t = await nextFrame();
    const track = video.srcObject?.getVideoTracks()[0];
    if (sender !== me) return;
    if (track?.readyState !== "live") {
      if (!document.hidden) await open(me);
    } else if (video.paused) {
      await video.play().catch(() => {});
    } else if (!track.muted && video.videoWidth && video.currentTime !== shown && t - lookedAt >= LEAST_STEP && waiting.length < MOST_WAITING) {
      [lookedAt, shown] = [t, video.currentTime];
      const patch = patcher.next(t);
      if (!patch || (!patch.jpeg && t - patcher.movedAt > ALERT && t - sentAt < STILL_STEP)) continue;
      sentAt = t;
      waiting.push(patch);
    }
  }
}

document.addEventListener("click", (event) => {
  const { film: wish, then } = event.target.closest("[data-film]")?.dataset ?? {};
  if (wish === "stop") {
    if (sender) request(`/camera/stop?sender=${sender}`, { method: "POST" });
    stop();
  } else if (wish) film(wish === "take-over");
  if (then) visit(then);
});

document.addEventListener("shut-out", () => stop());
lens.addEventListener("change", () => {
  localStorage.setItem("lens", lens.value);
  release(video.srcObject);
});

if (sessionStorage.getItem("filming")) film(false);
