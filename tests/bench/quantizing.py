"""`quantize` with default options, beside the best other tool for each model, on samples that neither saw."""

import csv
import json
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measuring import SHARED, Bench
from peers.environment import peer_python

SCRIPT = Path(__file__).with_name("peers") / "quantizers.py"
PEER_TITLES = {
    "nncf": "NNCF",
    "dynamic": "ONNX Runtime, dynamic",
    "dynamic-per-channel": "ONNX Runtime, dynamic for each channel",
    "int4": "ONNX Runtime, MatMulNBits",
}


@dataclass
class Result:
    figures: dict[str, float]
    speed: float
    seconds: float
    megabytes: float

    @property
    def main(self) -> float:
        return next(iter(self.figures.values()))

    def __str__(self) -> str:
        figures = ", ".join(f"{name} {value:.4f}" for name, value in self.figures.items())
        return f"{figures}; {self.speed:.2f}× as fast; {self.megabytes:.0f} MB; made in {self.seconds:.0f} s"


@dataclass
class Case:
    model: str
    kind: str
    table: str
    # Of a table of texts, the rows that the tools get. Photos have a folder of their own for that.
    given: slice | None
    judged: slice
    peer: str
    goal: str = ""
    is_met: Callable[[Result, Result], bool] = lambda ours, peer: True


def keeps_pace(ours: Result, peer: Result) -> bool:
    return ours.speed >= 0.95 * peer.speed


CASES = [
    Case(
        "resnet50",
        "classes",
        "photos.csv",
        None,
        slice(400),
        "nncf",
        "its agreement, 95% of its speed, twice its time",
        lambda ours, peer: ours.main >= peer.main and keeps_pace(ours, peer) and ours.seconds <= 2 * peer.seconds,
    ),
    Case(
        "sst2",
        "classes",
        "sst2.csv",
        slice(272),
        slice(272, None),
        "dynamic",
        "0.985, 95% of its speed",
        lambda ours, peer: ours.main >= 0.985 and keeps_pace(ours, peer),
    ),
    Case(
        "dinov2",
        "embedding",
        "photos.csv",
        None,
        slice(100),
        "dynamic-per-channel",
        "0.995, 95% of its speed",
        lambda ours, peer: ours.main >= 0.995 and keeps_pace(ours, peer),
    ),
    Case(
        "smollm2",
        "text",
        "wikitext.csv",
        slice(100),
        slice(100, None),
        "int4",
        "1.15, under 135 MB",
        lambda ours, peer: ours.main <= 1.15 and ours.megabytes < 135,
    ),
    Case("minilm", "pairs", "stsb.csv", slice(0, None, 5), slice(1, None, 3), "dynamic-per-channel"),
    # NNCF 3.4 stops with an assertion on this one.
    Case("detr", "boxes", "photos.csv", None, slice(60), "dynamic-per-channel"),
    Case("mobilenet", "classes", "photos.csv", None, slice(400), "nncf"),
]


def write_part(table: Path, part: slice, without: slice | None, target: Path) -> Path:
    with table.open(encoding="utf-8", newline="") as source:
        header, *rows = csv.reader(source)
    places = range(len(rows))
    chosen = [rows[place] for place in places[part] if without is None or place not in places[without]]
    if header[0] == "file":
        chosen = [[str(table.parent / row[0]), *row[1:]] for row in chosen]
    with target.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *chosen])
    return target


def run_script(python: Path, *arguments: str | Path) -> Any:
    quiet = {**os.environ, "NNCF_CI": "1", "ORT_DISABLE_TELEMETRY": "1"}
    printed = subprocess.run([python, SCRIPT, *arguments], env=quiet, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(printed.splitlines()[-1])


def measure(bench: Bench, python: Path, case: Case) -> None:
    model = bench.work / "exports" / case.model / "model.onnx"
    table = SHARED / "data" / case.table
    given = (
        write_part(table, case.given, None, bench.work / "given.csv")
        if case.given
        else SHARED / "data/calibration-photos"
    )
    judged = write_part(table, case.judged, case.given, bench.work / "judged.csv")
    paths = [bench.work / f"{case.model}-{maker}.onnx" for maker in ("graft", case.peer)]
    command = "quantize --to int4" if case.peer == "int4" else "quantize"
    start = time.perf_counter()
    subprocess.run([bench.graft, "edit", model, "-o", paths[0], "--inputs", given, "-e", command, "-q"], check=True)
    seconds = [time.perf_counter() - start, run_script(python, "make", case.peer, model, given, paths[1])["seconds"]]
    ours, peer = (
        Result(each["figures"], each["speed"], took, path.stat().st_size / 1e6)
        for each, took, path in zip(
            run_script(python, "judge", case.kind, model, judged, *paths), seconds, paths, strict=True
        )
    )
    if case.goal:
        bench.row(f"`{case.model}`", ours, f"{PEER_TITLES[case.peer]}: {peer}", case.goal, case.is_met(ours, peer))
    else:
        print(f"| `{case.model}` | {ours} | {PEER_TITLES[case.peer]}: {peer} | | |", flush=True)


def quantizing(bench: Bench) -> None:
    exports = bench.work / "exports"
    present = [case for case in CASES if SHARED.is_dir() and (exports / case.model / "model.onnx").exists()]
    if absent := [case.model for case in CASES if case not in present]:
        print(f"\nQuantizing is skipped for {', '.join(absent)}. It needs {SHARED}, and those exports in {exports}.")
    if not present:
        return
    python = peer_python(bench.work, ("transformers", "nncf", "onnx-ir"), "quantizers")
    print("\n| Model | Graft | Beside it | Goal | |\n|---|---|---|---|---|")
    for case in present:
        measure(bench, python, case)
