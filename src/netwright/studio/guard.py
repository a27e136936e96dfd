"""Keeps other users and web pages from elsewhere out, and our own pages from reaching anywhere else."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from netwright.studio.accounts import is_another_users

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._hosts = app, [name + f":{port}" * (port != 80) for name in ("127.0.0.1", "localhost")]

    def _allows(self, scope: Scope) -> bool:
        """A link elsewhere may lead to the first page, and no further."""
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        is_ours = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        is_link = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
        return host in self._hosts and headers.get("origin") in (None, f"http://{host}") and (is_ours or is_link)

    def _answer(self, scope: Scope) -> ASGIApp:
        if scope["type"] == "lifespan":
            return self._app
        if is_another_users(scope["client"], scope["server"]):
            return PlainTextResponse("This studio is another user's. Start your own, with: netwright studio", 403)
        if not self._allows(scope):
            return PlainTextResponse(f"The studio answers only its own pages. Open http://{self._hosts[0]}/", 403)
        return self._app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._answer(scope)(scope, receive, send_guarded)
