"""What each edit command costs at ten times the size. Run by itself, it measures only the commands that it is given."""

import argparse
import re
import resource
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from growth_cases import CASES, VERIFIED, Case, Subject
from growth_graphs import LAYOUTS, make_model
from measuring import Bench

MOST_GROWTH = 12
SMALL_UNITS = 1_000
MOST_CPU_SECONDS = 120


@dataclass(frozen=True)
class Growth:
    """CPU seconds of the whole process."""

    small: float
    large: float

    @property
    def factor(self) -> float:
        return self.large / self.small if self.small > 0 else float("inf")


def command_names(graft: Path) -> list[str]:
    """Each command of the table has one example in the help."""
    text = subprocess.run([graft, "edit", "--help"], stdout=subprocess.PIPE, text=True, check=True).stdout
    return re.findall(r"^ +Example: (\S+)", text, re.MULTILINE)


def prepare(bench: Bench, case: Case, layout: str, count: int) -> list[str | Path]:
    """Writes the model, unless it is there, and the recipe. Returns the command line."""
    folder = bench.work.resolve() / "growth"
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / "weight.npy", np.ones((2, 2), np.float32))
    model = folder / f"{case.unit.name}-{layout}-{count}.onnx"
    if not model.exists():
        onnx.save(make_model(case.unit, layout, count), model)
    recipe = folder / f"{count}.graft"
    recipe.write_text("\n".join(case.recipe(Subject(layout, count, str(model)))))
    verifying = [] if case.is_verified else ["--no-verify"]
    return [bench.graft, "edit", model, "--recipe", recipe, "-o", folder / "edited.onnx", *verifying]


def cpu_seconds(bench: Bench, command: list[str | Path]) -> float:
    """User and system time, with that of the worker."""

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))

    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run(
        command, env=bench.fresh_environment(), capture_output=True, text=True, preexec_fn=limit, check=False
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if result.returncode != 0:
        raise ChildProcessError(f"exit code {result.returncode}: {result.stderr[-300:].strip()}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(bench: Bench, case: Case, layout: str, units: int) -> Growth:
    """Other work on the machine only ever adds time, so the least of each size counts. A miss gets more rounds."""
    commands = [prepare(bench, case, layout, count) for count in (units, 10 * units)]
    least = [float("inf")] * len(commands)
    for _ in range(bench.runs):
        for size in (0, 1):
            least[size] = min(least[size], cpu_seconds(bench, commands[size]))
        result = Growth(*least)
        if result.factor <= MOST_GROWTH:
            break
    return result


def report(bench: Bench, names: list[str], layouts: list[str], units: int) -> None:
    print("\n| Command | Work | " + " | ".join(layouts) + " |\n" + "|---" * (len(layouts) + 2) + "|")
    for name in names:
        if name not in CASES:
            print(f"| `{name}` | MISSED: it has no case in growth_cases.py |")
            bench.missed.append(name)
            continue
        cells = []
        for layout in layouts:
            try:
                result = measure(bench, CASES[name], layout, units)
                cell, is_met = f"{result.factor:.1f}×, {result.large:.2f} s", result.factor <= MOST_GROWTH
            except ChildProcessError as error:
                cell, is_met = str(error), False
            cells.append(cell if is_met else f"{cell}, MISSED")
            if not is_met:
                bench.missed.append(f"{name} on {layout}")
        print(f"| `{name}` | {CASES[name].work} | " + " | ".join(cells) + " |", flush=True)


def growth(bench: Bench) -> None:
    report(bench, [*command_names(bench.graft), VERIFIED], list(LAYOUTS), SMALL_UNITS)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", metavar="COMMAND", help="all by default")
    parser.add_argument("--graft", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="a folder for the generated models")
    parser.add_argument("--layout", action="append", choices=LAYOUTS, help="all by default")
    parser.add_argument("--units", type=int, default=SMALL_UNITS, help="in the smaller model")
    parser.add_argument("--runs", type=int, default=5, help="the most rounds for one figure")
    args = parser.parse_args()
    bench = Bench(args.graft, args.work, args.work.resolve() / "growth" / "home", args.runs)
    report(bench, args.commands or [*command_names(args.graft), VERIFIED], args.layout or list(LAYOUTS), args.units)
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
