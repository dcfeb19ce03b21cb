"""Usage: write_export.py judge|decoder FOLDER. Writes one of the small exports that the command line's tests use."""

import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[1] / "cli"))

import exports  # noqa: E402

getattr(exports, f"write_{sys.argv[1]}")(Path(sys.argv[2]))
