"""Keep the dashboard to this computer, since it has no accounts."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from fdcore.loopback import is_loopback


class LocalOnly:
    """Refuses a request unless its sender, its Host header and any Origin header are all local.

    Listening on loopback is not enough: any web page that the user has open can send requests there. Streamlit's own
    check covers only the websocket, and asks an outside service for the public address when it meets a foreign origin.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_local(scope):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose(code=1008)(scope, receive, send)
        else:
            await PlainTextResponse("Open fdcore at localhost, on the computer that runs it.", 403)(
                scope, receive, send
            )


def _is_local(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    sender, _ = scope.get("client") or (None, None)
    try:
        named = [urlsplit(url).hostname for url in (f"//{headers.get('host', '')}", *headers.getlist("origin"))]
    except ValueError:
        return False
    return all(is_loopback(host) for host in (sender, *named))
