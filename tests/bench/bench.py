"""Measure Graft beside its peers, in one run. Exits 1 if a goal is missed."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import onnx
from growth import growth
from measuring import SHARED, Bench, until_first_line
from networks import bert_base, resnet50
from peers.crossings import Edge, count_crossings, dot_edges
from peers.environment import peer_python
from peers.netron_viewer import measure_netron
from peers.shape_tools import TOOLS, known_dimensions
from quantizing import quantizing
from samples import samples

LOAD_AND_INFER = "import sys, onnx; m = onnx.shape_inference.infer_shapes(onnx.load(sys.argv[1])); print('done', flush=True); input()"
GOALS = "\n| Work | Graft | Beside it | Goal | |\n|---|---|---|---|---|"
SIMPLIFY_LIMIT = 90
HEAVY_SHARE = 0.02


def launch(bench: Bench) -> None:
    print(GOALS)
    factors = {"llama-32-layers-kv-cache": 50, "gpt2-12-layers-kv-cache": 8, "bert-dynamic": 5}
    for name in bench.exports(*factors):
        factor = factors.get(name, 5)
        ours = bench.launch(name)
        netron = measure_netron(peer_python(bench.work), bench.model(name), 300)
        assert netron, "Netron drew nothing within 300 s"
        is_llama = factor == 50
        met = netron.page_seconds >= factor * ours.seconds and (not is_llama or netron.megabytes >= 10 * ours.megabytes)
        goal = f"{factor}× sooner" + (", 1/10 of the memory" if is_llama else "")
        bench.row(f"Launch: `{name}`", ours, f"Netron {netron.page_seconds:.1f} s, {netron.megabytes:,.0f} MB", goal, met)


def scale(bench: Bench) -> None:
    print(GOALS)
    flat, python = bench.launch("100k-flat"), bench.median([sys.executable, "-c", LOAD_AND_INFER, bench.model("100k-flat")])
    bench.row("Launch: `100k --flat`", flat, f"Python {python}", "no longer, under 1 GB", flat.seconds <= python.seconds and flat.megabytes < 1000)
    small, large = bench.launch("10k"), bench.launch("100k")
    bench.row("Launch: `100k`", large, f"`10k` {small}", "at most 12×", large.seconds <= 12 * small.seconds and large.megabytes <= 12 * small.megabytes)
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        picture = Path(folder, "graph.svg")
        drawn = until_first_line([bench.graft, "render", bench.model("100k"), "--expand", "-o", picture], bench.fresh_environment(), must_print=False)
        megabytes = picture.stat().st_size / 1e6
    met = drawn.seconds <= 3 * python.seconds and drawn.megabytes < 600 and megabytes < 100
    bench.row("The expanded SVG: `100k`", f"{drawn}, a file of {megabytes:.0f} MB", f"Python {python}", "within 3×, 600 MB, 100 MB", met)
    for name in bench.exports("llama-32-layers-kv-cache"):
        added, whole = bench.probe("idioms", bench.model(name))["added"], bench.launch(name).seconds
        bench.row(f"Finding and grouping idioms: `{name}`", f"{added * 1000:.0f} ms", f"the rest of its launch {whole - added:.2f} s", "10%", added <= 0.1 * (whole - added))


def copy_and_sync(files: list[Path], folder: Path) -> float:
    start = time.perf_counter()
    for file in files:
        with Path(shutil.copy(file, folder)).open("rb") as copy:
            os.fsync(copy.fileno())
    return time.perf_counter() - start


def weights(bench: Bench) -> None:
    print(GOALS)
    for name, tiny_name in (("1g", "1k"), ("6g", "6g-tiny")):
        heavy, tiny = bench.launches_by_turns(name, tiny_name)
        bench.row(f"Launch: `{name}`", heavy, f"tiny weights {tiny}", "within 1.2×", heavy.seconds <= 1.2 * tiny.seconds)
        saves, copies = [], []
        for _ in range(bench.runs):
            with tempfile.TemporaryDirectory(dir=bench.work) as folder:
                copies.append(copy_and_sync(list(bench.work.glob(f"{name}.onnx*")), Path(folder)))
            with tempfile.TemporaryDirectory(dir=bench.work) as folder:
                command: list[str | Path] = [bench.graft, "edit", bench.model(name), "-o", Path(folder, "renamed.onnx"), "-e", "rename x hidden"]
                saves.append(until_first_line(command, bench.fresh_environment(), must_print=False))
        save, copy = sorted(saves, key=lambda sample: sample.seconds)[len(saves) // 2], statistics.median(copies)
        bench.row(f"Rename and save: `{name}`", save, f"copy and sync {copy:.2f} s", "within 1.5×, under 300 MB", save.seconds <= 1.5 * copy and save.megabytes < 300)


def frames(bench: Bench) -> None:
    print(GOALS)
    small, large = bench.probe("frames", bench.model("1k")), bench.probe("frames", bench.model("100k"))
    for zoom in sorted(large, key=lambda text: 0 if text == "fit" else -float(text)):
        # 1k cannot be zoomed out as far, and is then seen whole.
        ours, peer = ([times[step] * 1000 for step in ("pan", "zoom", "drag")] for times in (large[zoom], small.get(zoom, small["fit"])))
        met = all(own <= 16 and own <= 1.5 * other for own, other in zip(ours, peer))
        texts = [" / ".join(f"{time:.1f}" for time in times) + " ms" for times in (ours, peer)]
        bench.row(f"Pan / zoom / drag at zoom {zoom}", texts[0], "`1k` " + texts[1], "16 ms, 1.5×", met)
    edits = bench.probe("edits", bench.model("100k"))
    bench.row("An edit until the repaint with shapes", f"{edits['edit'] * 1000:.0f} ms, slowest {edits['slowest_edit'] * 1000:.0f}", "", "50 ms", edits["edit"] <= 0.05)
    bench.row("A key in the search box, slowest", f"{edits['slowest_key'] * 1000:.0f} ms", "", "30 ms", edits["slowest_key"] <= 0.03)


def crossings(bench: Bench) -> None:
    print("\n| Model | Graft | dot |\n|---|---|---|")
    ours, dots = 0, 0
    for model in map(bench.model, bench.exports()):
        drawing = bench.probe("drawing", model)
        if drawing["nodes"] >= 1200:
            continue
        own = count_crossings([Edge(*edge) for edge in drawing["edges"]])
        dot = count_crossings(dot_edges(drawing["boxes"], [edge[:3] for edge in drawing["edges"]]))
        ours, dots = ours + own, dots + dot
        if own or dot:
            print(f"| `{model.stem}` | {own} | {dot} |", flush=True)
    print(GOALS)
    bench.row("Crossings in all", ours, f"dot {dots}", "no more", ours <= dots)


def inference(bench: Bench) -> None:
    print(GOALS)
    times = bench.probe("inference", bench.model("100k"))
    peer = f"`InferShapes` {times['library']:.2f} s"
    bench.row("Full inference: `100k`", f"{times['full']:.2f} s", peer, "no longer", times["full"] <= times["library"])
    edit = f"{times['edit'] * 1000:.1f} ms, slowest {times['slowest_edit'] * 1000:.1f}"
    bench.row("An edit until its shapes", edit, peer, "1/100", times["edit"] <= times["library"] / 100)

    print("\n| Model | Graft | " + " | ".join(TOOLS) + " |\n" + "|---" * (len(TOOLS) + 2) + "|")
    for name in bench.exports("bert-dynamic", "gpt2-12-layers-kv-cache", "llama-32-layers-kv-cache", "llama-int4-matmulnbits", "yunet-dynamic"):
        model = bench.model(name)
        report = json.loads(subprocess.run([bench.graft, "shapes", model, "--json"], stdout=subprocess.PIPE, check=True).stdout)
        own = {value["name"]: value["shape"] for value in report["values"] if "graph" not in value}
        results = [known_dimensions(peer_python(bench.work), tool, model) for tool in TOOLS]
        outputs = next(result[1] for result in results if result)
        total = sum(len(own[value]) for value in outputs)
        cells = []
        for result in [(bench.probe("inference", model)["full"], own), *results]:
            known = sum(dim is not None for value in outputs for dim in result[1].get(value) or []) if result else 0
            cells.append(f"{known / total:.0%}, {result[0] * 1000:,.0f} ms" if result else "fails")
        print(f"| `{name}` | " + " | ".join(cells) + " |", flush=True)


def debugging(bench: Bench) -> None:
    print(GOALS)
    runs = bench.probe("plain-runs", bench.model("1g"))
    bench.row("A repeated plain run: `1g`", f"{runs['graft'] * 1000:.1f} ms", f"bare {runs['bare'] * 1000:.1f} ms", "within 1.05×", runs["graft"] <= 1.05 * runs["bare"])
    # The runtime takes minutes to load 100k whole, and 1k has the same kernels.
    for name, alike in (("1g", "1g"), ("100k", "1k")):
        times = bench.probe("steps", bench.model(name), GRAFT_UNFOLD_ALL="1") | bench.probe("mean-kernel", bench.model(alike))
        step = {key: seconds * 1000 for key, seconds in times.items()}
        ours = f"{step['median']:.1f} ms, p95 {step['p95']:.1f}, the first {step['first']:,.0f}"
        bench.row(f"A step: `{name}`", ours, f"the mean kernel {step['kernel']:.3f} ms", "20 ms more at p95", step["p95"] <= step["kernel"] + 20)
    first = bench.median(bench.probe_command("first-value", bench.model("6g")))
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        usual = until_first_line([sys.executable, Path(__file__).parent / "peers/exposed_value.py", bench.model("6g"), Path(folder, "exposed.onnx")], bench.fresh_environment())
    bench.row("Launch to a first value: `6g`", first, f"Python {usual}", "10× sooner", usual.seconds >= 10 * first.seconds)
    through = until_first_line(bench.probe_command("all-steps", bench.model("6g")), bench.fresh_environment())
    bench.row("All steps: `6g`", through, "", "under 1 GB", through.megabytes < 1000)


def profiling(bench: Bench) -> None:
    print(GOALS)
    times = bench.probe("latencies", bench.model("1g"))
    bench.row("The reported latency: `1g`", f"{times['graft']:.1f} ms", f"bare {times['bare']:.1f} ms", "within 5%", abs(times["graft"] / times["bare"] - 1) <= 0.05)


def engine(bench: Bench) -> None:
    print("\n| Model | Op | The engine | Bare oneDNN | Its speed | ONNX Runtime |\n|---|---|---|---|---|---|")
    for name, make in (("ResNet-50", resnet50), ("BERT-base", bert_base)):
        path = bench.work / f"{name}.onnx"
        if not path.exists():
            onnx.save(make(), path)
        ops = bench.probe("engine-ops", path)
        whole = ops.pop("whole")
        for op, times in sorted(ops.items(), key=lambda item: -item[1]["engine"]):
            speed = times["bare"] / times["engine"]
            missed = speed < 0.9 and times["engine"] >= HEAVY_SHARE * whole["engine"]
            print(f"| {name} | {op} | {times['engine']:.2f} ms | {times['bare']:.2f} ms | {speed:.0%}{', MISSED' * missed} | {times['runtime']:.2f} ms |", flush=True)
            bench.missed += [f"{op} in {name}"] * missed
        print(f"| {name} | The whole model | {whole['engine']:.1f} ms | | | {whole['runtime']:.1f} ms |", flush=True)


def node_count(path: Path) -> int:
    model = onnx.load(path, load_external_data=False)
    nodes = [*model.graph.node, *(node for function in model.functions for node in function.node)]
    for node in nodes:
        nodes += [inner for attribute in node.attribute for inner in attribute.g.node]
    return len(nodes)


def simplified(command: Callable[[Path], list[str | Path]]) -> tuple[int, float] | None:
    """The nodes that a tool leaves and its time, or None when it does not finish."""
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "simple.onnx")
        start = time.perf_counter()
        try:
            subprocess.run(command(target), capture_output=True, check=True, cwd=folder, timeout=SIMPLIFY_LIMIT)
        except subprocess.TimeoutExpired:
            return None
        took = time.perf_counter() - start
        return node_count(target), took


def simplify(bench: Bench) -> None:
    programs = peer_python(bench.work).parent
    print("\n| Model | Nodes | Graft | onnxslim | onnxsim |\n|---|---|---|---|---|")
    nodes, seconds = [0, 0, 0], [0.0, 0.0, 0.0]
    for model in map(bench.model, bench.exports()):
        results = [
            simplified(lambda target: [bench.graft, "edit", model, "-o", target, "-e", "simplify"]),
            simplified(lambda target: [programs / "onnxslim", model, target]),
            simplified(lambda target: [programs / "onnxsim", model, target]),
        ]
        if not results[0]:
            sys.exit(f"Graft did not simplify {model} in {SIMPLIFY_LIMIT} s")
        finished = [result for result in results if result]
        # The sums are over the models that every tool finishes.
        if len(finished) == len(results):
            for tool, (left, took) in enumerate(finished):
                nodes[tool] += left
                seconds[tool] += took
        cells = [f"{result[0]:,}, {result[1]:.2f} s" if result else f"over {SIMPLIFY_LIMIT} s" for result in results]
        print(f"| `{model.stem}` | {node_count(model):,} | " + " | ".join(cells) + " |", flush=True)
    print(GOALS)
    bench.row("Nodes left in all", f"{nodes[0]:,}", f"onnxslim {nodes[1]:,}, onnxsim {nodes[2]:,}", "no more", nodes[0] <= min(nodes[1:]))
    bench.row("Time in all", f"{seconds[0]:.1f} s", f"onnxslim {seconds[1]:.1f} s, onnxsim {seconds[2]:.1f} s", "less", seconds[0] < min(seconds[1:]))


def main() -> int:
    parts = {part.__name__: part for part in (launch, scale, weights, frames, crossings, inference, debugging, profiling, engine, simplify, growth, samples, quantizing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="all, or some of: " + ", ".join(parts))
    parser.add_argument("--graft", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="a folder for the generated models and the peers")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error("there is no part " + ", ".join(unknown))
    if not os.environ.get("DISPLAY") and not os.environ.get("WAYLAND_DISPLAY"):
        print("There is no display, so Graft draws off screen and frames are not flushed.")
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    args.work.mkdir(parents=True, exist_ok=True)
    print(f"Python's onnx is {onnx.__version__}.")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.graft, args.work, Path(folder, "home"), args.runs)
        for name in args.parts or parts:
            parts[name](bench)
    if bench.skipped:
        print(f"\nTables whose real exports were skipped, since {SHARED} is absent: {bench.skipped}. They show a generated decoder.")
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
