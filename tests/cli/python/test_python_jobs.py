"""Running, checking, comparing, evaluating and profiling from Python."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import onnx_graft
from manual_files import write_manual_files
from onnx_graft import Model
from support import ROOT, Graft, assert_close, floats, reference_inputs, run_exposed, run_reference, write_model

FEEDS = {"image": floats(2, 3, 32, 32), "probabilities": np.array(True)}


def test_a_run_gives_any_value_as_the_runtime_does(sample: Path, model: Model) -> None:
    expected = run_exposed(sample, FEEDS)
    assert_close(model.run(FEEDS), {"scores": expected["scores"]})
    inner = model.run(FEEDS, ["pooled", model.values["shares"]])
    assert_close(inner, {"pooled": expected["pooled"], "shares": expected["scores"]})
    assert model.run(dim={"batch": 5})["scores"].shape == (5, 10)


def test_inputs_that_do_not_fit_are_named(model: Model) -> None:
    with pytest.raises(onnx_graft.Error, match="picture"):
        model.run({"picture": FEEDS["image"]})
    with pytest.raises(onnx_graft.Error, match='"image"'):
        model.run({**FEEDS, "image": floats(2, 4, 32, 32)})
    with pytest.raises(onnx_graft.Error, match="--colour"):
        model.run(FEEDS, colour="red")
    with pytest.warns(onnx_graft.GraftWarning, match="made up: image"):
        model.run({"probabilities": True})


def test_a_failed_run_names_its_node(tmp_path: Path) -> None:
    path = write_model(tmp_path, "g (float[3] x, int64[1] i) => (float[1] y) { [pick] y = Gather (x, i) }")
    with onnx_graft.open(path) as model:
        with pytest.raises(onnx_graft.RunError, match='"pick"') as caught:
            model.run({"x": [1, 2, 3], "i": [7]})
        assert caught.value.node == "pick"
        assert model.run({"x": [1, 2, 3], "i": [2]})["y"] == [3]


def test_sequences_and_strings_cross(tmp_path: Path) -> None:
    text = """g (seq(float[?]) s, string[2] t) => (seq(float[?]) r, string[2] u) {
        first = Constant <value_int = 0> () r = SequenceErase (s, first) u = Identity (t) }"""
    with onnx_graft.open(write_model(tmp_path, text)) as model:
        result = model.run({"s": [floats(1), floats(3)], "t": ["é\0", ""]})
    np.testing.assert_equal(result, {"r": [floats(3)], "u": np.array(["é\0", ""], dtype=object)})


def test_maps_come_back_as_dicts(shared: Path) -> None:
    path = shared / "sklearn-pipeline-zipmap.onnx"
    feeds = reference_inputs(path.stem)
    with onnx_graft.open(path) as model:
        np.testing.assert_equal(model.run(feeds), run_reference(path, **feeds))


def test_jobs_see_the_unsaved_edits(graft: Graft, sample: Path, model: Model) -> None:
    assert model.check() == graft.json("check", sample)
    assert model.compare(inputs=FEEDS)["first_divergence"] is None
    model.set_op("stem/relu", "Tanh")
    for other in (None, sample, onnx.load(sample)):
        assert model.compare(other, FEEDS)["first_divergence"]["value"] == "features"
    assert model.compare(optimized=True)["first_divergence"] is None
    assert "Tanh" in {node["op_type"] for node in model.profile(FEEDS, repeats=1)["nodes"]}
    assert model.check("qnn", verdicts=False)["target"]["refused_nodes"]
    assert "stem/relu" in {node["name"] for node in model.placement("CPU", optimization="off")["nodes"]}
    assert len(model.answer(FEEDS)["outputs"][0]["top"]) == 5
    with pytest.raises(onnx_graft.Error, match="would replace"):
        model.profile(repeats=1, csv=sample)


def test_samples_in_memory_are_evaluated(model: Model) -> None:
    samples = [{"image": floats(1, 3, 32, 32, seed=seed), "probabilities": False} for seed in range(4)]
    classes = [model.run(feeds)["scores"].argmax() for feeds in samples]
    labels = [*classes[:3], (classes[3] + 1) % 10]
    model.scale_weight("linear.weight", -1)
    model.scale_weight("linear.bias", -1)
    before, after = model.evaluate(zip(samples, labels, strict=True), model.original)["models"]
    assert (before["path"], before["accuracy"], after["agreement"]) == ("original", 0.75, 0)


def test_the_installed_runtime_can_be_chosen(sample: Path) -> None:
    with onnx_graft.open(sample, runtime="installed") as model:
        model.run(FEEDS)
        children = [child for file in Path(f"/proc/{model.pid}/task").glob("*/children") for child in file.open()]
        assert "onnxruntime/capi" in "".join(Path(f"/proc/{int(pid)}/maps").read_text() for pid in children)
    with pytest.raises(onnx_graft.Error, match="There is no runtime at .*absent"):
        onnx_graft.open(sample, runtime="absent")


def test_long_work_shows_a_bar(
    sample: Path, capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(onnx_graft._progress, "SECONDS_BEFORE_SHOWING", 0)
    monkeypatch.setattr(onnx_graft._progress, "SECONDS_BETWEEN_PAINTS", 0)
    for progress in (True, None):
        with onnx_graft.open(sample, progress=progress) as model:
            model.evaluate([FEEDS] * 3)
        assert ("%|" in capsys.readouterr().err) == bool(progress)


RECORDING = """
import sys, torch

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first = torch.nn.Linear(4, 8)
        self.act = torch.nn.ReLU(inplace=True)
        self.drop = torch.nn.Dropout()
        self.last = torch.nn.Linear(8, 2)

    def forward(self, x):
        return self.last(self.drop(self.act(self.first(x))))

net, x = Net(), torch.randn(3, 4)
torch.onnx.export(net, (x,), "net.onnx", dynamo=False)
exec(sys.argv[1])
assert net.training and not net.first._forward_hooks
assert model.compare(reference=recording)["first_divergence"] is None
model.set_op(model.nodes.of_type("Relu")[0], "Tanh")
assert model.compare(reference=recording)["first_divergence"]["module"] == "act"
"""


def test_a_recording_of_pytorch_finds_the_module_that_differs(graft: Graft) -> None:
    python = graft.env.get("GRAFT_TORCH_PYTHON")
    if not python:
        pytest.skip("GRAFT_TORCH_PYTHON names no Python that has torch")
    shown = (ROOT / "docs/comparing.md").read_text().split("```python\n")[1].split("```")[0]
    subprocess.run([python, "-c", RECORDING, shown], check=True)


def test_importing_the_client_loads_no_other_library_of_models() -> None:
    script = "import sys, onnx_graft; print(*{'onnx', 'onnxruntime', 'torch', 'google', 'tqdm'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout == b"\n"


def test_quantizing_takes_samples_from_memory(model: Model) -> None:
    model.freeze("probabilities", False)
    samples = [{"image": floats(1, 3, 32, 32, seed=seed)} for seed in range(8)]
    edit = model.quantize(samples=iter(samples), max_loss="50%")
    assert model.history[-1] == "quantize --max-loss 50%"
    assert edit.measurements
    assert model.nodes.of_type("QuantizeLinear")


def test_batches_are_evaluated_as_a_data_loader_gives_them(sample: Path, model: Model) -> None:
    images = floats(6, 3, 32, 32)
    labels = run_reference(sample, image=images, probabilities=np.array(True))["scores"].argmax(1)
    labels[4] = (labels[4] + 1) % 10
    batches = [({"image": images[at : at + 3], "probabilities": True}, labels[at : at + 3]) for at in (0, 3)]
    result = model.evaluate(batches)
    assert (result["samples"], result["models"][0]["accuracy"]) == (6, pytest.approx(5 / 6))
    with_columns = [{**feeds, "label": label} for feeds, label in batches]
    assert model.evaluate(with_columns)["models"][0]["accuracy"] == pytest.approx(5 / 6)
    with pytest.warns(onnx_graft.GraftWarning, match="2 labels for a batch of 3|leaves out 3 samples"):
        result = model.evaluate([batches[0], (batches[1][0], labels[:2])])
    assert ".jsonl" not in str(result["remarks"]) + result["skipped"][0]["reason"]
    with pytest.raises(onnx_graft.Error, match='"file"'):
        model.evaluate([{"image": Path("photo.png"), "label": 3}])


def test_a_sample_may_be_a_row_of_a_table(graft: Graft, tmp_path: Path) -> None:
    write_manual_files(graft, tmp_path)
    with onnx_graft.open("classifier/model.onnx") as model:
        rows = [{"text": "good film", "label": 1}, {"text": "very", "other_text": "bad", "label": 1}]
        assert model.evaluate(rows)["models"][0]["accuracy"] == 0.5


def test_two_pictures_share_no_name_of_a_style(model: Model) -> None:
    first, second = (set(re.findall(r"<style>\.(\w+)", model.picture(dark=dark).svg())) for dark in (False, True))
    assert first and not first & second
