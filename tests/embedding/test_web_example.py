"""Compares examples/web, in headless Chromium and Firefox, with the Python runtime."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from deixis import Context
from deixis_export.single_file import write_single_file
from tests.embedding.reference import CALLER_VALUES, CROSS_BUILD_TOLERANCE
from tests.support.paths import ROOT

pytestmark = pytest.mark.slow

HTML_TEXT = "add <img src=x>"  # the random decoder exceeds the work budget on most longer texts
EMOJI_TEXT = "🎷🎷 play Björk"
ENTITY_TEXT = "🎷 text Oyelaran Smith that I am late"
NUMBER_TEXT = "two big teas and one small latte"
ANSWER_TEXT, CONTEXT = "ten minutes", {"intent": "CREATE_TIMER", "slot": "DATE_TIME"}
BROWSER_EXECUTABLES = {"chromium": "chromium", "firefox": "firefox-esr"}
RUNTIME_MODULE = "node_modules/onnxruntime-web/dist/ort.wasm.min.mjs"
RUNTIME_BINARY = "node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm"
EXPORT_STEP = "write it with deixis export BUNDLE --single-file parser.onnx"
LOAD_ERRORS = {
    "file_url": "a file:// page cannot load modules: run python3 -m http.server --bind 127.0.0.1 in its directory, "
    "and open http://127.0.0.1:8000",
    "no_webassembly": "WebAssembly is unavailable: enable it for this page, or use another browser",
    "no_packages": f"cannot fetch {RUNTIME_MODULE} (HTTP 404): run npm ci in the page's directory",
    "no_runtime_binary": f"cannot fetch {RUNTIME_BINARY} (HTTP 404): run npm ci in the page's directory",
    "wrong_content_type": f"{RUNTIME_MODULE} has Content-Type text/plain: "
    "configure the server to send .mjs files as text/javascript",
    "no_model": f"cannot fetch parser.onnx (HTTP 404): {EXPORT_STEP}",
    "truncated_model": f"cannot load parser.onnx (100000 bytes): the model is truncated: {EXPORT_STEP}",
}


@pytest.fixture(scope="module")
def invalid_model_paths(home_model, tmp_path_factory):
    directory, content = tmp_path_factory.mktemp("invalid-models"), home_model.onnx_path.read_bytes()
    contents = {"empty": b"", "truncated": content[:100_000], "last_byte_missing": content[:-1], "tag_only": b"\x08"}
    for name, invalid_content in contents.items():
        (directory / name).write_bytes(invalid_content)
    paths = {"html": ROOT / "examples/web/index.html", "encoder": home_model.bundle_path / "encoder.onnx"}
    return paths | {name: directory / name for name in contents}


@pytest.fixture(scope="module")
def page_jobs(home_model, built_in_model, random_decoder_model, invalid_model_paths, tmp_path_factory):
    """The options of each named page, for in_browser.mjs."""
    required_inputs_path = tmp_path_factory.mktemp("web") / "parser.onnx"
    write_single_file(home_model.bundle_path, required_inputs_path, require_inputs=True)
    home_files = {"parser.onnx": home_model.onnx_path}
    model_paths = invalid_model_paths | {
        "parser.onnx": random_decoder_model.onnx_path,
        "home.onnx": home_model.onnx_path,
        "required.onnx": required_inputs_path,
    }
    entity_options = {"entities": [{"start": 8, "end": 22, "slot": "recipient"}]}
    requests = {
        "home_model": {"model": "home.onnx", "texts": home_model.texts},
        "random_decoder_model": {"model": "parser.onnx", "texts": random_decoder_model.texts},
        "intents": {"model": "required.onnx", "texts": home_model.texts, "options": {"intents": ["play_music"]}},
        "entities": {"model": "required.onnx", "texts": [ENTITY_TEXT], "options": entity_options},
        "no_entities": {"model": "required.onnx", "texts": [ENTITY_TEXT]},
        "optional_inputs": {"model": "home.onnx", "texts": [ENTITY_TEXT], "options": entity_options},
        "values": {"model": "home.onnx", "texts": home_model.texts, "values": CALLER_VALUES},
        "resolve": {"model": "home.onnx", "texts": [NUMBER_TEXT], "options": {"resolve": True}},
        "unknown_slot": {"model": "home.onnx", "texts": [], "values": {"room": ["den"], "planet": ["Mars"]}},
    } | {name: {"model": name, "texts": []} for name in invalid_model_paths}
    return {
        "random_decoder": {"files": model_paths, "textsToType": [HTML_TEXT], "parseRequests": requests},
        "built_in": {
            "files": {"parser.onnx": built_in_model.onnx_path},
            "textsToType": [EMOJI_TEXT, " "],
            "parseRequests": {
                "context": {"model": "parser.onnx", "texts": [ANSWER_TEXT], "options": {"context": CONTEXT}}
            },
        },
        "file_url": {"isFileUrl": True},
        "no_webassembly": {"files": home_files, "initScript": "delete globalThis.WebAssembly"},
        "no_packages": {"files": home_files | {RUNTIME_MODULE: None}},
        "no_runtime_binary": {"files": home_files | {RUNTIME_BINARY: None}},
        "wrong_content_type": {"files": home_files, "contentTypes": {".mjs": "text/plain"}},
        "no_model": {"files": {"parser.onnx": None}},
        "truncated_model": {"files": {"parser.onnx": invalid_model_paths["truncated"]}},
    }


@pytest.fixture(scope="module", params=BROWSER_EXECUTABLES)
def page_results(request, require_tools):
    """The results of each of `page_jobs`. All pages share one browser process."""
    require_tools("node", BROWSER_EXECUTABLES[request.param], ROOT / "examples/web/node_modules")
    job = json.dumps({"browserName": request.param, "pages": request.getfixturevalue("page_jobs")}, default=str)
    command = ["node", Path(__file__).with_name("in_browser.mjs")]
    return json.loads(subprocess.check_output(command, input=job.encode(), timeout=300))


@pytest.fixture
def browser_parses(page_results):
    """The parses, or the error message, for each named request."""
    return page_results["random_decoder"]["parses"]


@pytest.mark.parametrize("model_name", ["home_model", "random_decoder_model"])
def test_parse_matches_python(request, browser_parses, model_name):
    model = request.getfixturevalue(model_name)
    model.assert_matches_python(browser_parses[model_name], tolerance=CROSS_BUILD_TOLERANCE)


def test_intents_option_matches_python(browser_parses, home_model):
    home_model.assert_matches_python(browser_parses["intents"], tolerance=CROSS_BUILD_TOLERANCE, intents=["play_music"])


def test_entities_option_matches_python(browser_parses, home_model):
    parses, entities = browser_parses["entities"], {"recipient": ["Oyelaran Smith"]}
    home_model.assert_matches_python(parses, [ENTITY_TEXT], tolerance=CROSS_BUILD_TOLERANCE, entities=entities)
    assert parses != browser_parses["no_entities"]
    assert parses == browser_parses["optional_inputs"]


def test_values_and_resolve_options_match_python(browser_parses, home_model):
    home_model.assert_matches_python(browser_parses["values"], tolerance=CROSS_BUILD_TOLERANCE, entities=CALLER_VALUES)
    home_model.assert_matches_python(browser_parses["resolve"], [NUMBER_TEXT], CROSS_BUILD_TOLERANCE, resolve=True)


def test_context_option_matches_python(page_results, built_in_model):
    parses = page_results["built_in"]["parses"]["context"]
    built_in_model.assert_matches_python(parses, [ANSWER_TEXT], CROSS_BUILD_TOLERANCE, context=Context(**CONTEXT))


def test_parser_errors_name_the_cause(browser_parses):
    assert browser_parses["unknown_slot"] == "the model has no slot named 'planet'"
    assert browser_parses["encoder"] == "the model was not written by deixis export --single-file"
    assert browser_parses["html"] == "the model is not an ONNX file"
    assert browser_parses["empty"] == "the model is empty"
    for name in "truncated", "last_byte_missing", "tag_only":
        assert browser_parses[name] == "the model is truncated"


@pytest.mark.parametrize("page_name", LOAD_ERRORS)
def test_page_names_the_missing_step(page_results, page_name):
    assert page_results[page_name]["initialSnapshot"]["summary"] == f"Error: {LOAD_ERRORS[page_name]}"


def test_page_renders_parse_confidence_and_latency(page_results):
    text, snapshots = EMOJI_TEXT, page_results["built_in"]["snapshots"]
    assert snapshots[text]["elements"] == [["PLAY_MUSIC", text], ["MUSIC_ARTIST_NAME", "Björk"]]
    assert re.fullmatch(r"confidence [01]\.\d\d · [\d.]+ ms", snapshots[text]["summary"])
    assert snapshots[" "]["elements"] == []
    assert snapshots[" "]["summary"].startswith("No parse: the text has no words")


def test_page_renders_every_node_and_escapes_html(page_results, random_decoder_model):
    snapshots = page_results["random_decoder"]["snapshots"]
    labels, element_texts = zip(*snapshots[HTML_TEXT]["elements"], strict=True)
    assert all(labels)  # an element that was parsed from HTML_TEXT would have no label
    slots = list(random_decoder_model.parser.parse(HTML_TEXT, beam=1).frame.all_slots())
    assert len(labels) > sum(len(slot.spans) or 1 for slot in slots) > 0
    assert {slot.name for slot in slots} <= {label.split(" · ")[0] for label in labels}
    assert set(HTML_TEXT) <= set(element_texts[0])
