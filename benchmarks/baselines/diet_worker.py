"""Parses lines with a Rasa model. diet.py runs this script under Rasa's interpreter, which lacks Deixis.

Usage: diet_worker.py MODEL
"""

import asyncio
import json
import sys

import rasa  # type: ignore[import-not-found]
from rasa.core.agent import Agent  # type: ignore[import-not-found]
from rasa.utils.log_utils import configure_structlog  # type: ignore[import-not-found]


async def main(model_path: str) -> None:
    """Write one line of JSON to stdout for each line of stdin."""
    response_stream, sys.stdout = sys.stdout, sys.stderr  # Rasa logs to stdout
    configure_structlog()  # otherwise each parse logs a debug line
    agent = Agent.load(model_path)
    for line in sys.stdin:
        message = await agent.parse_message(line.rstrip("\n"))
        print(json.dumps({"version": rasa.__version__, **message}), file=response_stream, flush=True)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
