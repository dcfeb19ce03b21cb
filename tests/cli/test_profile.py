"""graft profile, and the oneDNN engine."""

import csv
import json

import numpy as np
import onnx
import onnxruntime
import pytest

from support import RUNNABLE_NAMES, assert_close, floats, op_counts, reference_inputs, run_reference, write_model

BRIEF = ["--warm-up", 0, "--repeats", 1]
NET = """g (float[N, 16, 32, 32] x) => (float[N, 10] y) <int64[2] rows = {0, -1}> {
    [conv] a = Conv <pads = [1, 1, 1, 1]> (x, k)
    [norm] b = BatchNormalization (a, one, zero, zero, one)
    [again] c = Conv <pads = [1, 1, 1, 1]> (b, k)
    [side] s = Conv <pads = [1, 1, 1, 1]> (x, k)
    [skip] d = Add (c, s)
    [relu] e = Relu (d)
    [flat] f = Reshape (e, rows)
    [product] g = MatMul (f, w)
    [bias] y = Add (g, t) }"""
HAS_BFLOAT16 = any(flag in open("/proc/cpuinfo").read() for flag in ("avx512_bf16", "avx_ne_convert"))


@pytest.fixture
def net(tmp_path):
    ones = np.ones(16, np.float32)
    return write_model(tmp_path, NET, k=floats(16, 16, 3, 3) / 12, one=ones, zero=0 * ones, w=floats(16384, 10) / 128, t=floats(10))


def by_name(rows):
    return {row["name"]: row for row in rows}


def assert_counted_once(report):
    assert sum(node["time_ms"] for node in report["nodes"]) + report["runtime_ms"] == pytest.approx(report["kernel_ms"])
    assert sum(row["time_ms"] for row in report["op_types"]) + report["runtime_ms"] == pytest.approx(report["kernel_ms"])


@pytest.mark.parametrize("level", ["off", "basic", "extended", "all"])
@pytest.mark.parametrize("name", RUNNABLE_NAMES)
def test_kernel_time_lands_on_the_models_own_nodes(graft, shared, name, level):
    report = graft.json("profile", shared / f"{name}.onnx", "--inputs", shared / "expected" / name, "--optimisation", level, *BRIEF)
    assert report["kernel_ms"] > 0 and report["runtime_ms"] <= 0.05 * report["kernel_ms"]
    assert_counted_once(report)
    graph = onnx.load(shared / f"{name}.onnx", load_external_data=False).graph
    assert sorted(node["op_type"] for node in report["nodes"]) == sorted(node.op_type for node in graph.node if node.op_type != "Constant")
    # A kernel that went to the wrong node would leave a convolution without one.
    assert all(node["kernel"] != "no kernel" for node in report["nodes"] if node["op_type"] == "Conv")


@pytest.mark.parametrize("name", RUNNABLE_NAMES)
def test_the_profiled_kernels_are_those_of_the_bare_runtime(graft, shared, tmp_path, name):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "bare.onnx"), 3
    onnxruntime.InferenceSession(shared / f"{name}.onnx", options)
    graft("profile", shared / f"{name}.onnx", "--inputs", shared / "expected" / name, *BRIEF, "--save-optimised", tmp_path / "ours.onnx")
    assert op_counts(tmp_path / "ours.onnx") == op_counts(tmp_path / "bare.onnx")


def test_fused_kernels_go_back_to_all_their_nodes(graft, net):
    report = graft.json("profile", net, "--dim", "N=2", "--repeats", 7, "--threads", 1)
    nodes = by_name(report["nodes"])
    assert [nodes[name]["kernel"] for name in ("norm", "skip", "relu", "bias")] == ["in conv", "in again", "in again", "in product"]
    assert nodes["conv"]["flops"] == 2 * 2 * 16 * 32 * 32 * 16 * 9 and nodes["conv"]["bytes"] == 4 * (2 * 2 * 16 * 32 * 32 + 16 * 16 * 9)
    assert nodes["again"]["time_ms"] / nodes["relu"]["time_ms"] == pytest.approx(2 * 16 * 9)
    latency = report["latency_ms"]
    assert latency["runs"] == 7 and 0 < latency["min"] <= latency["median"] <= latency["p95"]
    assert report["load_ms"] > 0 and report["peak_memory_bytes"] > 1e6 and report["runtime_ms"] == 0
    assert report["settings"] == {"optimisation": "all", "threads": 1, "engine": "ort"}


def test_a_loop_holds_its_body_once_and_each_call_its_own_share(graft, tmp_path):
    model = write_model(tmp_path, """g (float[64, 64] x, float[8, 8] s) => (float[64, 64] y, float[8, 8] z) <int64 trips = {5}, bool go = {1}> {
        [loop] y = Loop (trips, go, x) <body = b (int64 i, bool c, float[64, 64] v) => (bool d, float[64, 64] u) {
            d = Identity (c)
            [large] u = local.Square (v) }>
        [small] z = local.Square (s) }
        <domain: "local", opset_import: ["" : 18]>
        Square (p) => (q) { [product] q = MatMul (p, p) }""")
    report = graft.json("profile", model, "--repeats", 3)
    assert_counted_once(report)
    outer, inner = by_name(report["nodes"]), by_name(report["inner_nodes"])
    assert outer["loop"]["flops"] == inner["large"]["flops"] == 5 * 2 * 64**3 and outer["small"]["flops"] == 2 * 8**3
    assert outer["loop"]["time_ms"] > inner["large"]["time_ms"] > 0 and inner["large"]["graph"] == "loop/body"
    assert inner["product"]["time_ms"] == pytest.approx(inner["large"]["time_ms"] + outer["small"]["time_ms"])


def test_exports_keep_names_as_text_and_nest_their_events(graft, net, tmp_path):
    model = onnx.load(net)
    model.graph.node[0].name = name = '=1+"a",\\b'
    onnx.save(model, net)
    graft("profile", net, *BRIEF, "--csv", tmp_path / "p.csv", "--trace", tmp_path / "t.json", "--save-optimised", tmp_path / "fused.onnx")
    assert "'" + name in [row["name"] for row in csv.DictReader((tmp_path / "p.csv").open())]
    run, *kernels = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert any(event["name"].startswith(name) for event in kernels) and all(event["ph"] == "X" for event in kernels)
    assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in zip(kernels, [*kernels[1:], {"ts": run["dur"]}]))
    assert op_counts(tmp_path / "fused.onnx")["BatchNormalization"] == 0
    assert any(node.name == f"{name} + norm" for node in onnx.load(tmp_path / "fused.onnx").graph.node)
    x = floats(1, 16, 32, 32)
    assert_close(run_reference(tmp_path / "fused.onnx", x=x), run_reference(net, x=x))


def test_a_baseline_tells_change_from_noise(graft, net, tmp_path):
    before = graft.json("profile", net, *BRIEF)
    before["latency_ms"].update(median=1e6, spread=1)
    rows = by_name(before["nodes"])
    rows["conv"].update(time_ms=1e6, spread_ms=1)
    rows["again"].update(time_ms=1e6, spread_ms=2e6)
    rows["relu"].update(name="gone", time_ms=1)
    (tmp_path / "before.json").write_text(json.dumps(before))
    after = graft.json("profile", net, *BRIEF, "--baseline", tmp_path / "before.json")
    rows = by_name(after["nodes"])
    assert after["before"]["is_beyond_noise"] and rows["conv"]["before"]["is_beyond_noise"] and not rows["again"]["before"]["is_beyond_noise"]
    assert [row["name"] for row in after["removed_nodes"]] == ["gone"]
    assert "It was 1000 s: −100 %" in graft("profile", net, *BRIEF, "--baseline", tmp_path / "before.json", "--by", "op").stdout
    assert "is not a profile" in graft.refuses("profile", net, "--baseline", net)


def test_figures_are_told_with_their_sizes_and_rounded(graft, net):
    assert "in 1 run at N=3." in graft("profile", net, "--dim", "N=3", *BRIEF).stdout
    assert "FLOPs        14.5 M*N\n" in graft("info", net).stdout


def test_a_float16_value_that_a_branch_uses_is_profiled(graft, tmp_path):
    graft("sample", "-o", tmp_path / "half.onnx", "-e", "to-fp16")
    profile = graft.json("profile", tmp_path / "half.onnx", *BRIEF, "--save-optimised", tmp_path / "optimised.onnx")
    assert {"Conv", "If"} <= {node["op_type"] for node in profile["nodes"]}
    onnxruntime.InferenceSession(tmp_path / "optimised.onnx")


def test_a_cost_starts_with_its_largest_factor(graft, tmp_path):
    model = write_model(tmp_path, "g (float[N, N] a, float[N, 50000] b) => (float[N, N] y, float[N, 50000] z) { y = Neg (a) z = Neg (b) }")
    assert "FLOPs        50.0 k*N + N*N\n" in graft("info", model).stdout


def test_a_sweep_runs_each_size(graft, net):
    sweep = graft.json("profile", net, *BRIEF, "--sweep", "N=1..6, 9")["sweep"]
    assert [point["size"] for point in sweep["points"]] == [1, 2, 4, 6, 9]
    assert all(point["per_second"] == pytest.approx(1000 * point["size"] / point["latency_ms"]["median"]) for point in sweep["points"])
    for text, cause in [("N", "A sweep is"), ("N=0..4", "A sweep is"), ("N=4..2", "A sweep is"), ("M=1", '"M"')]:
        assert cause in graft.refuses("profile", net, "--sweep", text)


def runtime_profile(model, folder, feeds):
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix, options.log_severity_level = True, str(folder / "ort"), 3
    runner = onnxruntime.InferenceSession(model, options)
    for _ in range(2):
        runner.run(None, feeds)
    return runner.end_profiling()


@pytest.mark.parametrize("name", ["resnet18-batch1", "bert-dynamic", "silero-vad", "vit-dynamo"])
def test_a_profile_of_the_runtime_is_imported(graft, shared, tmp_path, name):
    path = runtime_profile(shared / f"{name}.onnx", tmp_path, reference_inputs(name))
    report = graft.json("profile", shared / f"{name}.onnx", "--import", path)
    events = json.load(open(path))
    assert report["latency_ms"]["median"] == pytest.approx([event["dur"] for event in events if event["name"] == "model_run"][1] / 1000)
    assert_counted_once(report)
    assert report["kernel_ms"] <= report["latency_ms"]["median"]
    assert report["runtime_ms"] == 0


def test_an_import_finds_nameless_nodes_and_refuses_what_is_no_profile_of_the_model(graft, net, tmp_path):
    path = runtime_profile(net, tmp_path, {"x": floats(1, 16, 32, 32)})
    other = write_model(tmp_path, "g (float[9999] p) => (float[9999] r) { two = Constant <value = float {2}> ()  q = Pow (p, two)  r = Exp (q) }")
    assert "another model" in graft.refuses("profile", other, "--import", path)
    assert "not JSON" in graft.refuses("profile", other, "--import", other)
    own = runtime_profile(other, tmp_path, {"p": floats(9999)})
    assert {node["name"]: node["kernel"] for node in graft.json("profile", other, "--import", own)["nodes"]} == {"@q": "Pow", "@r": "Exp"}


def test_providers_and_engines_are_named(graft, net):
    graft("profile", net, *BRIEF, "--provider", "cpu")
    assert "It has: CPU" in graft.refuses("profile", net, "--provider", "CUDAExecutionProvider")
    assert "ort, onednn, onednn-bf16" in graft.refuses("run", net, "--engine", "tensorrt")


def test_the_peaks_are_measured(graft, net):
    peaks = graft.json("profile", net, *BRIEF, "--roofline")["peaks"]
    assert 1e8 < peaks["flops_per_second"] < 1e15 and 1e8 < peaks["bytes_per_second"] < 1e13


def test_the_profile_shows_which_nodes_ran_on_the_engine(graft, net):
    before = net.read_bytes()

    def on_engine(*options):
        return {node["name"] for node in graft.json("profile", net, *BRIEF, "--engine", "onednn", *options)["nodes"] if node["ran_on"] == "oneDNN"}

    assert on_engine() == {"conv", "again", "side", "product", "bias"}
    assert on_engine("--engine-node", "again", "--engine-node", "product") == {"again", "product"}
    assert net.read_bytes() == before


@pytest.mark.parametrize("name", [name for name in RUNNABLE_NAMES if not any(word in name for word in ("int8", "fp16", "sklearn"))])
def test_the_engine_matches_the_runtime(graft, shared, tmp_path, name):
    source = shared / f"{name}.onnx"
    graft("run", source, "--inputs", shared / "expected" / name, "--engine", "onednn", "-o", tmp_path / "out.npz")
    # The logarithm of a spectrum turns rounding near zero into a larger error.
    assert_close(dict(np.load(tmp_path / "out.npz")), run_reference(source, **reference_inputs(name)), 1e-2 if name == "basic-pitch" else 1e-4)


def test_the_engine_runs_inside_functions_with_their_defaults(graft, tmp_path):
    model = write_model(tmp_path, """g (float[4, 4] x) => (float[4, 4] y) { a = local.Layer (x)  y = local.Layer <slope = 2.0> (a) }
        <domain: "local", opset_import: ["" : 18]>
        Layer <slope: float = 0.5> (p) => (r) { q = MatMul (p, p)  r = LeakyRelu <alpha: float = @slope> (q) }""")
    np.savez(tmp_path / "in.npz", x=floats(4, 4))
    for mode in ([], ["--step"]):
        graft("run", model, "--inputs", tmp_path / "in.npz", "--engine", "onednn", "-o", tmp_path / "out.npz", *mode)
        assert_close(dict(np.load(tmp_path / "out.npz")), run_reference(model, x=floats(4, 4)))


def test_compare_checks_the_runtime_against_the_engine(graft, net, tmp_path):
    rows = {row["node"]: row for row in graft.json("compare", net, "--engine", "onednn")["values"]}
    assert 0 < rows["product"]["max_error"] < 1e-4
    assert "for none of these nodes" in graft.refuses("compare", write_model(tmp_path, "g (float[2] x) => (float[2] y) { y = Neg (x) }"), "--engine", "onednn")


@pytest.mark.skipif(not HAS_BFLOAT16, reason="this CPU has no bfloat16")
def test_compare_shows_what_bfloat16_costs(graft, net):
    rows = {row["node"]: row for row in graft.json("compare", net, "--engine", "onednn-bf16")["values"]}
    assert 35 < rows["conv"]["sqnr_db"] < 65 and rows["relu"]["own"]["max_error"] == 0


def test_bfloat16_is_refused_where_the_cpu_has_none(graft, net):
    graft.env["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    assert "no bfloat16 instructions" in graft.refuses("run", net, "--engine", "onednn-bf16")
    graft("compare", net, "--engine", "onednn")


@pytest.mark.parametrize("text, shape", [
    ("""a = Conv (x, k)  y = If (go) <then_branch = t () => (float[] p) { p = Conv (a, k) }, else_branch = e () => (float[] q) { q = Relu (a) }>""", (1, 2, 3, 3)),
    ("y = MaxPool <kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1> (x)", (1, 2, 2, 2)),
    ("y = AveragePool <kernel_shape = [7, 7], strides = [7, 7]> (x)", (1, 2, 4, 4)),
    ("t = Transpose <perm = [0, 1, 3, 2]> (x)  a = MatMul (x, t)  y = Sigmoid (a)", (1, 2, 3, 0)),
])
def test_the_engine_matches_the_runtime_in_corners(graft, tmp_path, text, shape):
    model = write_model(tmp_path, f"g (float[1, 2, H, W] x, bool go) => (float[] y) {{ {text} }}", k=floats(2, 2, 1, 1))
    feeds = {"x": floats(*shape), "go": np.array(True)}
    np.savez(tmp_path / "in.npz", **feeds)
    graft("run", model, "--inputs", tmp_path / "in.npz", "--engine", "onednn", "-o", tmp_path / "out.npz")
    assert_close(dict(np.load(tmp_path / "out.npz")), run_reference(model, **feeds))


def test_an_engine_node_takes_its_insides_along_or_says_that_it_has_none(graft, tmp_path):
    model = write_model(tmp_path, """g (float[4, 4] x) => (float[4, 4] y) { [call] a = local.Square (x)  [other] y = Neg (a) }
        <domain: "local", opset_import: ["" : 18]>
        Square (p) => (q) { q = MatMul (p, p) }""")
    assert by_name(graft.json("profile", model, *BRIEF, "--engine", "onednn", "--engine-node", "call")["nodes"])["call"]["ran_on"] == "oneDNN"
    assert "none of these nodes" in graft("run", model, "--engine", "onednn", "--engine-node", "other").stderr


def test_time_follows_a_known_branch_and_passes_over_a_duplicate(graft, tmp_path):
    model = write_model(tmp_path, """g (float[64, 64] x) => (float[64, 64] y, float[64, 64] s, float[64, 64] t) <bool go = {1}> {
        [choice] y = If (go) <then_branch = yes () => (float[64, 64] c) { [in1] a = MatMul (x, w)  [in2] b = Sin (a)  [in3] c = MatMul (b, w) },
                              else_branch = no () => (float[64, 64] a) { [never] a = Neg (x) }>
        [one] p = MatMul (w, x)  [two] q = MatMul (w, x)  [sine] s = Sin (p)  [cosine] t = Cos (q) }""", w=floats(64, 64))
    report = graft.json("profile", model, *BRIEF)
    assert_counted_once(report)
    kernels = {node["name"]: node["kernel"] for node in report["nodes"] + report["inner_nodes"]}
    assert [kernels[name] for name in ("in1", "in2", "in3", "never", "sine", "cosine")] == ["MatMul", "Sin", "MatMul", "no kernel", "Sin", "Cos"]
    assert {kernels["one"], kernels["two"]} == {"MatMul", "no kernel"}
