import json
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from deixis.server.app import MAX_REQUEST_BYTES
from tests.support.commands import DEIXIS_COMMAND

KITCHEN_TEXT = "turn on the kitchen light"
TEXTS = [KITCHEN_TEXT, "switch off the lamp in the hall", "set the heating to 21 degrees", ""]


@pytest.mark.skipif(sys.platform == "win32", reason="requires POSIX signals")
def test_serve_matches_parser_and_logs_no_utterance(home_bundle, home_parser):
    command = [*DEIXIS_COMMAND, "serve", "--model", str(home_bundle), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            url = next(match[0] for line in server.stdout if (match := re.search(r"http://\S+", line)))
            assert url.startswith("http://127.0.0.1:")
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client, ThreadPoolExecutor(8) as pool:
                responses = pool.map(lambda text: client.post("/parse", json={"text": text}).json(), TEXTS * 8)
                assert list(responses) == [home_parser.parse(text).to_dict() for text in TEXTS] * 8

                message = client.post("/model/parse", json={"text": KITCHEN_TEXT}).json()
                assert message["intent"]["name"] == home_parser.parse(KITCHEN_TEXT).intent
                assert client.post("/parse", json={"text": KITCHEN_TEXT, "intents": ["unknown"]}).status_code == 422
                assert client.get("/health", params={"text": KITCHEN_TEXT}).json() == {"status": "ok"}
                chunks = iter([json.dumps({"text": KITCHEN_TEXT}).encode(), b" " * MAX_REQUEST_BYTES])
                assert client.post("/parse", content=chunks).status_code == 413
        finally:
            server.send_signal(signal.SIGINT)
        log = server.stdout.read()
    assert server.returncode == 0
    assert "kitchen" not in log
    assert "Traceback" not in log


def test_serve_error_names_missing_extra():
    script = "import sys; sys.modules['fastapi'] = None; from deixis.cli import main; main(['serve'])"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 1
    assert re.fullmatch(r"Error: this feature requires the 'serve' extra .*\n", result.stderr)
