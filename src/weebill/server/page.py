"""The files of the chat page: the scripts of `<weebill-chat>`, and our own around them."""

from __future__ import annotations

from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_OWN = Path(__file__).with_name("static")
_CHAT = Path(__file__).parents[1] / "browser" / "js"
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    # In another site's frame, a click on Allow could be stolen.
    "content-security-policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}


def routes() -> list[Route]:
    async def index(_: Request) -> Response:
        return _response(_OWN / "index.html")

    async def script(request: Request) -> Response:
        path = files.get(request.path_params["name"])
        return _response(path) if path else Response(status_code=404)

    files = {
        **{path.relative_to(_CHAT).as_posix(): path for path in _CHAT.rglob("*.*s")},
        **{f"server/{path.name}": path for path in _OWN.glob("*.*s")},
        # A built site has marked here. It comes from npm, which a server does without.
        "vendor/marked/marked.js": _OWN / "lexer.js",
    }
    return [Route("/", index), Route("/weebill/{name:path}", script)]


def _response(path: Path) -> Response:
    return Response(path.read_bytes(), headers=_HEADERS, media_type=_TYPES.get(path.suffix))
