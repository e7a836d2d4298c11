"""The evaluation report and the server's page, in one launch of headless Chromium."""

import json
import shutil
import subprocess
from pathlib import Path
from unittest.mock import patch

import pytest
from fastapi import FastAPI

import deixis
from deixis.core import reasons
from deixis.core.errors import MissingExtraError
from deixis.core.frame import Frame, Slot
from deixis.core.result import Parse
from deixis.server import create_app
from tests.support.commands import invoke_cli
from tests.support.paths import ROOT
from tests.support.server import serve_app

pytestmark = pytest.mark.slow

MARKUP = "</script><img src=x onerror=alert(1)><!-- $style"
LONG_INTENT = "GET_ESTIMATED_DEPARTURE_TIME_OF_THE_NEXT_TRAIN"
# text: (reference intent, parsed intent, confidence, baseline's intent)
CASES = {
    "lights on": ("turn_on", "turn_on", 0.9, "turn_off"),
    "all on": ("turn_on", "turn_on", 0.55, "turn_on"),
    "kettle off": ("turn_off", "turn_on", 0.8, "turn_off"),
    "fan on": ("turn_on", None, 0.3, None),
    MARKUP: ("<b>odd</b>", LONG_INTENT, 0.7, None),
}
QUERY_MATCHES = {
    "home": [],
    "file:home.jsonl:3": ["kettle off"],
    "below the threshold": ["fan on"],
    "TURN_OFF": ["kettle off"],
    "onerror": [MARKUP],
}


class ReportParser:
    def __init__(self, path, *_, **__):
        self.is_baseline = path is not None

    def parse_batch(self, texts, **_):
        return [self.parse(text) for text in texts]

    def parse(self, text):
        _, intent, confidence, baseline_intent = CASES[text]
        intent = baseline_intent if self.is_baseline else intent
        return Parse(text, intent and Frame(intent), confidence, None if intent else reasons.LOW_CONFIDENCE)


class ServerParser:
    intents = ("COMBINE", "<b>odd</b>", LONG_INTENT)

    def parse(self, text, now=None, **_):
        if now:
            raise MissingExtraError("install the values extra")
        if text != MARKUP:
            return Parse(text, None, reason=reasons.OUT_OF_SCOPE)
        slot = Slot.from_spans(text, "body", [(0, len(text))], value="<b>", intents=[Frame(LONG_INTENT)])
        return Parse(text, Frame("<b>odd</b>", (slot,)), 0.75)


@pytest.fixture(scope="module")
def results(require_tools, tmp_path_factory):
    require_tools("node", "chromium", ROOT / "examples/web/node_modules")
    directory = tmp_path_factory.mktemp("pages")
    data_path, report_path = directory / "home.jsonl", directory / "report.html"
    data_path.write_text("".join(f"{json.dumps({'text': text, 'intent': case[0]})}\n" for text, case in CASES.items()))
    with patch.object(deixis, "load", ReportParser):
        invoke_cli("evaluate", data_path, "--threshold", 0.505, "--baseline", "old", "--report", report_path)
    app = FastAPI()
    app.mount("/nlu", create_app(ServerParser()))
    with serve_app(app) as (_, _, url):
        job = {
            "chromiumPath": shutil.which("chromium"),
            "reportUrl": report_path.as_uri(),
            "queries": list(QUERY_MATCHES),
            "serverUrl": f"{url}/nlu/",
            "texts": ["who won", MARKUP],
        }
        command = ["node", Path(__file__).with_name("in_browser.mjs")]
        return json.loads(subprocess.check_output(command, input=json.dumps(job).encode(), timeout=300))


def test_pages_render_data_as_text_without_console_errors(results):
    assert results["report"]["errors"] == ["kettle off", MARKUP, "fan on"]
    assert results["report"]["injectedElementCount"] == results["server"]["injectedElementCount"] == 0
    assert results["server"]["consoleErrors"] == []


def test_pages_fit_phone_width(results):
    assert results["report"]["overflowingTexts"] == results["server"]["overflowingTexts"] == []


def test_report_slider_starts_at_threshold_of_run(results):
    assert results["report"]["initialOperatingPoint"] == ["0.505", "80.00", "50.00", "40.00"]
    assert results["report"]["movedOperatingPoint"] == ["0.60", "60.00", "33.33", "20.00"]


def test_report_inputs_match_figures_after_back(results):
    assert results["afterBack"]["displayed"] == results["afterBack"]["recomputed"]


def test_report_filter_matches_reasons_and_paths_only_with_prefix(results):
    assert results["report"]["matchesByQuery"] == QUERY_MATCHES


def test_report_sorts_labels_without_support_last(results):
    by_f1, by_precision, by_recall = results["report"]["intentOrders"]
    assert by_f1 == by_recall == ["<b>odd</b>", "turn_off", "turn_on", LONG_INTENT]
    assert by_precision == ["turn_on", "<b>odd</b>", "turn_off", LONG_INTENT]


def test_report_lists_errors_of_pair_on_click_of_its_label(results):
    assert results["report"]["pairErrors"] == ["kettle off"]


def test_report_has_heading_for_each_frame(results):
    assert results["report"]["headings"] == ["Reference", "Parse, confidence 0.800"]
    assert results["report"]["changeHeadings"] == ["Reference", "Parse, confidence 0.900", "Baseline, confidence 0.900"]


def test_report_lists_changes_from_baseline(results):
    assert results["report"]["comparisonResult"].startswith("1 fixed, 1 broken: no significant difference")
    assert (results["report"]["fixed"], results["report"]["broken"]) == (["lights on"], ["kettle off"])


def test_server_page_shows_parse_reason_or_error(results):
    assert results["server"]["lines"] == {
        "who won": [f"Declined: {reasons.OUT_OF_SCOPE}"],
        MARKUP: ["<b>odd</b>", f'body{MARKUP}→ "<b>"', LONG_INTENT, "Confidence 0.75"],
    }
    assert results["server"]["errorMessage"] == "The request failed: status 501: install the values extra"


def test_server_page_lists_routes_and_intents(results):
    expected_routes = {"POST /parse", "POST /parse/batch", "POST /model/parse"}
    expected_routes |= {"GET /health", "GET /version", "GET /status", "GET /openapi.json"}
    assert sorted(results["server"]["routes"]) == sorted(expected_routes)
    assert results["server"]["intents"] == ["<b>odd</b>", LONG_INTENT]
