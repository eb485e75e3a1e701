// This device as the camera. One frame is on its way at a time, so a slow network drops frames instead of queueing them.
import { errorOf, request, sleep, token } from "./net.js";
import { visit } from "./pages.js";

const LONGEST_SIDE = 1600;
const FRAME_MS = 120;
const bar = document.getElementById("filming");
const video = bar.querySelector("video");
const lens = document.getElementById("lens");
const canvas = document.createElement("canvas");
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

/** The size is taken anew each time, because it swaps when the phone is turned. */
function grab() {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
  const [width, height] = [video.videoWidth, video.videoHeight].map((side) => Math.round(side * scale));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d", { willReadFrequently: true }).drawImage(video, 0, 0, width, height);
  // toBlob waits for idle time, which a busy page may not have for seconds.
  const bytes = atob(canvas.toDataURL("image/jpeg", 0.82).split(",")[1]);
  const data = new Uint8Array(bytes.length);
  for (let i = 0; i < bytes.length; i++) data[i] = bytes.charCodeAt(i);
  return data;
}

async function film(takeOver) {
  stop();
  const me = (sender = token());
  const earlier = sessionStorage.getItem("sender");
  sessionStorage.setItem("sender", me);
  sessionStorage.setItem("filming", "on");
  let sentTime = -1;
  while (sender === me) {
    const pause = sleep(FRAME_MS);
    const track = video.srcObject?.getVideoTracks()[0];
    if (track?.readyState !== "live") {
      if (!document.hidden) await open(me);
    } else if (video.paused) {
      await video.play().catch(() => {});
    } else if (!track.muted && video.videoWidth && video.currentTime !== sentTime) {
      sentTime = video.currentTime;
      const url = `/camera/frame?sender=${me}&was=${earlier}${takeOver ? "&take_over" : ""}`;
      const answer = await request(url, { method: "POST", body: grab(), headers: { "Content-Type": "image/jpeg" } });
      if (answer?.response.ok) takeOver = false;
      else if ([403, 409].includes(answer?.response.status)) {
        const why = await errorOf(answer);
        if (sender === me) stop(why, { offerTakeOver: answer.response.status === 409 });
      } else await sleep(800);
    }
    await pause;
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
