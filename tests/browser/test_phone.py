"""A phone as the camera. Its lens is a canvas, and shows each picture until the referee has answered it."""

import base64

import cv2
import numpy as np
from playwright.sync_api import expect

from tests.browser.conftest import PHONE, inspect, tap
from tests.filming import set_table
from tools.studio import film
from tools.studio.script import Deed
from vision.frames.images import encode_jpeg

FAKE_LENSES = """
const canvas = Object.assign(document.createElement("canvas"), { width: 1280, height: 720 });
let picture = null;
window.lenses = [];
window.requests = [];
window.releases = 0;
window.show = async (jpeg) =>
  (picture = await createImageBitmap(new Blob([Uint8Array.from(atob(jpeg), (c) => c.charCodeAt(0))])));
setInterval(() => picture && canvas.getContext("2d").drawImage(picture, 0, 0), 100);
navigator.mediaDevices.getUserMedia = async ({ video }) =>
  (lenses.push(video.deviceId?.exact ?? video.facingMode), canvas.captureStream());
navigator.mediaDevices.enumerateDevices = async () =>
  ["wide", "main"].map((name) => ({ kind: "videoinput", label: name, deviceId: name }));
navigator.wakeLock.request = () => new Promise((resolve) => requests.push(resolve));
window.grant = () => requests.forEach((resolve) => resolve({ released: false, release: async () => releases++ }));
"""
LATE_REFUSAL = """
const { blob } = Response.prototype;
const event = (name) => new Promise((resolve) => document.addEventListener(name, resolve));
const [refused, shutOut] = [event("frame-refused"), event("shut-out")];
Response.prototype.blob = async function () {
  const body = await blob.call(this);
  if (this.status !== 403) return body;
  const text = await body.text();
  const ofAFrame = () => (document.dispatchEvent(new Event("frame-refused")), shutOut);
  body.text = () => (this.url.includes("/camera/frame") ? ofAFrame() : refused).then(() => text);
  return body;
};
"""
"""The phone is shut out while it is still reading why its last frame was refused."""


def test_only_what_has_changed_is_sent_and_then_one_whole_frame(launch, open_page):
    """The frames and their times are handed over one by one, so no clock is involved."""
    sent = open_page(launch("serve").address).evaluate("""async () => {
        const { Patcher } = await import("/static/patches.js");
        const lens = Object.assign(document.createElement("canvas"), { width: 1280, height: 720, videoWidth: 1280, videoHeight: 720 });
        const patcher = new Patcher(lens);
        const show = (t, handAt) => {
            const pen = lens.getContext("2d");
            pen.fillStyle = "tan";
            pen.fillRect(0, 0, 1280, 720);
            pen.fillStyle = "brown";
            if (handAt) pen.fillRect(handAt, 320, 160, 160);
            const patch = patcher.next(t);
            return !patch ? "none" : patch.at ?? (patch.jpeg ? "whole" : "same");
        };
        return [show(1), show(1.2), show(2, 640), show(2.03, 640), show(2.06, 480), show(2.2, 480), show(3, 480), show(9, 480)];
    }""")  # noqa: E501
    assert sent == ["whole", "same", [608, 288], "none", [448, 288], "whole", "same", "whole"]


def test_a_phone_joins_by_the_code_films_in_german_and_is_shut_out(launch, open_page):
    server, scene = launch("serve", "--phones-address", "127.0.0.1"), set_table(pawns={})
    laptop = open_page(server.address)
    image = laptop.get_by_alt_text("QR code for phones")
    expect(image).not_to_have_js_property("naturalWidth", 0)
    code = cv2.resize(cv2.imdecode(np.frombuffer(image.screenshot(), np.uint8), 0), None, fx=3, fy=3)
    # The secret, and so the pattern, is another each time.
    address = cv2.QRCodeDetector().detectAndDecode(code)[0] or cv2.QRCodeDetectorAruco().detectAndDecode(code)[0]
    assert address == server.phones_address
    stranger = open_page(address.split("?")[0], PHONE, "de-DE")
    assert stranger.inner_text("h1") == "Zum Mitmachen bitte den QR-Code auf dem Computer scannen."
    assert stranger.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 248, 236)"
    stranger.close()
    tap(laptop, "#board-standin", "#play")
    expect(laptop.locator("#sentence")).to_contain_text("Red, ring a space")

    phone = open_page(address, PHONE, "de-DE")
    phone.evaluate(f"() => {{ {FAKE_LENSES} }}")

    def show(*move):
        if move:
            film.enact(scene, Deed(*move))
        phone.evaluate(
            "jpeg => show(jpeg).then(() => null)", base64.b64encode(encode_jpeg(scene.photograph())).decode()
        )

    show()
    phone.get_by_role("button", name="Kamera sein").tap()
    expect(phone.locator("#sentence")).to_contain_text("Rot, deck ein Kärtchen auf.")
    phone.locator("#sentence").tap()
    assert phone.evaluate("requests.length") == 1, "asked again while the first request was open"
    phone.evaluate("grant()")
    phone.context.set_offline(True)
    expect(phone.locator("#offline")).to_be_visible()
    phone.context.set_offline(False)
    expect(phone.locator("#offline")).to_be_hidden()
    show("red", 0, 4)
    expect(phone.locator("#sentence")).to_contain_text("Rot, ein Geschenk von Blau")
    phone.select_option("#lens", "main")
    phone.wait_for_function("() => lenses.join() === 'environment,main'")
    phone.set_viewport_size({"width": 800, "height": 390})
    show("red", 4, 2)
    expect(laptop.locator("#sentence")).to_contain_text("Blue, turn a card.")
    assert [(e["from"], e["to"], e["verdict"]) for e in server.events()[12:]] == [(0, 4, "legal"), (4, 2, "legal")]
    assert phone.evaluate("[requests.length, releases]") == [1, 0]
    inspect(phone, "filming")

    phone.evaluate(f"() => {{ {LATE_REFUSAL} }}")
    laptop.goto(server.address + "camera")
    tap(laptop, "#phones-more", "#phones-renew")
    expect(phone.locator("main")).to_have_text("Zum Mitmachen bitte den QR-Code auf dem Computer scannen.")
    expect(phone.locator("#filming")).to_be_hidden()
    phone.wait_for_function("() => releases === 1")
    assert phone.locator("[data-live], [data-stream], main img, main svg").count() == 0
