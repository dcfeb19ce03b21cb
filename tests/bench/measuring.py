"""What the parts of the benchmark share: the models, and the timing of a process from outside."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from decoders import DECODERS, write_decoder

SHARED = Path(__file__).resolve().parents[3] / "shared"


@dataclass
class Sample:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


@dataclass
class Bench:
    graft: Path
    work: Path
    home: Path
    runs: int
    missed: list[str] = field(default_factory=list)
    skipped: int = 0

    def model(self, name: str) -> Path:
        if name not in DECODERS:
            return SHARED / "models" / f"{name}.onnx"
        path = self.work / f"{name}.onnx"
        if not path.exists():
            write_decoder(DECODERS[name], path)
        return path

    def exports(self, *names: str) -> list[str]:
        """These real exports, or with no names all of them. Where they are absent, a generated decoder stands in."""
        if SHARED.is_dir():
            return list(names) or sorted(path.stem for path in SHARED.glob("models/*.onnx"))
        self.skipped += 1
        return ["1k"]

    def fresh_environment(self, **more: str) -> dict[str, str]:
        """With no settings, view state or recovery files from the run before."""
        shutil.rmtree(self.home, ignore_errors=True)
        return {**os.environ, "XDG_CONFIG_HOME": str(self.home), "XDG_STATE_HOME": str(self.home), **more}

    def median(self, command: list[str | Path], **more: str) -> Sample:
        samples = [until_first_line(command, self.fresh_environment(**more)) for _ in range(self.runs + 1)]
        # The first run brings the files into the page cache.
        return Sample(statistics.median(s.seconds for s in samples[1:]), statistics.median(s.megabytes for s in samples[1:]))

    def launch(self, name: str) -> Sample:
        return self.median([self.graft, self.model(name)], GRAFT_REPORT_DRAWN="1", GRAFT_UNFOLD_ALL="1")

    def launches_by_turns(self, first: str, second: str) -> tuple[Sample, Sample]:
        """For two launches so close that a slow spell of the machine would decide between them."""
        rounds = [(self.launch(first), self.launch(second)) for _ in range(3)]
        return min((pair[0] for pair in rounds), key=lambda s: s.seconds), min((pair[1] for pair in rounds), key=lambda s: s.seconds)

    def probe_command(self, probe: str, model: Path) -> list[str | Path]:
        return [self.graft.with_name("graft-probe"), probe, model]

    def probe(self, probe: str, model: Path, **more: str) -> Any:
        return json.loads(subprocess.run(self.probe_command(probe, model), env=self.fresh_environment(**more), stdout=subprocess.PIPE, check=True).stdout)

    def row(self, work: str, ours: object, peer: object, goal: str, met: bool) -> None:
        print(f"| {work} | {ours} | {peer} | {goal} | {'met' if met else 'MISSED'} |", flush=True)
        if not met:
            self.missed.append(work)


def private_megabytes(pid: int) -> float:
    """With that of the processes which it started."""
    try:
        own = sum(int(line.split()[1]) for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith("RssAnon:"))
        children = [int(child) for listing in Path(f"/proc/{pid}/task").glob("*/children") for child in listing.read_text().split()]
    except OSError:
        return 0  # It has just ended.
    return own * 1024 / 1e6 + sum(map(private_megabytes, children))


def until_first_line(command: list[str | Path], env: dict[str, str], must_print: bool = True) -> Sample:
    """The time from launch until the program prints a line or ends, and the most private memory that it had until then."""
    start = time.perf_counter()
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        sizes = [0.0]
        done = threading.Event()

        def watch() -> None:
            while not done.wait(0.01):
                sizes.append(private_megabytes(process.pid))

        watcher = threading.Thread(target=watch)
        watcher.start()
        assert process.stdout
        line = process.stdout.readline()
        seconds = time.perf_counter() - start
        done.set()
        watcher.join()
        sizes.append(private_megabytes(process.pid))
        if must_print:
            process.kill()
    if not line if must_print else process.returncode != 0:
        sys.exit(f"{command[0]} ended before it was done")
    return Sample(seconds, max(sizes))
