import numpy as np
import onnx
import pytest

from support import floats, run_reference, write_model

X = floats(2, 4)
W = floats(4, seed=1)
CHAIN = """g (float[N, 4] x) => (float[N, 4] y) <float[N, 4] a, float[N, 4] b> {
    [scale] a = Mul (x, w)
    [act] b = Relu (a)
    [shift] y = Add (b, x)
}"""
NESTED = """g (float[N, 4] x, bool c) => (float[N, 4] y) {
    [outer] a = local.Twice (x)
    [choose] y = If (c) <
        then_branch = yes () => (float[N, 4] t) { [inner] t = Relu (a) },
        else_branch = no () => (float[N, 4] t) { [inner] t = Neg (a) }>
}
<domain: "local", opset_import: ["" : 18]>
Twice (x) => (y) { [sum] y = Add (x, x) }"""


@pytest.fixture
def chain(tmp_path):
    return write_model(tmp_path, CHAIN, w=W)


@pytest.fixture
def nested(tmp_path):
    return write_model(tmp_path, NESTED)


def relu(x):
    return np.maximum(x, 0)


@pytest.mark.parametrize(
    "commands, wanted",
    [
        (["add Neg --after b"], {"y": X - relu(X * W)}),
        (["add Neg --after y"], {"y": -(relu(X * W) + X)}),
        (["add Neg --after x --before shift"], {"y": relu(X * W) - X}),
        (["add LeakyRelu --after x --attr alpha=0"], {"y": relu(relu(X) * W) + relu(X)}),
        (["add Clip --name c", "insert c b", "set-const c max 0.25"], {"y": np.clip(X * W, 0, 0.25) + X}),
        (["remove act --bypass"], {"y": X * W + X}),
        (["remove @b scale --bypass"], {"y": X + X}),
        (["remove shift --bypass"], {"y": relu(X * W)}),
        (["remove scale act shift --bypass"], {"y": X}),
        (["add-output b", "remove shift"], {"b": relu(X * W)}),
        (["connect a shift B"], {"y": relu(X * W) + X * W}),
        (["disconnect shift 1", "add Abs --input x --output late", "connect late shift b"], {"y": relu(X * W) + abs(X)}),
        (["remove act", "add Abs --input a --output b"], {"y": abs(X * W) + X}),
        (["reconnect b a", "remove act"], {"y": X * W + X}),
        (["reconnect y b --output-only", "remove shift"], {"y": relu(X * W)}),
        (["rename y 'the result'", "rename w x2", "rename a b2"], {"the result": relu(X * W) + X}),
        (["add-output a b", "remove-output y a"], {"b": relu(X * W)}),
        (["set-const scale B 2"], {"y": relu(X * 2) + X}),
        (["add Cast --after y --attr to=float64"], {"y": (relu(X * W) + X).astype(np.float64)}),
        (["add Reshape --after y --name r", "set-const r shape -1"], {"y": (relu(X * W) + X).reshape(-1)}),
    ],
)
def test_an_edit_gives_a_valid_model_that_computes_what_it_says(graft, chain, commands, wanted):
    got = run_reference(graft.edit(chain, *commands), x=X)
    assert list(got) == list(wanted)
    for name, array in wanted.items():
        np.testing.assert_allclose(got[name], array, strict=True, rtol=1e-6)


def test_a_removed_node_takes_its_weight_along(graft, chain):
    assert list(onnx.load(graft.edit(chain, "remove scale --bypass")).graph.initializer) == []


def test_disconnecting_a_middle_input_leaves_its_slot(graft, chain):
    edited = graft.edit(chain, "add Clip --after y --name c", "set-const c min -1", "set-const c max 0.5", "disconnect c min")
    np.testing.assert_allclose(run_reference(edited, x=X)["y"], np.minimum(relu(X * W) + X, 0.5))


def test_set_shape_stores_digits_as_sizes_and_updates_what_follows(graft, chain):
    graph = onnx.load(graft.edit(chain, "set-shape x 3,rows,4")).graph
    for info in [*graph.input, *graph.output, *graph.value_info]:
        assert [dim.dim_value or dim.dim_param for dim in info.type.tensor_type.shape.dim] == [3, "rows", 4]


def test_a_constant_in_an_ir3_model_is_also_an_input(graft, tmp_path):
    source = write_model(tmp_path, "g (float[2, 4] x) => (float[2, 4] y) { y = Relu (x) }", 'ir_version: 3, opset_import: ["" : 8]')
    edited = graft.edit(source, "add Mul --after y", "set-const Mul B 3")
    assert onnx.load(edited).ir_version == 3
    np.testing.assert_allclose(run_reference(edited, x=X)["y"], relu(X) * 3)


def test_bodies_and_functions_are_edited_like_the_main_graph(graft, nested):
    edited = graft.edit(nested, "rename a doubled", "add Mul --after y --name m --in Twice", "set-const m B 10",
                        "add Abs --after t --in choose/else_branch", "remove inner --bypass --in yes")
    np.testing.assert_allclose(run_reference(edited, x=X, c=np.array(True))["y"], X * 20, rtol=1e-6)
    np.testing.assert_allclose(run_reference(edited, x=X, c=np.array(False))["y"], abs(X) * 20, rtol=1e-6)


def test_a_value_that_a_body_comes_to_need_moves_in_front_of_it(graft, nested):
    edited = graft.edit(nested, "add Abs --input x --output late", "connect late inner 0 --in yes")
    np.testing.assert_allclose(run_reference(edited, x=X, c=np.array(True))["y"], abs(X))


@pytest.mark.parametrize(
    "command, cause",
    [
        ("remove inner", "ambiguous"),
        ("connect y outer 0", "cycle"),
        ("connect y inner 0 --in yes", "cycle"),
        ("rename a t", 'already a value called "t"'),
        ("rename a ''", "needs a name"),
        ("remove choos", 'Did you mean "choose"'),
        ("remove a", "write @a"),
        ("add Gelu", "needs opset 20"),
        ("add Rleu", "There is no op"),
        ("set-attr sum axis 1", 'no attribute "axis"'),
        ("add Softmax --attr axis=one", "not a whole number"),
        ("add Pad --attr mode=mirror", "not one of constant, reflect"),
        ("set-shape a 1,4", "not an input"),
        ("set-shape x 1x4", "commas"),
        ("set-shape x 1,,4", "neither a size"),
        ("add-output t --in main", 'no value "t"'),
        ("rename a", "Usage: rename OLD NEW"),
        ("renme a b", 'Did you mean "rename"'),
        ("rename 'a b", "closing"),
    ],
)
def test_a_refused_command_names_the_cause_and_writes_nothing(graft, nested, tmp_path, command, cause):
    assert cause in graft.refuses("edit", nested, "-o", tmp_path / "out.onnx", "-e", "rename c condition", "-e", command)
    assert [path.name for path in tmp_path.iterdir()] == ["model.onnx"]


def test_an_edit_that_breaks_the_model_is_saved_with_a_warning(graft, chain, tmp_path):
    assert '"b" is dangling' in graft("edit", chain, "-o", tmp_path / "out.onnx", "-e", "remove act").stderr
    assert len(onnx.load(tmp_path / "out.onnx").graph.node) == 2


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_recipe_reads_the_same_however_it_was_saved(graft, chain, tmp_path, encoding, newline):
    lines = ["# a comment", "", "  RENAME  y   '结果 #1'  # another", "\tadd-output a", ""]
    (tmp_path / "fix.graft").write_bytes(newline.join(lines).encode(encoding))
    graft("edit", chain, "-o", chain, "-e", "rename a first", "--recipe", tmp_path / "fix.graft")
    assert [output.name for output in onnx.load(chain).graph.output] == ["结果 #1", "first"]


def test_a_failing_recipe_line_is_given_by_number(graft, chain, tmp_path):
    (tmp_path / "fix.graft").write_text("rename y z\n\nrename y q\n")
    assert "fix.graft, line 3" in graft.refuses("edit", chain, "-o", chain, "--recipe", tmp_path / "fix.graft")


def test_a_rename_follows_quantisation_annotations(graft, chain):
    model = onnx.load(chain)
    model.graph.quantization_annotation.add(tensor_name="a").quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="w")
    onnx.save(model, chain)
    annotation = onnx.load(graft.edit(chain, "rename a a2", "rename w w2")).graph.quantization_annotation[0]
    assert (annotation.tensor_name, annotation.quant_parameter_tensor_names[0].value) == ("a2", "w2")


def test_calls_and_owners_follow_the_outputs_of_their_graphs(graft, nested):
    widen = ["add Neg --input x --output extra --in Twice", "add-output extra --in Twice"]
    for branch in ("yes", "no"):
        widen += [f"add Identity --input outer_output_1 --output from_{branch} --in {branch}", f"add-output from_{branch} --in {branch}"]
    edited = graft.edit(nested, *widen, "add-output choose_output_1")
    np.testing.assert_allclose(run_reference(edited, x=X, c=np.array(True))["choose_output_1"], -X)
    assert "in use" in graft.refuses("edit", edited, "-o", edited, "-e", "remove-output extra --in Twice")
    edited = graft.edit(nested, *widen[:2], "reconnect a outer_output_1", "remove-output y --in Twice")
    np.testing.assert_allclose(run_reference(edited, x=X, c=np.array(True))["y"], relu(-X))


def test_a_gap_in_a_list_of_inputs_can_be_closed(graft, chain):
    edited = graft.edit(chain, "add Concat --after y --input a --input x --attr axis=1", "disconnect Concat 1 --close-gap")
    np.testing.assert_allclose(run_reference(edited, x=X)["y"], np.hstack([relu(X * W) + X, X]))
