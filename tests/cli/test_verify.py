import numpy as np
import onnx
import pytest
from support import MODEL_NAMES, RUNNABLE_NAMES, assert_same_outputs, floats, reference_inputs, weights_of, write_model
from test_edit import chain


def verify(graft, source, *commands, code, options=()):
    target = source.with_name("out.onnx")
    target.unlink(missing_ok=True)
    result = graft("edit", source, "-o", target, "--verify", *options, *(word for command in commands for word in ("-e", command)), code=code)
    assert target.exists() == (code == 0)
    return result.stderr


@pytest.mark.parametrize(
    "commands",
    [["rename y z", "rename x image", "simplify"], ["extract --inputs a --outputs b"], ["set-dim N=5"], ["weight-to-input w"], ["remove act", "add Relu --input a --output b"],
     ["preprocess x --type uint8 --scale 1/255", "to-fp16"], ["set-shape x 2,3,4"], []],
)
def test_edits_that_keep_the_outputs_pass(graft, chain, commands):
    assert "off and on" in verify(graft, chain, *commands, code=0)


def test_a_change_is_reported_with_its_command(graft, chain):
    message = verify(graft, chain, "simplify", "rename a c", "set-op act Abs", "set-opset 20", "set-dim N=2", code=1)
    assert '"set-op act Abs" fails' in message and 'The output "y" differs' in message


@pytest.mark.parametrize(
    "text, command",
    [("y = Relu (x)", "set-op @y Identity"), ("y = Mul (x, mask)", "remove @y --bypass"), ("a = Relu (x) y = Concat <axis = 0> (a, low)", "set-op @a Exp")],
)
def test_changes_that_tame_inputs_or_a_masked_output_would_hide_are_found(graft, tmp_path, text, command):
    verify(graft, write_model(tmp_path, f"g (float[8] x, float[8] mask) => (float[M] y) {{ {text} }}", low=np.float32([-3.4e38])), command, code=1)


def test_tolerances_can_be_set(graft, chain):
    verify(graft, chain, "scale-weight w 1.01", code=1)
    verify(graft, chain, "scale-weight w 1.01", code=0, options=("--atol", 0.1))


def test_a_change_that_shows_only_at_the_second_size_is_found(graft, chain):
    assert "N=2" in verify(graft, chain, "add CumSum --after y --name sum", "set-const sum axis 'int64[] 0'", code=1)


def test_a_result_that_the_runtime_refuses_fails(graft, chain):
    assert "does not run" in verify(graft, chain, "cast-weight w int32", code=1)


def test_a_model_that_never_ran_cannot_be_verified(graft, tmp_path):
    assert "cannot be verified" in verify(graft, write_model(tmp_path, "g (float[4] x) => (float[4] y) { y = local.Mystery (x) }"), "simplify", code=2)


@pytest.mark.parametrize("name", RUNNABLE_NAMES)
def test_simplifying_a_real_model_is_verified_on_generated_inputs(graft, shared, tmp_path, name):
    assert "The outputs agree" in graft("edit", shared / f"{name}.onnx", "-o", tmp_path / "out.onnx", "-e", "simplify", "--verify").stderr


@pytest.mark.parametrize("name", sorted(set(MODEL_NAMES) - {"distilbert-local-functions"}))
def test_text_holds_every_weight_and_attribute_exactly(graft, shared, tmp_path, name):
    source = shared / f"{name}.onnx"
    graft("edit", source, "-o", tmp_path / "model.onnxtxt")
    graft("edit", tmp_path / "model.onnxtxt", "-o", tmp_path / "back.onnx")
    np.testing.assert_equal(weights_of(tmp_path / "back.onnx"), weights_of(source))
    if name in RUNNABLE_NAMES:
        assert_same_outputs(onnx.parser.parse_model((tmp_path / "model.onnxtxt").read_text()).SerializeToString(), source, 0, **reference_inputs(name))


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_text_with_odd_names_and_numbers_opens_however_it_was_saved(graft, tmp_path, encoding, newline):
    numbers = np.float32([1e-45, -np.inf, np.nan, -0.0, 1 / 3, 1e20])
    source = write_model(tmp_path, 'g (float["a b"] "float") => (float[6] "结果 \\"#1\\"") { "结果 \\"#1\\"" = Add ("float", inf) }', inf=numbers)
    graft("edit", source, "-o", tmp_path / "a.onnxtxt")
    (tmp_path / "b.ONNXTXT").write_bytes((tmp_path / "a.onnxtxt").read_text().replace("\n", newline).encode(encoding))
    edited = graft.edit(tmp_path / "b.ONNXTXT")
    assert weights_of(edited)["inf"].tobytes() == numbers.tobytes()
    assert onnx.load(edited).graph.output == onnx.load(source).graph.output


def test_weights_go_into_a_page_aligned_data_file_and_back(graft, tmp_path):
    text = "g (float[2, 64] x) => (float[128] y) { a = MatMul (x, v) b = MatMul (a, w) y = Reshape (b, flat) }"
    source = write_model(tmp_path, text, v=floats(64, 64), w=floats(64, 64, seed=1), flat=np.array([-1]))
    graft("edit", source, "-o", tmp_path / "split.onnx", "--external-data", "-e", "scale-weight v 1")
    tensors = onnx.load(tmp_path / "split.onnx", load_external_data=False).graph.initializer
    assert [[int(entry.value) % 4096 for entry in tensor.external_data if entry.key == "offset"] for tensor in tensors] == [[0], [0], []]
    graft("edit", tmp_path / "split.onnx", "-o", tmp_path / "one.onnx", "--one-file")
    assert onnx.load(tmp_path / "one.onnx", load_external_data=False) == onnx.load(source)
    onnx.checker.check_model(tmp_path / "split.onnx", full_check=True)
    assert_same_outputs(tmp_path / "split.onnx", source, 0, x=floats(2, 64))
