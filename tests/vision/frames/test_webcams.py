"""Webcams on each platform. The system's list of cameras and OpenCV's capture are stand-ins."""

import sys
import threading
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import av
import cv2
import cv2_enumerate_cameras
import pytest

from tests.cameras import Capture
from tests.user import ROOT, python
from vision.frames.cameras import open_source
from vision.frames.webcams import Webcam, list_cameras

LAPTOP, USB = ("Built-in", 1, "/laptop"), ("USB camera", 2, "/socket-1")


@pytest.fixture
def machine(monkeypatch):
    """Has cameras `plugged` in, numbered in that order, and notes which were `opened` and what was `set` on them."""
    state = SimpleNamespace(plugged=[USB, LAPTOP], opened=[], set=[], refusals=0)

    def listed(_back_end):
        return [
            SimpleNamespace(index=index, name=name, vid=vendor, pid=7, path=path)
            for index, (name, vendor, path) in enumerate(state.plugged)
        ]

    def opened(number=None, _back_end=None):
        state.opened += [] if number is None else [state.plugged[number]]
        capture = Capture([] if number is None or len(state.opened) <= state.refusals else count())
        capture.set = lambda setting, _value: state.set.append(setting)
        return capture

    monkeypatch.setattr(cv2_enumerate_cameras, "enumerate_cameras", listed)
    monkeypatch.setattr(cv2, "VideoCapture", opened)
    return state


def test_only_the_same_camera_is_opened_again(machine):
    twin, replugged = ("USB camera", 2, "/socket-2"), ("USB camera", 2, "/socket-3")
    machine.plugged = [USB, LAPTOP, twin]
    webcam = Webcam(0)
    webcam.open()
    machine.plugged = [LAPTOP, twin]
    assert not webcam.open().grab()
    machine.plugged = [LAPTOP, twin, replugged]
    webcam.open()
    assert machine.opened == [USB, replugged]


def test_a_mac_is_asked_again_while_it_shows_its_permission_prompt(machine, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    machine.refusals = 1
    with closing(open_source("0")) as camera:
        assert next(filter(None, camera.frames())).picture.shape == (48, 64, 3)


@pytest.mark.parametrize(("platform", "place"), [("win32", 3), ("linux", 1)])
def test_mjpg_is_asked_for_in_each_back_ends_own_order(machine, monkeypatch, platform, place):
    monkeypatch.setattr(sys, "platform", platform)
    Webcam(0).open()
    assert machine.set.index(cv2.CAP_PROP_FOURCC) == place


def test_windows_on_arm_lists_its_cameras_through_pyav(monkeypatch):
    devices = [av.DeviceInfo("@1", "Front", False, ["video"]), av.DeviceInfo("@2", "Microphone", False, ["audio"])]
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setitem(sys.modules, "cv2_enumerate_cameras", None)
    monkeypatch.setattr(av, "enumerate_input_devices", {"dshow": devices}.get)
    assert list_cameras() == {0: "Front"}


def test_a_mac_lists_its_cameras_on_the_main_thread():
    program = """
        import sys, threading, types
        from vision.frames import main_thread, webcams
        listed = lambda back_end: print(threading.current_thread().name) or []
        sys.modules["cv2_enumerate_cameras"] = types.SimpleNamespace(enumerate_cameras=listed)
        sys.platform = "darwin"
        main_thread.attend(0)
        (page := threading.Thread(target=webcams.list_cameras)).start()
        while page.is_alive():
            main_thread.attend(0.01)
    """
    assert python(program, cwd=ROOT).stdout == threading.main_thread().name + "\n"
