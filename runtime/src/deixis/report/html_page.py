"""Self-contained HTML pages, whose Content-Security-Policy allows only their own inline script and style sheet."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from importlib.resources.abc import Traversable
from string import Template
from typing import Any, NamedTuple


class HtmlPage(NamedTuple):
    """A document, and the Content-Security-Policy that its `meta` element contains."""

    html: str
    policy: str


def render_page(package: str, name: str, data: dict[str, Any], connect_source: str = "'none'") -> HtmlPage:
    """Combine NAME.html, NAME.css and NAME.js of `package` with common.css, common.js and `data` as JSON.

    `connect_source` is the policy's `connect-src`: the origins that the script may send requests to.
    """
    directory, common_directory = files(package), files(__name__)
    style = _read_resources(common_directory / "common.css", directory / f"{name}.css")
    script = _read_resources(common_directory / "common.js", directory / f"{name}.js")
    policy = (
        f"default-src 'none'; script-src {_compute_hash_source(script)}; style-src {_compute_hash_source(style)}; "
        f"connect-src {connect_source}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    html = Template(_read_resources(directory / f"{name}.html")).substitute(
        policy=policy,
        style=style,
        script=script,
        # Escaping "<" prevents a string from closing the script element that contains the data.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return HtmlPage(html, policy)


def _read_resources(*resources: Traversable) -> str:
    return "\n".join(resource.read_text(encoding="utf-8") for resource in resources)


def _compute_hash_source(content: str) -> str:
    return f"'sha256-{b64encode(sha256(content.encode()).digest()).decode()}'"
