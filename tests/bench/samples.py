"""Generating and evaluating, beside the Python scripts that they replace."""

import csv
import json
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from measuring import SHARED, Bench, until_first_line
from peers.environment import peer_python

SCRIPTS = Path(__file__).with_name("peers") / "sample_scripts.py"
PROMPT = "The history of the city begins"
TOKEN_COUNT = "60"


def timed_json(*command: str | Path) -> tuple[Any, float]:
    start = time.perf_counter()
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    return json.loads(printed), time.perf_counter() - start


def generating(bench: Bench, python: Path, model: Path) -> None:
    options = ["--text", PROMPT, "--max-tokens", TOKEN_COUNT, "--setting", "eos_token_id=null", "--json"]
    ours = []
    theirs = []
    for _ in range(bench.runs):
        ours.append(timed_json(bench.graft, "generate", model, *options)[0])
        theirs.append(timed_json(python, SCRIPTS, "generate", model, PROMPT, TOKEN_COUNT)[0])
    speed, peer_speed = (statistics.median(run["tokens_per_second"] for run in runs) for runs in (ours, theirs))
    is_met = ours[0]["tokens"] == theirs[0]["tokens"] and speed >= 0.9 * peer_speed
    goal = "the same tokens, 90% of its speed"
    bench.row("Generating: `smollm2`", f"{speed:.1f} tokens/s", f"{peer_speed:.1f} tokens/s", goal, is_met)


def evaluating(bench: Bench, python: Path, model: Path, table: Path) -> None:
    ours, seconds = timed_json(bench.graft, "eval", model, "--inputs", table, "--json")
    theirs, peer_seconds = timed_json(python, SCRIPTS, "eval", model, table)
    ((figure, wanted),) = theirs.items()
    got = ours["models"][0][figure]
    is_met = abs(got - wanted) <= 0.005 * max(wanted, 1) and seconds <= peer_seconds
    cells = f"{figure} {got:.4f}, {seconds:.1f} s", f"{wanted:.4f}, {peer_seconds:.1f} s"
    bench.row(f"Evaluating: `{model.parent.name}` on `{table.name}`", *cells, "within 0.5%, no longer", is_met)


def memory(bench: Bench, model: Path, table: Path) -> None:
    with table.open(encoding="utf-8", newline="") as source:
        header, *rows = csv.reader(source)
    megabytes = []
    for repeats in (1, 10):
        repeated = bench.work / "repeated.csv"
        with repeated.open("w", encoding="utf-8", newline="") as target:
            csv.writer(target).writerows([header, *rows[:400] * repeats])
        command: list[str | Path] = [bench.graft, "eval", model, "--inputs", repeated, "-q"]
        megabytes.append(until_first_line(command, bench.fresh_environment()).megabytes)
    few, many = megabytes
    bench.row(
        "Memory at 4,000 samples: `sst2`", f"{many:.0f} MB", f"at 400: {few:.0f} MB", "within 2%", many <= 1.02 * few
    )


def samples(bench: Bench) -> None:
    exports = bench.work / "exports"
    models = {name: exports / name / "model.onnx" for name in ("resnet50", "sst2", "smollm2")}
    if not SHARED.is_dir() or not all(path.exists() for path in models.values()):
        print(f"\nGenerating and evaluating are skipped. They need {SHARED}, and in {exports}: {', '.join(models)}")
        return
    python = peer_python(bench.work, ("transformers",), "transformers")
    print("\n| Work | Graft | Beside it | Goal | |\n|---|---|---|---|---|")
    generating(bench, python, models["smollm2"])
    for name, table in (("resnet50", "photos.csv"), ("sst2", "sst2.csv"), ("smollm2", "wikitext.csv")):
        evaluating(bench, python, models[name], SHARED / "data" / table)
    memory(bench, models["sst2"], SHARED / "data/sst2.csv")
