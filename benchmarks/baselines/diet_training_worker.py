"""Trains DIET and parses texts with it. diet.py runs this script under Rasa's interpreter, which lacks Deixis.

Usage: diet_training_worker.py DIRECTORY
"""

import asyncio
import json
import sys
from pathlib import Path

import rasa  # type: ignore[import-not-found]
from rasa.core.agent import Agent  # type: ignore[import-not-found]
from rasa.model_training import train_nlu  # type: ignore[import-not-found]


def main(directory: Path) -> None:
    """Read config.yml, nlu.json and texts.json from `directory`, and write parses.json to it."""
    model_path = train_nlu(str(directory / "config.yml"), str(directory / "nlu.json"), str(directory / "model"))
    agent = Agent.load(model_path)
    texts = json.loads((directory / "texts.json").read_text(encoding="utf-8"))
    output = {"version": rasa.__version__, "parses": [asyncio.run(agent.parse_message(text)) for text in texts]}
    (directory / "parses.json").write_text(json.dumps(output), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
