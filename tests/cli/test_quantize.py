"""`quantize`, held to ONNX Runtime on samples that it has not seen."""

from collections import Counter

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from PIL import Image

from exports import write_json
from support import floats, op_counts, run_reference, weights_of, write_model

NET = """
net (float[n, 3, h, w] x) => (float[n, 12] y) {
  [stem] a = Conv <pads = [1, 1, 1, 1], strides = [2, 2]> (x, w0, b0)
  b = Relu (a)
  [depthwise] c = Conv <pads = [1, 1, 1, 1], group = 16> (b, w1)
  d = Relu (c)
  [pointwise] e = Conv (d, w2, b2)
  f = Add (e, b)
  g = Relu (f)
  i = MaxPool <kernel_shape = [2, 2]> (g)
  [grouped] j = Conv <auto_pad = "SAME_UPPER", group = 2> (i, w3, b0)
  k = GlobalMaxPool (j)
  l = Flatten (k)
  [head] y = Gemm <transB = 1> (l, w4, b4)
}"""

CHAIN = """
chain (float[n, 48] x) => (float[n, 40] y) {
  [first] a = MatMul (x, w0)
  b = Tanh (a)
  [second] c = MatMul (b, w1)
  d = Tanh (c)
  [third] y = Gemm (d, w2, b2)
}"""


def write_net(folder, **options):
    shapes = {
        "w0": (16, 3, 3, 3),
        "w1": (16, 1, 3, 3),
        "w2": (16, 16, 1, 1),
        "w3": (16, 8, 3, 3),
        "w4": (12, 16),
        "b0": (16,),
        "b2": (16,),
        "b4": (12,),
    }
    weights = {
        name: floats(*shape, seed=seed) / np.float32(np.sqrt(np.prod(shape[1:])))
        for seed, (name, shape) in enumerate(shapes.items())
    }
    return write_model(folder, options.pop("text", NET), **options, **weights)


def write_chain(folder, text=CHAIN, **changed):
    weights = {
        "w0": floats(48, 70, seed=1) / 7,
        "w1": floats(70, 64, seed=2) / 8,
        "w2": floats(64, 40, seed=3) / 8,
        "b2": floats(40),
    }
    return write_model(folder, text, **(weights | changed))


def picture(seed):
    return floats(1, 3, 12 + 2 * (seed % 3), 12, seed=seed)


def rows(seed):
    return floats(8 + seed % 3, 48, seed=seed)


def write_samples(folder, make, count=24):
    for seed in range(count):
        (folder / "samples" / str(seed)).mkdir(parents=True)
        onnx.save_tensor(numpy_helper.from_array(make(seed), "x"), folder / "samples" / str(seed) / "input_0.pb")
    return folder / "samples"


def quantize(graft, model, samples, command="quantize", name="out.onnx"):
    target = model.with_name(name)
    result = graft.json("edit", model, "-o", target, "-e", command, *(["--inputs", samples] if samples else []))
    onnx.checker.check_model(target, full_check=True)
    return target, result


def error_of(model, quantized, make):
    fused = onnxruntime.InferenceSession(quantized)
    expected = np.concatenate([run_reference(model, x=make(seed))["y"].ravel() for seed in range(1000, 1010)])
    found = np.concatenate([fused.run(None, {"x": make(seed)})[0].ravel() for seed in range(1000, 1010)])
    return np.linalg.norm(found - expected) / np.linalg.norm(expected - expected.mean())


def kernels_of(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path.with_name("optimized.onnx"))
    onnxruntime.InferenceSession(path, options)
    return op_counts(options.optimized_model_filepath)


def forms_in(result):
    return {layer["name"]: layer["form"] for layer in result["quantize"]["layers"]}


def test_convolutions_become_integer_kernels_that_cannot_saturate(graft, tmp_path):
    model = write_net(tmp_path)
    target, result = quantize(graft, model, write_samples(tmp_path, picture))
    kernels = kernels_of(target)
    assert (kernels["QLinearConv"], kernels["QLinearAdd"], kernels["DynamicQuantizeMatMul"], kernels["Conv"]) == (
        4,
        1,
        1,
        0,
    )
    assert Counter(layer["kernel"] for layer in result["quantize"]["layers"]) == {
        "QLinearConv": 4,
        "DynamicQuantizeMatMul": 1,
    }
    assert (
        max(np.abs(weight.astype(int)).max() for weight in weights_of(target).values() if weight.dtype == np.int8) == 64
    )
    assert error_of(model, target, picture) < 0.03
    assert 0 < result["quantize"]["loss"]["value"] < 0.03
    assert (result["quantize"]["calibrated_on"], result["quantize"]["judged_on"]) == (12, 12)
    assert graft.json("check", target)["problems"] == []


def test_the_same_samples_give_the_same_bytes_from_a_recipe(graft, tmp_path):
    model = write_net(tmp_path)
    first, _ = quantize(graft, model, write_samples(tmp_path, picture))
    (tmp_path / "steps.graft").write_text("quantize --samples samples\n")
    graft("edit", model, "-o", tmp_path / "again.onnx", "--recipe", tmp_path / "steps.graft")
    assert (tmp_path / "again.onnx").read_bytes() == first.read_bytes()


@pytest.mark.parametrize("reading", ["--setting size=9", "--image mean=[0,0.1,0.2]", "--config none", "--config other"])
def test_a_line_can_say_how_its_samples_are_read(graft, tmp_path, reading):
    model = write_net(tmp_path)
    for folder, size in [(tmp_path, 12), (tmp_path / "other", 10)]:
        folder.mkdir(exist_ok=True)
        write_json(folder / "preprocessor_config.json", image_processor_type="ViTImageProcessor", size=size)
    (tmp_path / "photos").mkdir()
    for seed in range(6):
        pixels = np.random.default_rng(seed).integers(0, 256, (16, 16, 3), np.uint8)
        Image.fromarray(pixels).save(tmp_path / f"photos/{seed}.png")

    def made_by(line, *arguments):
        (tmp_path / "steps.graft").write_text(f"quantize --samples photos --max-loss 50% {line}")
        graft("edit", model, "-o", "out.onnx", "--recipe", tmp_path / "steps.graft", *arguments, cwd=tmp_path)
        return (tmp_path / "out.onnx").read_bytes()

    assert made_by(reading) == made_by("", *reading.split()) != made_by("")


@pytest.mark.parametrize("target_name", ["tensorrt", "openvino", "qnn"])
def test_each_target_gets_its_form(graft, tmp_path, target_name):
    model = write_net(tmp_path, text=NET.replace("n, 3, h, w", "1, 3, 12, 12").replace("n, 12", "1, 12"))
    fixed = lambda seed: floats(1, 3, 12, 12, seed=seed)  # noqa: E731
    target, result = quantize(
        graft, model, write_samples(tmp_path, fixed), f"quantize --for {target_name} --max-loss 10%"
    )
    assert set(forms_in(result).values()) == {"static"}
    assert graft.json("check", target, "--target", target_name)["problems"] == []
    assert error_of(model, target, fixed) < 0.1
    weights = weights_of(target)
    zero_points = [weights[node.input[2]] for node in onnx.load(target).graph.node if node.op_type == "QuantizeLinear"]
    if target_name == "tensorrt":
        assert {(point.dtype.name, int(point)) for point in zero_points} == {("int8", 0)}
        assert not any(weight.dtype == np.int32 for weight in weights.values())
    else:
        assert {point.dtype.name for point in zero_points} == {"uint8"}


def test_only_the_layer_that_does_the_harm_is_spared(graft, tmp_path):
    def spiky(seed):
        """One row is so large that a range for all leaves nothing of the others. Tanh then hides it."""
        sample = rows(seed)
        sample[0] *= 60
        return sample

    model = write_chain(tmp_path)
    target, result = quantize(graft, model, write_samples(tmp_path, spiky))
    assert forms_in(result) == {"first": "weight-only", "second": "dynamic", "third": "dynamic"}
    assert any(note.startswith("first computes in float") for note in result["notes"])
    assert error_of(model, target, spiky) < 0.05


def test_layers_take_the_forms_that_are_chosen_for_them(graft, tmp_path):
    model, samples = write_chain(tmp_path), write_samples(tmp_path, rows)
    _, result = quantize(graft, model, samples, "quantize --layer first=Weight-only --layer third=float")
    assert forms_in(result) == {"first": "weight-only", "second": "dynamic", "third": "float"}
    for choice, words in {
        "frist=float": '"first"',
        "first=4-bit": "dynamic, weight-only, float",
        "first": "no form",
    }.items():
        assert words in graft.refuses(
            "edit", model, "-o", tmp_path / "no.onnx", "--inputs", samples, "-e", f"quantize --layer {choice}"
        )


def test_each_row_of_a_batch_is_judged(graft, tmp_path):
    def tied(seed):
        """All rows but the first are scaled down so far that one range for all leaves nothing of them."""
        sample = floats(8, 48, seed=seed)
        sample[1:] /= 1000
        return sample

    model = write_chain(tmp_path, CHAIN.replace(" y", " logits"), b2=np.zeros(40, np.float32))
    target, result = quantize(graft, model, write_samples(tmp_path, tied))
    assert "12 batches and judged on 12 others, which hold 96 samples" in str(result)
    assert "So few samples" not in str(result)
    x = tied(1000)
    answers = [onnxruntime.InferenceSession(path).run(None, {"x": x})[0].argmax(1) for path in (model, target)]
    assert (answers[0] == answers[1]).sum() >= 7


def test_channels_with_outliers_are_smoothed(graft, tmp_path):
    sizes = np.where(np.arange(48) % 16 == 0, 200, 1).astype(np.float32)
    model = write_chain(tmp_path, w0=floats(48, 70) / 7 / sizes[:, None])
    target, result = quantize(graft, model, write_samples(tmp_path, lambda seed: rows(seed) * sizes))
    assert set(forms_in(result).values()) == {"dynamic"}
    assert error_of(model, target, lambda seed: rows(seed) * sizes) < 0.04


@pytest.mark.parametrize("norm", ["m = LayerNormalization (x, g, s)", "u = Mul (x, g)\n m = Add (u, s)"])
def test_smoothing_goes_into_the_normalization_before(graft, tmp_path, norm):
    sizes = np.where(np.arange(48) % 16 == 0, 200, 1).astype(np.float32)
    text = CHAIN.replace("[first] a = MatMul (x,", f"{norm}\n[first] a = MatMul (m,")
    model = write_chain(tmp_path, text, w0=floats(48, 70) / 7 / sizes[:, None], g=sizes, s=sizes / 2)
    target, result = quantize(graft, model, write_samples(tmp_path, rows))
    assert set(forms_in(result).values()) == {"dynamic"}
    assert weights_of(target)["g"].max() < 20
    assert error_of(model, target, rows) < 0.04


def test_a_kept_layer_has_its_own_weights(graft, tmp_path):
    model = write_net(tmp_path)
    target, result = quantize(graft, model, write_samples(tmp_path, picture), "quantize --keep pointwise")
    assert forms_in(result)["pointwise"] == "float"
    assert np.array_equal(weights_of(target)["w2"], weights_of(model)["w2"])
    assert kernels_of(target)["QLinearConv"] == 3


def test_a_loss_that_cannot_be_held_writes_nothing(graft, tmp_path):
    model = write_chain(tmp_path)
    told = graft.refuses(
        "edit",
        model,
        "-o",
        tmp_path / "out.onnx",
        "--inputs",
        write_samples(tmp_path, rows),
        "-e",
        "quantize --max-loss 0,001%",
    )
    assert "No quantized version holds the loss" in told
    assert not (tmp_path / "out.onnx").exists()


def test_without_samples_nothing_is_calibrated(graft, tmp_path):
    model = write_net(tmp_path)
    target, result = quantize(graft, model, None)
    assert Counter(forms_in(result).values()) == {"weight-only": 4, "dynamic": 1}
    assert op_counts(target)["QuantizeLinear"] == 0
    assert result["quantize"]["loss"] is None
    assert any("the answers were not checked" in note for note in result["notes"])
    assert error_of(model, target, picture) < 0.04


@pytest.mark.parametrize(
    ("command", "count", "words"),
    [
        ("quantize --for tensorrt", 0, "only samples can give those"),
        ("quantize --max-loss 1%", 0, "only on samples"),
        ("quantize --max-loss 2", 8, "write 2%"),
        ("quantize --max-loss little", 8, '"little" is not'),
        ("quantize", 2, "at least 4 samples"),
        ("quantize --for qnn", 8, "make-static"),
        ("quantize --to int4 --for qnn", 8, "For QNN it writes int8"),
        ("quantize --keep first,second,third", 8, "nothing to quantize"),
    ],
)
def test_what_cannot_be_done_is_refused(graft, tmp_path, command, count, words):
    inputs = ["--inputs", write_samples(tmp_path, rows, count)] if count else []
    assert words in graft.refuses("edit", write_chain(tmp_path), "--dry-run", "-e", command, *inputs)


def test_a_quantized_model_and_a_weight_with_nan_are_refused(graft, tmp_path):
    target, _ = quantize(graft, write_chain(tmp_path), None)
    assert "quantized already" in graft.refuses("edit", target, "--dry-run", "-e", "quantize")
    broken = write_chain(tmp_path, w1=np.full((70, 64), np.nan, np.float32))
    assert '"w1" holds NaN' in graft.refuses("edit", broken, "--dry-run", "-e", "quantize")


def test_samples_make_four_bits_closer(graft, tmp_path):
    mixing = floats(6, 48)
    alike = lambda seed: floats(60, 6, seed=seed) @ mixing / 2 + floats(60, 48, seed=seed) / 20  # noqa: E731
    model = write_chain(tmp_path)
    plain, _ = quantize(graft, model, None, "quantize --to int4", "plain.onnx")
    compensated, result = quantize(graft, model, write_samples(tmp_path, alike), "quantize --to int4")
    assert set(forms_in(result).values()) == {"4-bit"}
    assert error_of(model, compensated, alike) < 0.7 * error_of(model, plain, alike) < 0.14
    for node in onnx.load(compensated).graph.node:
        settings = {attribute.name: attribute.i for attribute in node.attribute}
        assert node.op_type != "MatMulNBits" or (settings["accuracy_level"], settings["block_size"]) == (4, 32)


@pytest.mark.parametrize("head", ["t = Transpose (table)", "t = Identity (copy)"])
def test_a_tied_embedding_is_stored_once(graft, tmp_path, head):
    nodes = f"a = Gather (table, x)\n b = MatMul (a, w)\n {head}\n y = MatMul (b, t)"
    text = f"tied (int64[1, n] x) => (float[1, n, 300] y) {{ {nodes} }}"
    table = floats(300, 64)
    model = write_model(
        tmp_path, text, table=table, w=floats(64, 64, seed=1), **({"copy": table.T.copy()} if "copy" in head else {})
    )
    target, _ = quantize(graft, model, None, "quantize --to int4")
    assert [weight.shape for weight in weights_of(target).values() if weight.size >= table.size // 2] == [(300, 2, 32)]
    assert error_of(model, target, lambda seed: np.random.default_rng(seed).integers(-300, 300, (1, 5))) < 0.12


def test_a_shared_weight_stays_shared(graft, tmp_path):
    text = "twice (float[n, 48] x) => (float[n, 48] y) { a = MatMul (x, w)\n b = Tanh (a)\n y = MatMul (b, w) }"
    model = write_model(tmp_path, text, w=floats(48, 48) / 7)
    target, _ = quantize(graft, model, write_samples(tmp_path, rows))
    assert [weight.dtype.name for weight in weights_of(target).values() if weight.ndim == 2] == ["int8"]
    assert error_of(model, target, rows) < 0.04


@pytest.mark.parametrize(("width", "op", "error"), [("int8", "MatMulInteger", 0.04), ("int4", "MatMulNBits", 0.1)])
def test_layers_in_both_branches_share_their_weight(graft, tmp_path, width, op, error):
    text = """merged (float[n, 48] x) => (float[n, 48] y) {
      m = ReduceSum <keepdims = 0> (x)
      c = Greater (m, zero)
      y = If (c) <then_branch = a () => (float[n, 48] u) { u = MatMul (x, w) },
                  else_branch = b () => (float[n, 48] v) { t = MatMul (x, w)\n v = Neg (t) }> }"""
    model = write_model(tmp_path, text, w=floats(48, 48), zero=np.array(0, np.float32))
    target, _ = quantize(graft, model, write_samples(tmp_path, rows), f"quantize --to {width}")
    assert op_counts(target)[op] == 2
    assert len([weight for weight in weights_of(target).values() if weight.size > 1000]) == 1
    assert error_of(model, target, rows) < error


def test_a_pool_whose_integer_kernel_would_fail_stays_float(graft, tmp_path):
    text = NET.replace("MaxPool <kernel_shape = [2, 2]>", "AveragePool <kernel_shape = [2, 2], dilations = [1, 1]>")
    model = write_net(tmp_path, text=text, header='ir_version: 10, opset_import: ["" : 19]')
    target, _ = quantize(graft, model, write_samples(tmp_path, picture))
    assert (kernels_of(target)["QLinearConv"], kernels_of(target)["AveragePool"]) == (4, 1)


def test_four_bits_of_a_float16_model_are_right_unoptimized(graft, tmp_path):
    text = "half (float16[n, 96] x) => (float16[n, 48] y) { y = MatMul (x, w) }"
    weight, x = floats(96, 48).astype(np.float16), floats(17, 96, seed=1).astype(np.float16)
    target, _ = quantize(graft, write_model(tmp_path, text, w=weight), None, "quantize --to int4")
    expected = x.astype(float) @ weight
    assert np.linalg.norm(run_reference(target, x=x)["y"] - expected) < 0.1 * np.linalg.norm(expected)


def test_a_sample_that_cannot_be_read_is_named_and_the_verdict_claims_no_more_than_it_covers(graft, tmp_path):
    samples = write_samples(tmp_path, rows)
    (samples / "3/input_0.pb").write_bytes(b"no tensor")
    commands = ["-e", "set-opset 21", "-e", "quantize"]
    told = graft("edit", write_chain(tmp_path), "-o", tmp_path / "out.onnx", "--inputs", samples, *commands).stderr
    assert "1 sample could not be read" in told
    assert "That leaves out quantize" in told


def test_a_channel_of_tiny_weights_keeps_its_bias(graft, tmp_path):
    weight = floats(4, 3, 3, 3)
    weight[0] *= 1e-12
    text = "dead (float[1, 3, h, 12] x) => (float[1, 4, ?, 10] y) { y = Conv (x, w, b) }"
    model = write_model(tmp_path, text, w=weight, b=np.float32([9, 0, 0, 0]))
    target, result = quantize(graft, model, write_samples(tmp_path, picture))
    assert set(forms_in(result).values()) == {"static"}
    assert error_of(model, target, picture) < 0.03


@pytest.mark.parametrize(
    "name",
    [
        "mnist-cntk",
        "distilbert-local-functions",
        "efficientnet-external-data",
        "llama-dynamo-opset23",
        "ultraface-rfb-320",
    ],
)
def test_real_exports_stay_valid(graft, shared, tmp_path, name):
    graft("edit", shared / f"{name}.onnx", "-o", tmp_path / "out.onnx", "-e", "quantize")
    onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
    graft("run", tmp_path / "out.onnx")
