"""A phone as the camera. Chromium plays the sample game as its fake camera, in real time."""

import cv2
import numpy as np
from playwright.sync_api import expect

from samples.measure.games import differences
from tests.browser.conftest import PHONE, inspect
from tests.user import SAMPLES, TRUTH
from vision.sources import VideoFile


def write_y4m(path):
    with path.open("wb") as file:
        file.write(b"YUV4MPEG2 W960 H540 F5:1 Ip A1:1 C420jpeg\n")
        for index, frame in enumerate(VideoFile(SAMPLES / "game.mp4").frames()):
            data = cv2.cvtColor(
                cv2.resize(frame.picture, (960, 540), interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2YUV_I420
            )
            # The blank card is held for a while, since the film starts before the first frame is sent.
            file.write((b"FRAME\n" + data.tobytes()) * (25 if index == 0 else index % 2))


def test_a_phone_joins_by_the_code_and_carries_a_whole_game_in_german(launch, chromium, tmp_path):
    write_y4m(film := tmp_path / "game.y4m")
    server = launch("serve", "--phones-address", "127.0.0.1")
    open_page = chromium(
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={film}",
    )
    laptop = open_page(server.address)
    code = cv2.imdecode(
        np.frombuffer(laptop.get_by_alt_text("QR code for phones").screenshot(), np.uint8), cv2.IMREAD_GRAYSCALE
    )
    address = cv2.QRCodeDetector().detectAndDecode(cv2.resize(code, None, fx=3, fy=3))[0]
    assert address == server.phones_address
    stranger = open_page(address.split("?")[0], PHONE, "de-DE")
    assert stranger.inner_text("body") == "Zum Mitmachen bitte den QR-Code auf dem Computer scannen."
    stranger.close()
    laptop.get_by_role("button", name="Start the race").click()
    expect(laptop.locator("#prompt")).to_contain_text("Red: ring a space")

    phone = open_page(address, PHONE, "de-DE")
    phone.evaluate(
        "() => { window.locks = 0; navigator.wakeLock.request = async () => (locks++, { release: async () => {} }) }"
    )
    phone.get_by_role("button", name="Kamera sein").tap()
    expect(phone.locator("#filming")).to_contain_text("Dieses Gerät ist die Kamera.")
    expect(phone.locator("#prompt")).to_contain_text("oberen Etage")
    phone.context.set_offline(True)
    expect(phone.locator("#offline")).to_be_visible()
    phone.context.set_offline(False)
    expect(phone.locator("#offline")).to_be_hidden()
    expect(phone.locator("#dispute")).to_contain_text("Frei und übersprungen: Feld 15")
    expect(laptop.locator("#dispute")).to_contain_text("Free and skipped: space 15")
    phone.set_viewport_size({"width": 800, "height": 390})
    expect(laptop.locator(".board [data-stream]")).to_be_visible()
    expect(phone.locator("#prompt")).to_contain_text("Blau gewinnt!", timeout=240_000)
    expect(laptop.locator("#prompt")).to_contain_text("Blue wins!")
    assert differences(TRUTH, server.events()) == ([], [])
    assert phone.evaluate("locks") == 1
    inspect(phone, "filming")
    film.unlink()
