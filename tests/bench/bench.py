"""Time Graft's launch, and measure its memory, beside Python's onnx package in the same run."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(__file__).resolve().parents[3] / "shared"
DECODERS = {"1k": [], "10k": ["--layers", "200"], "100k": ["--layers", "2000"], "1g": ["--hidden", "1024"]}
PEER = "import sys, onnx; m = onnx.shape_inference.infer_shapes(onnx.load(sys.argv[1])); print('done', flush=True); input()"


@dataclass
class Sample:
    seconds: float
    megabytes: float


def private_megabytes(pid: int) -> float:
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith("RssAnon:"):
            return int(line.split()[1]) * 1024 / 1e6
    return 0


def until_first_line(command: list[str], env: dict[str, str]) -> Sample:
    """The time from launch until the program prints a line, and the most private memory that it had until then."""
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
        process.kill()
    if not line:
        sys.exit(f"{command[0]} ended before it was done")
    return Sample(seconds, max(sizes))


def median_of(runs: int, command: list[str], env: dict[str, str]) -> Sample:
    until_first_line(command, env)  # Brings the files into the page cache.
    samples = [until_first_line(command, env) for _ in range(runs)]
    return Sample(statistics.median(s.seconds for s in samples), statistics.median(s.megabytes for s in samples))


def models(work: Path) -> dict[str, Path]:
    paths = {name: SHARED / "models" / f"{name}.onnx" for name in ("bert-dynamic", "gpt2-12-layers-kv-cache", "llama-32-layers-kv-cache")}
    work.mkdir(parents=True, exist_ok=True)
    for name, options in DECODERS.items():
        paths[name] = work / f"{name}.onnx"
        if not paths[name].exists():
            subprocess.run([sys.executable, SHARED / "tools/make_decoder.py", paths[name], *options], check=True, stdout=sys.stderr)
    return paths


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", required=True)
    parser.add_argument("--work", type=Path, required=True, help="a folder for the generated models")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    if not SHARED.is_dir():
        sys.exit(f"The benchmark needs the models and the generator in {SHARED}")

    results: dict[str, Sample] = {}
    with tempfile.TemporaryDirectory() as home:
        env = {**os.environ, "GRAFT_REPORT_DRAWN": "1", "XDG_CONFIG_HOME": home, "XDG_STATE_HOME": home}
        if not env.get("DISPLAY") and not env.get("WAYLAND_DISPLAY"):
            print("There is no display, so Graft draws off screen.\n")
            env["QT_QPA_PLATFORM"] = "offscreen"
        print("| Model | Graft: drawn with shapes | Private memory | Python: loaded and inferred | Private memory |\n|---|---|---|---|---|")
        for name, path in models(args.work).items():
            ours = results[name] = median_of(args.runs, [args.graft, str(path)], env)
            peer = median_of(args.runs, [sys.executable, "-c", PEER, str(path)], env)
            print(f"| `{name}` | {ours.seconds:.2f} s | {ours.megabytes:.0f} MB | {peer.seconds:.2f} s | {peer.megabytes:.0f} MB |", flush=True)

    goals = [
        ("llama-32-layers-kv-cache drawn", results["llama-32-layers-kv-cache"].seconds, 2, "s"),
        ("private memory of 1g over 1k", results["1g"].megabytes - results["1k"].megabytes, 50, "MB"),
    ]
    print()
    for goal, measured, limit, unit in goals:
        print(f"{goal}: {measured:.2f} {unit}, goal under {limit} {unit}: {'met' if measured < limit else 'MISSED'}")
    return 0 if all(measured < limit for _, measured, limit, _ in goals) else 1


if __name__ == "__main__":
    sys.exit(main())
