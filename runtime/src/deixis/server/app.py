"""The HTTP routes, and the conversion of exceptions to error responses."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response

from deixis.core.errors import MissingExtraError, OptionError
from deixis.core.escaping import escape_control_characters
from deixis.core.options import DEFAULT_BEAM
from deixis.parsing.parser import Parser
from deixis.server import rasa, schemas
from deixis.server.page import add_root_route
from deixis.server.scheduling import Scheduler, encode_json

MAX_REQUEST_BYTES = 1 << 20

logger = logging.getLogger(__name__)


class _AsciiJsonResponse(JSONResponse):
    def render(self, content: Any) -> bytes:
        """Serialize `content` with `encode_json`."""
        return encode_json(content)


def create_app(parser: Parser, beam: int = DEFAULT_BEAM, threshold: float = 0.0) -> FastAPI:
    """Build the ASGI application. A request to `/parse` or `/parse/batch` can override `beam` and `threshold`."""
    app = FastAPI(
        title="Deixis",
        version=version("deixis"),
        max_body_size=MAX_REQUEST_BYTES,
        exception_handlers={RequestValidationError: _handle_validation_error},
        responses={422: {"model": schemas.ErrorResponse, "description": "A malformed body or an invalid option"}},
        docs_url=None,  # both documentation pages load their scripts from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    scheduler = Scheduler(parser, {"beam": beam, "threshold": threshold})

    # Each route's `name` determines its OpenAPI operation ID, on which generated clients depend.
    @app.post("/parse", name="parse", response_model=schemas.Parse)
    async def parse_text(request: schemas.ParseRequest) -> Response:
        """Parse one utterance. A declined utterance has a `reason` and a null `intent`."""
        with _convert_errors_to_http():
            body = await scheduler.parse_text(request.text, request.to_parser_options())
            return Response(body, media_type=JSONResponse.media_type)

    @app.post("/parse/batch", name="parse_batch", response_model=list[schemas.Parse])
    async def parse_batch(request: schemas.BatchRequest, connection: Request) -> Response:
        """Return one parse for each of `texts`, in order."""
        with _convert_errors_to_http():
            body = await scheduler.parse_batch(request.texts, request.to_parser_options(), connection.is_disconnected)
            return Response(body, media_type=JSONResponse.media_type)

    @app.post("/model/parse", name="parse_for_rasa")
    def parse_for_rasa(request: rasa.RequestBody) -> _AsciiJsonResponse:
        """Return the message that a Rasa bot expects from its NLU server."""
        with _convert_errors_to_http():
            message = rasa.convert_button_payload(request.text, parser.intents)
            if message is None:
                parse = parser.parse(request.text, beam=beam, n_best=beam)
                message = rasa.convert_parse(parse, threshold, parser.intents)
            return _AsciiJsonResponse(message)

    @app.get("/health", name="health")
    async def get_health() -> dict[str, str]:
        """Report that the server is accepting requests."""
        return {"status": "ok"}

    rasa_router = rasa.create_router(parser)
    add_root_route(app, parser.intents, [*app.routes, *rasa_router.routes])
    app.include_router(rasa_router)
    return app


@contextmanager
def _convert_errors_to_http() -> Iterator[None]:
    try:
        yield
    except OptionError as error:
        raise HTTPException(422, escape_control_characters(str(error))) from None
    except MissingExtraError as error:
        raise HTTPException(501, str(error)) from None
    except Exception as error:
        # The exception's message can quote the utterance, so only its type and traceback are logged.
        logger.error("%s while parsing\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
        raise HTTPException(500) from None


async def _handle_validation_error(request: Request, error: RequestValidationError) -> _AsciiJsonResponse:
    first_error = error.errors()[0]
    field_path = ".".join(map(str, first_error["loc"]))
    return _AsciiJsonResponse({"detail": f"{field_path}: {first_error['msg']}"}, 422)
