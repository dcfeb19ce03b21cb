"""What pip calls to install Graft from its source. It builds and packs the wheel as `./dev package` does."""

import os
import platform
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
# With these pip isolates this Python. They would break the other one, in which Graft is built.
ISOLATING_VARIABLES = ("PYTHONPATH", "PYTHONHOME", "PYTHONNOUSERSITE")


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        sys.exit(f"Graft runs on Linux on x86-64, and this is {sys.platform} on {platform.machine()}.")
    environment = {name: value for name, value in os.environ.items() if name not in ISOLATING_VARIABLES}
    build = ROOT / "build" / environment.get("GRAFT_PRESET", "release")
    subprocess.run([ROOT / "dev", "build", "graft"], env=environment, check=True)
    packing: list[str | Path] = [
        ROOT / "dev",
        "exec",
        "python",
        ROOT / "packaging/make_wheel.py",
        build,
        wheel_directory,
    ]
    printed = subprocess.run(packing, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    return Path(printed.splitlines()[-1]).name


def build_sdist(sdist_directory: str, config_settings: dict[str, Any] | None = None) -> str:
    sys.exit("Graft has no source distribution. Install it from its wheel, or from its git repository.")
