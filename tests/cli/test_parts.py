"""Ports, weights, parts of models, functions and patterns."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support import assert_close, assert_same_outputs, declared_shape, floats, op_counts, reference_inputs, run_reference, weights_of, write_model
from test_edit import NESTED, W, X, chain, nested, relu

GELU = [f"/model/encoder/layer.0/intermediate/intermediate_act_fn/{name}" for name in ("Div", "Erf", "Add", "Mul", "Mul_1")]


@pytest.mark.parametrize(
    "commands, feeds, wanted",
    [
        (["duplicate scale act", "add-output b_1"], dict(x=X), {"y": relu(X * W) + X, "b_1": relu(X * W)}),
        (["set-op act LeakyRelu --attr alpha=0.5"], dict(x=X), {"y": np.where(X * W > 0, X * W, X * W / 2) + X}),
        (["set-op scale Neg"], dict(x=X), {"y": relu(-X) + X}),
        (["extract --inputs a --outputs b"], dict(a=X), {"b": relu(X)}),
        (["extract --outputs b,a"], dict(x=X), {"b": relu(X * W), "a": X * W}),
        (["extract --inputs b"], dict(b=X, x=2 * X), {"y": 3 * X}),
        (["extract scale act"], dict(x=X), {"b": relu(X * W)}),
        (["add-input k float32[N,4]", "connect k shift B"], dict(x=X, k=2 * X), {"y": relu(X * W) + 2 * X}),
        (["add-input k int64[]", "remove-input k"], dict(x=X), {"y": relu(X * W) + X}),
        (["weight-to-input w", "reorder-inputs w"], dict(w=2 * W, x=X), {"y": relu(X * W * 2) + X}),
        (["weight-to-input w", "freeze w 3"], dict(x=X), {"y": relu(X * 3) + X}),
        (["add-output a", "reorder-outputs a"], dict(x=X), {"a": X * W, "y": relu(X * W) + X}),
        (["retype x float64", "retype y float64"], dict(x=X.astype(np.float64)), {"y": (relu(X * W) + X).astype(np.float64)}),
        ([r"rename-all '^(.)$' 'port/\1'"], {"port/x": X}, {"port/y": relu(X * W) + X}),
        (["set-cell w -1 7"], dict(x=X), {"y": relu(X * np.append(W[:3], np.float32(7))) + X}),
        (["fill-weight w 2", "scale-weight w -1.5"], dict(x=X), {"y": relu(X * -3) + X}),
        (["rewrite 'n = Neg (a) b = Abs (n)' act"], dict(x=X), {"y": abs(X * W) + X}),
        (["define-function 'Scaled <k: float = 3.0> (p) => (q) { c = Constant <value_float: float = @k> () q = Mul (p, c) }'", "add Scaled --after y"], dict(x=X), {"y": 3 * (relu(X * W) + X)}),
        (["replace act shift --text 'p = Abs (a) q = Mean (p, a) y = Add (x, q)'"], dict(x=X), {"y": relu(X * W) + X}),
        (["remove act", """paste '<ir_version: 8, opset_import: ["" : 11]> p (float[N, 4] a) => (float[N, 4] b) { b = Clip (a) }'"""], dict(x=X), {"y": X * W + X}),
    ],
)
def test_an_edit_gives_a_valid_model_that_computes_what_it_says(graft, chain, commands, feeds, wanted):
    edited = graft.edit(chain, *commands)
    assert [info.name for info in onnx.load(edited).graph.input] == list(feeds)
    assert_close(run_reference(edited, **feeds), wanted)


@pytest.mark.parametrize(
    "command, cause",
    [
        ("extract --outputs bb", 'Did you mean "b"'),
        ("add-input x float32[1]", "no value has"),
        ("freeze x 'float32[2,3] 1,2,3,4,5,6'", "takes float32 N×4"),
        ("set-cell w 4 1", "no cell [4]"),
        ("transpose-weight w --perm 1,0", "no order of its axes"),
        ("cast-weight w quad", "not an element type"),
        ("rewrite 'b = Relu (a' act", "Line 1, column 12"),
        ("rewrite 'b = Relu (ghost)' act", '"ghost", which nothing makes'),
        ("rewrite 'c = Relu (a)' act", 'must make "b"'),
        ("rewrite 'a = Relu (x)'", "already a value"),
        ("rewrite 'b = Rleu (a)' act", "There is no op"),
        ("rewrite '" + "y = If <b = g () => () {" * 5000 + "'", "nested more than"),
        ("replace act --with Gelu", '"set-opset 20" converts it'),
        ("replace scale shift --with Add", "3 inputs and 2 outputs"),
        ("make-function F scale shift", "cycle"),
        ("inline act", "does not call"),
        ("expand scale", "does not define it"),
        ("rename-all ( x", "not a regular expression"),
        ("for-each 'set-op act Abs'", "no repeated block"),
    ],
    ids=lambda text: text[:40],
)
def test_a_refusal_names_the_cause(graft, chain, command, cause):
    assert cause in graft.refuses("edit", chain, "-o", chain, "-e", command)


def test_a_model_is_made_from_nothing(graft, tmp_path):
    graft("new", "-o", tmp_path / "new.onnx", "-e", "add-input x float32[n,4]", "-e", "add Relu --input x --output y", "-e", "add-output y")
    onnx.checker.check_model(tmp_path / "new.onnx", full_check=True)
    assert_close(run_reference(tmp_path / "new.onnx", x=X), {"y": relu(X)})


def test_extraction_from_a_body_makes_inputs_of_captures_and_takes_functions_along(graft, tmp_path):
    source = write_model(tmp_path, NESTED.replace("Relu (a)", "local.Outer (a)") + '\n<domain: "local", opset_import: ["" : 18, "local" : 1]> Outer (p) => (q) { q = local.Twice (p) }')
    assert_close(run_reference(graft.edit(source, "extract --outputs t --in yes"), a=X), {"t": 2 * X})
    edited = graft.edit(source, "extract --inputs a")
    assert_close(run_reference(edited, a=X, c=np.array(True)), {"y": 2 * X})
    assert list(onnx.load(graft.edit(source, "extract --in no")).functions) == []


def test_extraction_walks_a_very_long_chain(graft, tmp_path):
    count = 50_000
    source = write_model(tmp_path, f"g (float[2] v0) => (float[2] v{count}) {{ {' '.join(f'v{i + 1} = Neg (v{i})' for i in range(count))} }}")
    assert op_counts(graft.edit(source, f"extract --inputs v1 --outputs v{count - 1}")) == {"Neg": count - 2}


@pytest.mark.parametrize("prefix", ["", "head/"])
def test_merging_reconciles_names_functions_and_opsets(graft, tmp_path, prefix):
    (tmp_path / "other").mkdir()
    other = NESTED.replace("Add (x, x)", "Mul (x, x)").replace("Neg (a)", "ReduceMax <axes = [0]> (x)").replace("float[N, 4] t) { [inner] t = Red", "float[1, 4] t) { [inner] t = Red").replace(": 18", ": 13")
    write_model(tmp_path / "other", other.replace("float[N, 4] y", "float[M, 4] y"), 'ir_version: 8, opset_import: ["" : 13, "local" : 1]')
    source = write_model(tmp_path, NESTED)
    (tmp_path / "other/join.graft").write_text(f"merge model.onnx --connect y=x --prefix '{prefix}'")
    graft("edit", source, "-o", tmp_path / "out.onnx", "--recipe", tmp_path / "other/join.graft", "--verify")
    onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
    second = prefix + "c" if prefix else "c_1"
    for flag, wanted in ((True, relu(2 * X) ** 2), (False, relu(2 * X).max(0, keepdims=True))):
        assert_close(run_reference(tmp_path / "out.onnx", x=X, c=np.array(True), **{second: np.array(flag)}), {prefix + "y": wanted})


def test_halves_of_a_real_model_with_a_data_file_merge_again(graft, shared, tmp_path):
    source = shared / "efficientnet-external-data.onnx"
    middle = [node for node in onnx.load(source).graph.node if node.op_type == "Conv"][1].output[0]
    graft("edit", source, "-o", tmp_path / "tail.onnx", "-e", f"extract --inputs {middle}", "-e", "set-opset 21")
    edited = graft.edit(source, f"extract --outputs {middle}", f"merge {tmp_path}/tail.onnx --connect {middle}={middle} --connect input=input")
    assert_same_outputs(edited, source, **reference_inputs("efficientnet-external-data"))


def test_preprocessing_takes_a_uint8_image_with_its_channels_last(graft, shared):
    source = shared / "resnet18-batch1.onnx"
    edited = graft.edit(source, "preprocess input --type uint8 --nhwc --swap-channels --scale 1/255 --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225")
    image = np.random.default_rng(0).integers(0, 256, declared_shape(onnx.load(edited).graph.input[0]), np.uint8)
    by_hand = ((image[..., ::-1] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(0, 3, 1, 2).astype(np.float32)
    assert_close(run_reference(edited, input=image), run_reference(source, input=by_hand))


def test_the_gelus_of_bert_are_found_and_fused(graft, shared):
    source = shared / "bert-dynamic.onnx"
    assert len(graft.json("find", source, *GELU)["matches"]) == 12
    edited = graft.edit(source, "set-opset 20", f"replace {' '.join(GELU)} --with Gelu --all")
    assert (op_counts(edited)["Gelu"], op_counts(edited)["Erf"]) == (12, 0)
    assert_same_outputs(edited, source, **reference_inputs("bert-dynamic"))


def test_a_match_has_the_same_literals_and_border_but_any_order_of_commuting_inputs(graft, tmp_path):
    text = """g (float[4] x) => (float[4] y, float[4] s3) {
        [gate] s0 = Sigmoid (x) [product] m0 = Mul (x, s0) [scale] a = Mul (m0, two)
        s1 = Sigmoid (a) m1 = Mul (s1, a) b = Mul (also_two, m1)
        s2 = Sigmoid (b) m2 = Mul (b, s2) c = Mul (m2, three)
        s3 = Sigmoid (c) m3 = Mul (c, s3) d = Mul (m3, two)
        s4 = Sigmoid (d) m4 = Mul (c, s4) y = Mul (m4, two) }"""
    source = write_model(tmp_path, text, **{name: np.array(number, np.float32) for name, number in dict(two=2, also_two=2, three=3).items()})
    assert [match["nodes"][-1] for match in graft.json("find", source, "gate", "product", "scale")["matches"]] == ["scale", "@b"]
    edited = graft.edit(source, "make-function Swish gate product scale --all")
    assert op_counts(edited)["Swish"] == 2
    assert_same_outputs(edited, source, x=floats(4))
    assert_same_outputs(graft.edit(source, "make-function Swish gate product scale --all", "inline"), source, x=floats(4))


def test_one_edit_is_made_in_every_repeated_block(graft, shared):
    source = shared / "bert-dynamic.onnx"
    edited = graft.edit(source, f"for-each 'add-output {GELU[-1].replace('layer.0', 'layer.3')}_output_0'", f"for-each 'rename {GELU[1]}_output_0 erf{{n}}' --like {GELU[1]}")
    assert [info.name for info in onnx.load(edited).graph.output][-12:] == [GELU[-1].replace("layer.0", f"layer.{i}") + "_output_0" for i in range(12)]
    assert [node.output[0] for node in onnx.load(edited).graph.node if node.op_type == "Erf"] == [f"erf{i}" for i in range(12)]
    assert run_reference(edited, **reference_inputs("bert-dynamic"))


def test_inlining_keeps_defaults_references_overloads_and_omitted_inputs(graft, tmp_path):
    text = """g (float[4] x) => (float[4] y, float[4] z) { [one] a = local.Outer (x) [two] b = local.Outer <slope = 0.25> (x) c = local.Leaky:plain (b) y = Add (a, c) z = local.Cut (x, "", top) }
    <domain: "local", opset_import: ["" : 18, "local" : 1]> Outer <slope: float = 0.5> (p) => (q) { [call] q = local.Leaky <alpha: float = @slope> (p) }
    <domain: "local", opset_import: ["" : 18]> Leaky <alpha> (p) => (q) { [act] t = LeakyRelu <alpha: float = @alpha> (p) q = Identity (t) }
    <domain: "local", overload: "plain", opset_import: ["" : 18]> Leaky (p) => (q) { q = Neg (p) }
    <domain: "local", opset_import: ["" : 18]> Cut (p, low, high) => (q) { q = Clip (p, low, high) }"""
    edited = graft.edit(write_model(tmp_path, text, top=np.array(0.1, np.float32)), "inline")
    x, model = floats(4), onnx.load(edited)
    assert_close(run_reference(edited, x=x), {"y": np.where(x > 0, 0, x * 0.25), "z": np.minimum(x, 0.1)})
    assert (len(model.functions), len(model.opset_import)) == (0, 1)
    assert {"one/call/act", "two/call/act"} <= {node.name for node in model.graph.node}


def test_a_real_model_is_inlined(graft, shared):
    source = shared / "distilbert-local-functions.onnx"
    assert_same_outputs(graft.edit(source, "inline"), source, **reference_inputs("distilbert-local-functions"))


def test_edits_reach_into_bodies_and_functions(graft, nested):
    edited = graft.edit(nested, "make-function Flip inner --in no", "set-op inner Abs --in yes", "rewrite 'y = Mul (x, x)' sum --in Twice", "add-input unused float32 --in Twice", "reorder-inputs unused --in Twice", "remove-input unused --in Twice")
    for c, wanted in ((True, X * X), (False, -X * X)):
        assert_close(run_reference(edited, x=X, c=np.array(c)), {"y": wanted})


def test_text_costs_nothing_that_it_leaves_out(graft, tmp_path):
    source = write_model(tmp_path, "g (float[100] x) => (float[100] y) { [big] k = Constant <value = float {0}> () [act] a = LeakyRelu <alpha = 0.123456789> (x) [sum] y = Add (a, k) }")
    model = onnx.load(source)
    model.graph.node[0].attribute[0].t.CopyFrom(numpy_helper.from_array(floats(100)))
    model.graph.node[1].metadata_props.add(key="origin", value="here")
    onnx.save(model, source)
    edited = graft.edit(source, "rewrite '[big] k = Constant <value = float[100] {}> () [renamed] a = LeakyRelu <alpha = 0.12345679> (x) [sum] y = Sub (a, k)' big act sum")
    model.graph.node[1].name, model.graph.node[2].op_type = "renamed", "Sub"
    assert list(onnx.load(edited).graph.node)[:2] == list(model.graph.node)[:2]
    assert_same_outputs(edited, model.SerializeToString(), x=floats(100))


TYPES = [number for number in onnx.TensorProto.DataType.values() if number != onnx.TensorProto.UNDEFINED]


def constant_model(folder, array):
    info = onnx.helper.make_tensor_value_info("y", numpy_helper.from_array(array).data_type, array.shape)
    graph = onnx.helper.make_graph([onnx.helper.make_node("Identity", ["w"], ["y"])], "g", [], [info], [numpy_helper.from_array(array, "w")])
    onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 25)]), folder / "model.onnx")
    return folder / "model.onnx"


@pytest.mark.parametrize("number", TYPES, ids=onnx.TensorProto.DataType.Name)
def test_weights_of_every_element_type(graft, tmp_path, number):
    dtype = onnx.helper.tensor_dtype_to_np_dtype(number)
    name = "string" if dtype == object else dtype.name
    is_signed = name.startswith(("int", "float", "bfloat", "complex")) and "e8m0" not in name
    plain = np.array([[1, -2 if is_signed else 2, 1], [1, 1, -1 if is_signed else 2], [1, 1, 1]])
    typed = lambda array: array.astype(str).astype(object) if dtype == object else array.astype(dtype)
    source = constant_model(tmp_path, typed(plain))
    changed = plain.copy()
    changed[2, 0] = -2 if is_signed else 2
    cell = "1" if name == "bool" else str(changed[2, 0])
    np.testing.assert_array_equal(weights_of(graft.edit(source, f"set-cell w 2,0 {cell}", "transpose-weight w"))["w"], typed(changed.T), strict=True)
    np.testing.assert_array_equal(weights_of(graft.edit(source, "fill-weight w 1"))["w"], typed(plain * 0 + 1), strict=True)
    if name not in ("string", "bool"):
        np.testing.assert_array_equal(weights_of(graft.edit(source, "fill-weight w 1", f"scale-weight w {cell}"))["w"], typed(plain * 0 + changed[2, 0]), strict=True)
    graft("weight", source, "w", "-o", tmp_path / "w.pb")
    np.testing.assert_array_equal(weights_of(graft.edit(source, "fill-weight w 1", f"import-weight w {tmp_path}/w.pb"))["w"], typed(plain), strict=True)
    graft("edit", source, "-o", tmp_path / "model.onnxtxt")
    np.testing.assert_array_equal(weights_of(graft.edit(tmp_path / "model.onnxtxt"))["w"], typed(plain), strict=True)
    np.testing.assert_array_equal(weights_of(graft.edit(constant_model(tmp_path, plain), f"cast-weight w {name}"))["w"], typed(plain), strict=True)


def test_a_cast_rounds_as_numpy_does_clamps_and_keeps_int64_exact(graft, tmp_path):
    numbers = np.append(floats(40_000), np.float32([1e9, -np.inf]))
    for dtype in (np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2):
        top = np.float32(ml_dtypes.finfo(dtype).max)
        got = weights_of(graft.edit(constant_model(tmp_path, numbers), f"cast-weight w {np.dtype(dtype).name}"))["w"]
        np.testing.assert_array_equal(got.astype(np.float32), np.minimum(numbers, top).astype(dtype).astype(np.float32))
    source = constant_model(tmp_path, np.array([2**63 - 1, -5]))
    assert weights_of(graft.edit(source, "cast-weight w uint64"))["w"].tolist() == [2**63 - 1, 0]


def test_npy_files_go_out_and_come_in(graft, chain, tmp_path):
    graft("weight", chain, "w", "-o", tmp_path / "w.npy")
    np.save(tmp_path / "twice.npy", np.load(tmp_path / "w.npy").astype(">f8") * 2)
    assert_close(run_reference(graft.edit(chain, f"import-weight w {tmp_path}/twice.npy"), x=X), {"y": relu(X * W * 2) + X})
    np.save(tmp_path / "long.npy", floats(5))
    assert "Its shape is 4" in graft.refuses("edit", chain, "-o", chain, "-e", f"import-weight w {tmp_path}/long.npy")


def test_merging_keeps_unrelated_sizes_apart_and_defaults_optional(graft, tmp_path):
    (tmp_path / "other").mkdir()
    other = write_model(tmp_path / "other", "g (float[n] u, int64[1] k) => (int64[1] z) { s = Shape (u) z = Mul (s, k) }", k=np.array([2]))
    edited = graft.edit(write_model(tmp_path, "g (float[n] x) => (int64[1] y) { s = Shape (x) y = Neg (s) }"), f"merge {other}", "merge-duplicates")
    assert run_reference(edited, x=floats(2), u=floats(5)) == {"y": [-2], "z": [10]}
    assert run_reference(edited, x=floats(2), u=floats(5), k=np.array([3]))["z"] == [15]


@pytest.mark.parametrize("text, op", [('y = Clip (x, "", top)', "Clip"), ("y = ReduceSum (x, one)", "ReduceSum"), ("v, i = TopK (x, one) y = Cast <to = 1> (i)", "TopK")])
def test_an_op_that_is_replaced_by_itself_keeps_its_slots(graft, tmp_path, text, op):
    source = write_model(tmp_path, f"g (float[2, 4] x) => (float[2, M] y) {{ [old] {text} }}", top=np.array(0.1, np.float32), one=np.array([1]))
    assert_same_outputs(graft.edit(source, f"replace old --with {op}"), source, x=X)


def test_matches_that_would_make_a_cycle_or_a_recursion_are_left(graft, tmp_path):
    text = "g (float[2, 4] x, float[2, 4] k) => (float[2, 4] y) { [first] a = Relu (x) [second] b = Sub (a, k) c = Relu (b) d = Neg (c) e = Sub (c, d) y = Add (e, a) }"
    source = write_model(tmp_path, text)
    edited = graft.edit(source, "define-function 'Fused (p, q) => (r, s) { r = Relu (p) s = Sub (r, q) }'", "replace first second --with Fused --all")
    assert (op_counts(edited)["Fused"], op_counts(edited)["Relu"]) == (1, 2)
    assert_same_outputs(edited, source, x=X, k=2 * X)


def test_a_default_is_not_lost_by_inlining_inside_a_function(graft, tmp_path):
    source = write_model(tmp_path, """g (float[4] x) => (float[4] y) { y = local.Outer (x) }
    <domain: "local", opset_import: ["" : 18, "local" : 1]> Outer <k> (p) => (q) { [call] q = local.Inner <a: float = @k> (p) }
    <domain: "local", opset_import: ["" : 18]> Inner <a: float = 0.7> (p) => (q) { q = LeakyRelu <alpha: float = @a> (p) }""")
    assert "would lose the default" in graft.refuses("edit", source, "-o", source, "-e", "inline call")
    assert_close(run_reference(graft.edit(source, "inline"), x=X[0]), {"y": np.where(X[0] > 0, X[0], X[0] * np.float32(0.7))})


def test_typed_text_gives_a_model_that_loads_or_is_refused(graft, nested):
    edited = graft.edit(nested, "define-function 'Twice (x) => (y, z) { y = Neg (z) z = Abs (x) }'")
    assert_close(run_reference(edited, x=X, c=np.array(False)), {"y": abs(X)})
    for command, cause in [("rewrite 'a = Abs (x) t = Neg (a)' inner --in yes", "already a value"), ("rewrite 't = Abs (x)'", "already a value"),
                           ("define-function 'U (x) => (y) { y = Elu <alpha = @k> (x) }'", "@k must be"), ("add-input z float32[2] --in yes", "has no inputs")]:
        assert cause in graft.refuses("edit", nested, "-o", nested, "-e", command)


def test_a_function_is_made_at_an_opset_whose_constants_are_floats(graft, shared):
    source = shared / "mnist-cntk.onnx"
    assert_same_outputs(graft.edit(source, "make-function Flat Times212_reshape0"), source, **reference_inputs("mnist-cntk"))


@pytest.mark.parametrize("dtype, command", [(np.float16, "fill-weight w 1e6"), (np.float16, "set-cell w 0 7e4"), (np.float32, "scale-weight w 1e40")])
def test_no_weight_edit_overflows(graft, tmp_path, dtype, command):
    assert weights_of(graft.edit(constant_model(tmp_path, np.ones(2, dtype)), command))["w"][0] == np.finfo(dtype).max
