"""Extracts and runs the code blocks of the documentation."""

import doctest
import re

from tests.support.paths import ROOT


def read_code_blocks(page, *languages):
    """Return the (language, code) pairs of the fenced blocks of `page` that are in one of `languages`."""
    blocks = re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)
    assert blocks
    return blocks


def run_python_blocks(page):
    """Run the Python blocks of `page` in one namespace. Each `pycon` block must print the output that it shows."""
    namespace = {}
    for language, code in read_code_blocks(page, "python", "pycon"):
        if language == "python":
            exec(code, namespace)
        else:
            session = doctest.DocTestParser().get_doctest(code, namespace, page, page, 0)
            result = doctest.DocTestRunner(verbose=False).run(session, clear_globs=False)
            assert result.attempted and not result.failed
            namespace = session.globs
