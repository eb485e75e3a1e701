"""Guard each request by its Host, its Origin, the QR code's secret and a rate limit."""

from urllib.parse import urlsplit

from flask import Flask, Response, redirect, render_template, request
from flask.typing import ResponseReturnValue
from limits import RateLimitItem, parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from companion.web.context import over_network, phones
from companion.words import _

_COOKIE = "__Host-cakecam"
_OPEN_TO_ALL = ("/static/base.css", "/static/cake.svg")
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
# For each address. Eight screens and a camera on one device need about 70 requests a second.
_STRANGERS, _ANY, _CHANGES = parse("40 per 10 seconds"), parse("1500 per 5 seconds"), parse("250 per 5 seconds")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; media-src 'self' blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(self), microphone=(), geolocation=()",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _refusal(text: str, status: int) -> Response:
    return Response(text, status, mimetype="text/plain")


def _to_a_stranger() -> ResponseReturnValue | None:
    """Answer a phone that has no valid code. It gets one page that says so, and the few files that style that page."""
    text = _("Scan the QR code on the computer's screen to join.")
    if request.method == "GET" and request.path in _OPEN_TO_ALL:
        return None
    if request.headers.get("Sec-Fetch-Mode") == "navigate":
        return render_template("stranger.html", text=text), 403
    return _refusal(text, 403)


def _host_is_ours() -> bool:
    try:
        name = urlsplit(f"//{request.headers.get('Host', '')}").hostname
    except ValueError:
        return False
    return name == phones().host if over_network() else name in _LOOPBACK


def _comes_from_our_page() -> bool:
    """Whether the request comes from our own page, or only follows a link from elsewhere."""
    if request.method == "GET" and request.headers.get("Sec-Fetch-Mode") == "navigate":
        return True
    ours = f"{request.scheme}://{request.headers['Host']}"
    return request.headers.get("Origin", ours) == ours and request.headers.get("Sec-Fetch-Site", "none") in (
        "none",
        "same-origin",
    )


def protect(app: Flask) -> None:
    # The storage sweeps fixed windows in timer threads that race each other, and moving ones under a lock.
    limiter = MovingWindowRateLimiter(MemoryStorage())

    def too_fast(limit: RateLimitItem) -> Response | None:
        if limiter.hit(limit, request.scheme, request.remote_addr or ""):
            return None
        response = _refusal(_("Too many requests. Wait a moment."), 429)
        response.headers["Retry-After"] = "5"
        return response

    @app.before_request
    def admit() -> ResponseReturnValue | None:
        if not _host_is_ours() or not _comes_from_our_page():
            return _refusal(_("This request does not come from cakecam's own page."), 403)
        phones().came |= over_network()
        if over_network() and request.method == "GET" and phones().admits(request.args.get("key", "")):
            response = redirect("/join")
            secret, seconds = phones().secret, phones().seconds_left
            response.set_cookie(_COOKIE, secret, seconds, secure=True, httponly=True, samesite="Lax")
            return response
        if over_network() and not phones().admits(request.cookies.get(_COOKIE, "")):
            return too_fast(_STRANGERS) or _to_a_stranger()
        return too_fast(_ANY if request.method == "GET" else _CHANGES)

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
