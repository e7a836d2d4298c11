"""The route `/`: a page on which to try the parser for a browser, and Rasa's greeting for any other client."""

import re
from collections.abc import Iterable
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, PlainTextResponse, Response
from fastapi.routing import APIRoute
from starlette.routing import BaseRoute

from deixis.core.frame import COMBINE
from deixis.report.html_page import render_page
from deixis.server.rasa import format_greeting

_ZERO_WEIGHT = re.compile(r"q=0(\.0*)?")


def add_root_route(app: FastAPI, intents: Iterable[str], routes: Iterable[BaseRoute]) -> None:
    """Add `GET /` to `app`. Its page lists `intents`, and `routes` with the first line of their docstrings."""
    route_rows = [
        (method, route.path, route.description.partition("\n")[0])
        for route in routes
        if isinstance(route, APIRoute) and route.path != app.openapi_url
        for method in sorted(route.methods or ())
    ]
    data = {
        "version": version("deixis"),
        "intents": [intent for intent in intents if intent != COMBINE],
        "routes": [*route_rows, ("GET", app.openapi_url, "Return the OpenAPI description of the bodies and options.")],
    }
    page, greeting = render_page(__name__, "page", data, connect_source="'self'"), format_greeting()
    headers = {"Vary": "Accept", "X-Content-Type-Options": "nosniff"}
    # Browsers ignore `frame-ancestors` in a `meta` element.
    page_headers = {**headers, "Content-Security-Policy": f"{page.policy}; frame-ancestors 'none'"}

    @app.get("/", include_in_schema=False)
    async def get_root(request: Request) -> Response:
        if any(map(_accepts_html, request.headers.get("accept", "").split(","))):
            return HTMLResponse(page.html, headers=page_headers)
        return PlainTextResponse(greeting, headers=headers)


def _accepts_html(media_range: str) -> bool:
    """Return whether an item of an Accept header names HTML with a weight above 0. `*/*` does not name it."""
    media_type, *parameters = (part.strip() for part in media_range.lower().split(";"))
    return media_type == "text/html" and not any(map(_ZERO_WEIGHT.fullmatch, parameters))
