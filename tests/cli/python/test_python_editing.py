"""Edits from Python: the generated methods, transactions, undo and saving."""

import contextlib
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import onnx_graft
from onnx_graft import Model
from support import BINARY, ROOT, Graft, floats, run_reference, write_model


def test_the_methods_are_those_of_the_command_table() -> None:
    generator = [sys.executable, ROOT / "cmake/generate_python_commands.py", BINARY]
    generated = subprocess.run(generator, capture_output=True, text=True, check=True).stdout
    assert (ROOT / "app/python/onnx_graft/_commands.py").read_text() == generated, "Run ./dev docs"


def test_each_method_takes_the_call_that_the_history_would_copy() -> None:
    """The examples are spelt by the code that spells the history."""
    methods = {name: method for name, method in vars(onnx_graft._commands.Commands).items() if name[0] != "_"}
    assert len(methods) > 60
    for name, method in methods.items():
        assert getattr(Model, name) is method
        example = re.sub(r"\n +", " ", method.__doc__.split("Example:")[1]).strip()
        eval(example.replace(f"model.{name}", "bind", 1), {"bind": inspect.signature(method.__get__(Model)).bind})


def test_methods_give_the_file_that_the_command_line_does(graft: Graft, sample: Path, model: Model) -> None:
    model.set_shape("image", ("n", 3, 64, 64))
    model.freeze("probabilities", False)
    model.add("LeakyRelu", after=model.values["features"], attr={"alpha": 0.25}, name="--odd name")
    model.set_op(model.nodes["gate"], "Tanh")
    model.preprocess("image", type=np.uint8, nhwc=True, scale=0.5, mean=[1, 2, 3])
    model.set_dim({"n": 2})
    model.extract(outputs=["pooled", model.values["logits"]])
    model.save("python.onnx")
    expected = graft.edit(
        sample,
        "set-shape image n,3,64,64",
        "freeze probabilities false",
        "add LeakyRelu --after features --attr alpha=0.25 --name '--odd name'",
        "set-op gate Tanh",
        "preprocess image --type uint8 --nhwc --scale 0.5 --mean 1,2,3",
        "set-dim n=2",
        "extract --outputs pooled,logits",
    )
    assert Path("python.onnx").read_bytes() == expected.read_bytes()
    assert (model.path.name, model.is_modified) == ("python.onnx", False)


def test_constants_keep_their_shape_and_text(tmp_path: Path) -> None:
    path = write_model(tmp_path, "g (float[2, 2] x) => (float[2, 2] y) { [add] y = Add (x, x) }")
    with onnx_graft.open(path) as model:
        for content in (3, [3], floats(2, 2)):
            model.set_const("add", "B", content)
            np.testing.assert_array_equal(model.nodes["add"].inputs[1].numpy(), np.float32(content), strict=True)
        texts = ["a, b", " [c] ", "", "\\", '""']
        node = model.add("StringNormalizer", attr={"stopwords": texts}).node
        assert node.attributes["stopwords"] == texts
        model.connect(model.weights.add("bias", floats(2)), "add", 1)
        np.testing.assert_array_equal(model.run({"x": np.zeros((2, 2))})["y"][1], floats(2))


def test_a_mistake_names_the_node_and_changes_nothing(sample: Path, model: Model) -> None:
    with pytest.raises(onnx_graft.Error, match="set-attr stem/conv strides wide: .*not a whole number"):
        model.edit("rename scores result", "set-attr stem/conv strides wide")
    with pytest.raises(onnx_graft.Error, match="empty list"):
        model.inline(model.nodes.of_type("Absent"))
    with pytest.raises(onnx_graft.Error, match="must be UTF-8.*out"):
        model.save(os.fsdecode(b"out\xff.onnx"))
    with pytest.raises(onnx_graft.Error, match="takes a node"):
        model.remove(model.values["stem"])
    with onnx_graft.open(sample) as other, pytest.raises(onnx_graft.Error, match="another model"):
        model.remove(other.nodes[0])
    assert (model.history, model.is_modified) == ([], False)


def test_an_edit_that_breaks_its_promise_is_refused(model: Model) -> None:
    with pytest.raises(onnx_graft.Refused, match="fails the verification.*verify=False"):
        model.replace("stem/relu", with_="Sigmoid")
    with pytest.raises(onnx_graft.Refused, match="scale-weight"):
        model.scale_weight("stem.weight", 2, verify=True)
    assert model.history == []
    assert model.inline(samples=[{"image": floats(1, 3, 32, 32), "probabilities": True}]).verification == "passed"
    assert model.replace("stem/relu", with_="Sigmoid", verify=False).verification is None


def test_a_transaction_is_one_step_and_rolls_back(model: Model) -> None:
    with model.transaction():
        model.rename("scores", "a")
        with pytest.raises(ZeroDivisionError), model.transaction():
            model.rename("a", "never")
            raise ZeroDivisionError
        model.rename("a", "b")
    assert model.history == ["rename scores a", "rename a b"]

    with pytest.raises(onnx_graft.Refused, match="replace"), model.transaction():
        model.rename("b", "c")
        model.replace("stem/relu", with_="Sigmoid")
        assert model.nodes.of_type("Sigmoid")
    assert (model.outputs[0].name, model.nodes.of_type("Sigmoid")) == ("b", [])
    assert not model.redo()

    assert model.undo()
    assert (model.history, model.undo()) == ([], False)
    assert model.redo()
    assert model.outputs[0].name == "b"


def test_a_strict_transaction_holds_assigned_weights_to_the_outputs(tmp_path: Path) -> None:
    text = "g (float[1, 4] x) => (float[1, 4] y) { h = MatMul (x, a) y = MatMul (h, b) }"
    a, b = floats(4, 4, seed=1), floats(4, 4, seed=2)
    with onnx_graft.open(write_model(tmp_path, text, a=a, b=b)) as model:
        with pytest.raises(onnx_graft.Refused), model.transaction(verify=True):
            model.weights["a"] = a * 2
        assert model.history == []
        with model.transaction(verify=True):
            model.weights["a"] = a * 2
            model.weights["b"] = b / 2
            model.weights.add("spare", a)
        np.testing.assert_array_equal(model.weights["b"], b / 2)


@pytest.mark.parametrize("fails", [False, True])
def test_a_transaction_survives_an_undo_in_the_window(model: Model, fails: bool) -> None:
    model.rename("scores", "kept")
    kept_step = model._step()
    model.rename("flat", "undone")
    with contextlib.suppress(ZeroDivisionError), model.transaction():
        # This is what the window's Undo does to the document.
        model._connection.ask("go_to", step=kept_step)
        model.rename("kept", "scripted")
        if fails:
            raise ZeroDivisionError
    if not fails:
        assert model.history == ["rename scores kept", "rename kept scripted"]
        model.undo()
    assert model.history == ["rename scores kept"]


def test_an_edit_of_a_transaction_may_go_unverified(model: Model) -> None:
    with model.transaction():
        model.inline()
        model.replace("stem/relu", with_="Sigmoid", verify=False)
        model.simplify()
    assert "Relu" not in model.info()["ops"]


def test_models_and_relative_paths_are_taken_in(model: Model, tmp_path: Path) -> None:
    (tmp_path / "later").mkdir()
    os.chdir("later")
    head = write_model(Path(), "g (float[n, 10] x) => (float[n, 10] y) { y = Neg (x) }")
    feeds = {"image": floats(1, 3, 32, 32), "probabilities": np.array(True)}
    expected = -model.run(feeds)["scores"]
    with onnx_graft.open(head) as other:
        for given in ("model.onnx", onnx.load(head), other):
            model.merge(given, connect={"scores": "x"})
            np.testing.assert_allclose(model.run(feeds)["y"], expected, rtol=1e-5)
            model.undo()
    model.edit("merge model.onnx --connect scores=x")
    model.save("merged.onnx", external_data=True)
    assert Path("merged.onnx.data").stat().st_size > 0
    np.testing.assert_allclose(run_reference("merged.onnx", **feeds)["y"], expected, rtol=1e-5)


def test_a_save_tells_of_problems_and_a_failed_one_loses_nothing(sample: Path, model: Model) -> None:
    model.remove("stem/relu")
    with pytest.raises(onnx_graft.Error, match="absent/out.onnx"):
        model.save("absent/out.onnx")
    with pytest.warns(onnx_graft.GraftWarning, match="block/conv1.*features") as caught:
        model.save(sample)
    assert caught[0].filename == __file__
    assert model.diff()["changes"][0]["name"] == "stem/relu"
    assert model.diff(sample)["changes"] == []
    assert sample.stat().st_mode == (Path("plain").touch() or Path("plain").stat().st_mode)


@pytest.mark.parametrize(
    ("kind", "numbers", "words"),
    [
        (np.int8, [300, 1], "cannot hold"),
        (np.int8, [1.6, 1], "not whole"),
        (np.int8, [np.nan, 1], "not whole"),
        (np.float16, [1e6, 1], "cannot hold"),
        (np.float32, [1, 2, 3], r"has the shape \(2,\), and the array \(3,\)"),
    ],
)
def test_a_weight_takes_no_array_that_it_cannot_hold(
    tmp_path: Path, kind: type, numbers: list[float], words: str
) -> None:
    with onnx_graft.open(
        write_model(tmp_path, "g (float x) => (float y) { y = Relu (x) }", w=np.ones(2, kind))
    ) as model:
        with pytest.raises(onnx_graft.Error, match=words):
            model.weights["w"] = np.array(numbers)
        assert (model.weights["w"].tolist(), model.history) == ([1, 1], [])
        model.weights["w"] = np.array([2.0, 3.0])
        assert model.weights["w"].tolist() == [2, 3]


def test_what_would_change_nothing_is_refused(model: Model) -> None:
    with pytest.raises(TypeError, match="connect"):
        model.nodes["stem/relu"].inputs[0] = model.inputs[0]
    with pytest.raises(TypeError, match="add_output"):
        model.outputs.append(model.values["pooled"])
    with pytest.raises(onnx_graft.NotFound, match='Did you mean "main"'):
        model.graphs["mian"]
    with pytest.raises(onnx_graft.Error, match=r"weights\.add"):
        model.add("Mul", after="pooled", input=[floats(2)])


def test_a_message_names_no_file_that_the_user_did_not_pass(model: Model) -> None:
    with pytest.raises(onnx_graft.Error, match="the array holds 3") as caught:
        model.import_weight("linear.bias", floats(3))
    assert "scratch" not in str(caught.value)
