"""Locations of the checkout, the example data and the stored artifacts."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
HOME_DATA = ROOT / "examples" / "home"
STORED = ROOT / "tests" / "data" / "stored"
