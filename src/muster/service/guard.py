"""Turns away what no route may see: a foreign host or site, a missing token, and a body that is too large."""

import hashlib
import hmac
import ipaddress
import socket
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from muster.files.errors import InputError

MAX_BODY = 1 << 20  # bytes
SHORTEST_TOKEN = 16
POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"
HEADERS = {
    "Content-Security-Policy": f"{POLICY}; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_an_address(host) and ipaddress.ip_address(host).is_loopback)


def _is_an_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


@dataclass(frozen=True)
class Access:
    host: str  # the address on which the service listens
    token: str | None
    names: Collection[str] = ()  # its other host names, as through a proxy

    def __post_init__(self) -> None:
        advice = f"set MUSTER_TOKEN to a secret of at least {SHORTEST_TOKEN} characters"
        if self.token is None and (self.names or not is_loopback(self.host)):
            raise InputError(
                f"other machines could reach {next(iter(self.names), self.host)}, so it needs a token; {advice}"
            )
        if self.token is not None and not (len(self.token) >= SHORTEST_TOKEN and self.token.isascii()):
            raise InputError(f"the token is too short, or has letters beyond ASCII; {advice}")

    def token_of(self, crew: str) -> str | None:
        """Returns a crew's token. It is derived from the dispatcher's token, so a restart keeps it."""
        return self.token and hmac.new(self.token.encode(), crew.encode(), hashlib.sha256).hexdigest()[:32]

    def is_reached_as(self, name: str) -> bool:
        """Whether a request may have this name in its `Host` header.

        Another site could point any name of its own at this machine (DNS rebinding), but it cannot do so with an
        address.
        """
        if is_loopback(name) or name in map(str.lower, self.names):
            return True
        is_own = name in (self.host.lower(), socket.gethostname().lower())
        return not is_loopback(self.host) and (is_own or _is_an_address(name))


class Guard:
    """Middleware that checks each request, and notes in `scope["crew"]` whose token it has. None is the dispatcher."""

    def __init__(self, app: ASGIApp, access: Access, crews: Callable[[], Iterable[str]]) -> None:
        self.app, self.access, self.crews = app, access, crews

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._require_this_site(scope, headers)
            scope["crew"] = self._crew_of(headers) if scope["path"].startswith("/api/") else None
            _require_room_for(int(length) if (length := headers.get("content-length", "")).isdecimal() else 0)
        except HTTPException as refusal:
            await JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)(
                scope, receive, send_safely
            )
            return
        await self.app(scope, _counting(receive), send_safely)

    def _require_this_site(self, scope: Scope, headers: Headers) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self.access.is_reached_as(_name_in(host)):
            raise HTTPException(403, "this service is not known by that host name; give it to `muster serve --names`")
        is_a_page = scope["method"] == "GET" and not scope["path"].startswith("/api/")
        is_from_here = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if origin not in (None, f"http://{host}", f"https://{host}") or not (is_from_here or is_a_page):
            raise HTTPException(403, "a page from another site may neither read nor send anything")

    def _crew_of(self, headers: Headers) -> str | None:
        if self.access.token is None:
            return None
        scheme, _, token = headers.get("authorization", "").partition(" ")
        given = token.strip().encode() if scheme.lower() == "bearer" else b""
        if hmac.compare_digest(given, self.access.token.encode()):
            return None
        for crew in self.crews() if given else ():
            if hmac.compare_digest(given, str(self.access.token_of(crew)).encode()):
                return crew
        raise HTTPException(401, "the token is missing or wrong", {"WWW-Authenticate": "Bearer"})


def _name_in(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _require_room_for(size: int) -> None:
    if size > MAX_BODY:
        raise HTTPException(413, f"the body is larger than the limit of {MAX_BODY:,} bytes")


def _counting(receive: Receive) -> Receive:
    """Wraps `receive` to enforce the limit on a body's size, which a body that comes in chunks does not state."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _require_room_for(size)
        return message

    return counted
