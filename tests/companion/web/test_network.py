"""The guards, on a real server. Its phones' listener is on loopback here, and asks for the secret all the same."""

import http.client
import json
import os
import socket
import ssl
import threading
import time
from contextlib import ExitStack, closing
from datetime import datetime, timedelta
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from limits.storage import memory

from companion.web import phones
from companion.web.server import Server


@pytest.fixture
def server(session, home):
    with closing(Server(session, home, 0)) as server:
        server.phones.open("127.0.0.1")
        yield server


def ask(server, path, method="GET", body=None, *, phone=True, **headers):
    port = urlsplit(server.phones.address if phone else server.address).port
    trust = ssl.create_default_context(cafile=server.session.store.path.with_name("phones") / "certificate.pem")
    kind, options = (http.client.HTTPSConnection, {"context": trust}) if phone else (http.client.HTTPConnection, {})
    with closing(kind("127.0.0.1", port, timeout=5, **options)) as connection:
        connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def join(server):
    status, headers, _ = ask(server, f"/?key={server.phones.secret}")
    assert (status, headers["Location"]) == (302, "/join")
    return headers["Set-Cookie"].split(";")[0]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_without_the_secret_a_request_gets_nothing(server, method):
    for path in (
        "/",
        "/?key=wrong",
        "/?key=%C3%A4",
        "/static/app.js",
        "/camera/whole.jpg",
        "/phones/code.svg",
        "/act",
        "/nowhere",
    ):
        assert ask(server, path, method)[::2] == (403, b"Scan the QR code on the computer's screen to join.")


def test_the_secret_lets_a_phone_in_until_it_is_renewed(server):
    cookie = join(server)
    status, headers, _ = ask(server, "/", Cookie=cookie)
    assert (status, headers["Content-Security-Policy"].split(";")[0]) == (200, "default-src 'self'")
    assert ask(server, "/phones", "POST", b'{"on": false}', Cookie=cookie)[0] == 403
    assert ask(server, "/phones", "POST", b'{"on": true, "renew": true}', phone=False)[0] == 200
    assert ask(server, "/", Cookie=cookie)[0] == 403


@pytest.mark.parametrize("phone", [False, True])
def test_foreign_hosts_and_origins_are_refused(server, phone):
    mine = {"phone": phone, "Cookie": join(server)}
    assert ask(server, "/camera", "POST", b"{}", Content_Type="application/json", **mine)[0] == 200
    assert ask(server, "/", Host="other.example", **mine)[0] == 403
    server.session.feed.state = "ended"
    assert (
        ask(server, "/camera", "POST", b"{}", Content_Type="application/json", Origin="https://other.example", **mine)[
            0
        ]
        == 403
    )
    assert ask(server, "/camera/whole.jpg", Sec_Fetch_Site="cross-site", **mine)[0] == 403
    assert server.session.feed.state == "ended"


@pytest.mark.parametrize(("path", "size"), [("/act", 10**6), ("/camera/frames?sender=a", 10**7), ("/teach", 10**9)])
def test_a_large_body_is_refused_from_its_header(server, path, size):
    kind = "multipart/form-data; boundary=x"
    assert ask(server, path, "POST", Cookie=join(server), Content_Length=str(size), Content_Type=kind)[0] == 413


def test_a_refused_body_is_not_read(server):
    assert ask(server, "/act", "POST", Content_Length=str(10**9))[0] == 403


def test_guessing_is_slowed_down_and_members_still_get_in(server):
    cookie = join(server)
    assert any(ask(server, "/?key=guess")[0] == 429 for _ in range(200))
    assert ask(server, "/rules", Cookie=cookie)[0] == 200


def test_two_sweeps_of_old_requests_at_once_do_not_trip_over_each_other(session, home, monkeypatch):
    sweeps = []
    timer = SimpleNamespace(start=lambda: None, is_alive=lambda: True)
    threads = SimpleNamespace(RLock=threading.RLock, Timer=lambda _, sweep: sweeps.append(sweep) or timer)
    monkeypatch.setattr(memory, "threading", threads)
    with closing(Server(session, home, 0)) as server:
        server.phones.open("127.0.0.1")
        assert [ask(server, "/nowhere", method, phone=False)[0] for method in ("GET", "POST")] == [404, 404]

        def a_minute_later():
            if sweeps:
                sweeps.pop()()
            return time.time() + 60

        monkeypatch.setattr(memory, "time", SimpleNamespace(time=a_minute_later))
        sweeps[0]()
        assert not sweeps
        assert ask(server, "/rules", phone=False)[0] == 200


def test_a_stalled_handshake_blocks_nobody(server):
    with ExitStack() as silent:
        for _ in range(5):
            silent.enter_context(socket.create_connection(("127.0.0.1", urlsplit(server.phones.address).port)))
        assert ask(server, "/rules", Cookie=join(server))[0] == 200


def test_the_certificate_suits_apple_and_outlives_a_restart(server, home):
    file, address = home / "phones" / "certificate.pem", server.phones.address
    certificate = x509.load_pem_x509_certificate(pem := file.read_bytes())
    assert (
        x509.ExtendedKeyUsageOID.SERVER_AUTH
        in certificate.extensions.get_extension_for_class(x509.ExtendedKeyUsage).value
    )
    assert certificate.not_valid_after_utc - certificate.not_valid_before_utc <= timedelta(days=825)
    assert (certificate.signature_hash_algorithm.name, file.stat().st_mode & 0o77) == ("sha256", 0)
    server.phones.close()
    server.phones.open()
    assert (file.read_bytes(), server.phones.address) == (pem, address)


def test_guests_play_and_film_but_neither_delete_nor_take_reports_or_the_code(server, user, board):
    user.start()
    key = server.session.library.add(board)
    guest = {"Cookie": join(server), "Content_Type": "application/json"}
    for path in ("/games/1/delete", f"/boards/{key}/delete", "/teach/0123456789abcdef/drop"):
        assert ask(server, path, "POST", b"{}", **guest)[0] == 403
    assert [ask(server, path, **guest)[0] for path in ("/problem.zip", "/phones/code.svg")] == [403, 403]
    pages = b"".join(ask(server, path, **guest)[2] for path in ("/", "/games", "/boards", "/camera", "/new/live"))
    assert [word for word in (b"/delete", b"problem.zip", server.phones.secret.encode()) if word in pages] == []
    tap = {"action": {"do": "move", "from": 0, "to": 2}, "game": 1, "version": 12, "request": "a"}
    assert ask(server, "/act", "POST", json.dumps(tap), **guest)[0] == 200
    assert (server.session.store.ids(), key in server.session.library.names()) == ([1], True)
    assert ask(server, "/games/1/delete", "POST", b"{}", phone=False)[0] == 200


def test_a_phones_access_outlives_a_restart_and_ends_with_the_day(session, home, monkeypatch):
    evening = datetime(2030, 5, 4, 20).timestamp()
    clock = SimpleNamespace(time=lambda: evening)
    monkeypatch.setattr(phones, "time", clock)

    def restarted():
        server = Server(session, home, 0)
        server.phones.open("127.0.0.1")
        return closing(server)

    with restarted() as server:
        assert f"Max-Age={9 * 3600};" in ask(server, f"/?key={server.phones.secret}")[1]["Set-Cookie"]
        cookie = join(server)
        os.utime(home / "phones" / "secret", (evening, evening))
    clock.time = lambda: evening + 5 * 3600
    with restarted() as server:
        assert ask(server, "/rules", Cookie=cookie)[0] == 200
    clock.time = lambda: evening + 10 * 3600
    with restarted() as server:
        assert ask(server, "/rules", Cookie=cookie)[0] == 403
        cookie = join(server)
        assert ask(server, "/rules", Cookie=cookie)[0] == 200
        clock.time = lambda: evening + 34 * 3600
        assert ask(server, "/rules", Cookie=cookie)[0] == 403
