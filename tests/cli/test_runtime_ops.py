"""The declarations in resources/ops, against ONNX Runtime's schemas and kernels."""

import copy
import re

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import compose, helper, parser
from onnxruntime.capi import _pybind_state as runtime

from support import ROOT, evaluate, session


def read_declarations():
    """For each (domain, op), its lines as (keyword, rest)."""
    declarations = {}
    for path in (ROOT / "resources/ops").glob("*.ops"):
        for keyword, rest in re.findall(r"^ *(\w+) *(.*)$", path.read_text(), re.MULTILINE):
            if keyword == "op":
                key = rest.rpartition("::")[::2]
                assert key not in declarations
                lines = declarations[key] = []
            else:
                lines.append((keyword, rest))
    return declarations


DECLARATIONS = read_declarations()
STANDARD = {(schema.name, schema.since_version) for schema in onnx.defs.get_all_schemas_with_history() if not schema.domain}
SCHEMAS = [
    schema
    for schema in runtime.get_all_operator_schema()
    if schema.domain == "com.microsoft" or not schema.domain and (schema.name, schema.since_version) not in STANDARD
]
CURRENT = {(schema.domain, schema.name): schema for schema in SCHEMAS if not schema.deprecated}


def specs(key, keyword):
    return dict(rest.split(": ", 1) for word, rest in DECLARATIONS[key] if word == keyword)


def test_every_schema_is_declared_and_nothing_else():
    assert DECLARATIONS.keys() == CURRENT.keys()
    deprecated = {key: int(rest.split()[0]) for key, lines in DECLARATIONS.items() for word, rest in lines if word == "deprecated"}
    assert deprecated == {(schema.domain, schema.name): schema.since_version for schema in SCHEMAS if schema.deprecated}


def test_inputs_and_outputs_match_the_schemas():
    options = {None: "Single", "optional": "Optional", "*": "Variadic"}
    for key, schema in CURRENT.items():
        constraints = {constraint.type_param_str: constraint.allowed_type_strs for constraint in schema.type_constraints}
        for keyword, formals in [("input", schema.inputs), ("output", schema.outputs)]:
            for spec, formal in zip(specs(key, keyword).values(), formals, strict=True):
                option, types = re.fullmatch(r"(?:(?:\w )?(optional|\*) )?(.*)", spec).groups()
                assert options[option] == formal.option.name, (key, formal.name)
                types = specs(key, "attr").get(types, types)
                if types not in ("any", "type"):
                    declared = {f"tensor({name})" for name in re.findall(r"\w+", types)}
                    assert declared == set(constraints.get(formal.typeStr, [formal.typeStr])), (key, formal.name)


def test_attributes_match_the_schemas():
    for key, schema in CURRENT.items():
        variables = set(re.findall(r"\w+", " ".join([*specs(key, "input").values(), *specs(key, "output").values()])))
        declared = {name: spec for name, spec in specs(key, "attr").items() if name not in variables}
        assert declared.keys() == schema.attributes.keys(), key
        for name, attribute in schema.attributes.items():
            optional, kind, default = re.fullmatch(r"(optional )?(\S+)(?: >= \d+)?(?: = (.*))?", declared[name]).groups()
            assert re.sub(r"list\((\w+)\)", r"\1s", kind) == attribute.type.name.lower(), (key, name)
            assert attribute.required == (not optional and not default), (key, name)
            real = onnx.AttributeProto.FromString(attribute._default_value)
            assert bool(default) == bool(real.type), (key, name)
            if default:
                assert helper.make_attribute(real.name, eval(default)) == real, (key, name)


# Distinct, so that a rule that takes the wrong axis gives the wrong size.
SIZES = {"b": 2, "s": 3, "p": 5, "l": 7, "h": 11, "w": 14, "one": 1}
TYPES = {
    "f": np.float32, "e": np.float16, "u": np.uint8, "c": np.int8, "n": np.int16, "i": np.int32, "q": np.int64, "z": np.bool_, "t": np.object_,
}  # fmt: skip
DECODER = """decoder = step (int32[n, m] input_ids, int32[n, m] position_ids, int32[n, t] attention_mask, float[2, n, 2, k, 4] past_0)
    => (float[n, m, 8] logits, float[2, n, 2, t, 4] present_0) {
    one = Constant <value = float[1] {1}> ()
    table_shape = Constant <value = int64[2] {8, 8}> ()
    weight_shape = Constant <value = int64[2] {8, 24}> ()
    bias_shape = Constant <value = int64[1] {24}> ()
    table = Expand (one, table_shape)
    weight = Expand (one, weight_shape)
    bias = Expand (one, bias_shape)
    embedded = Gather (table, input_ids)
    logits, present_0 = com.microsoft.Attention <num_heads = 2> (embedded, weight, bias, attention_mask, past_0)
}, eos_token_id = 7, pad_token_id = 7, vocab_size = 8"""
SCALED = "f=1 u=0"
EMBEDDING_SCALES = "f=1 f=1 - f=1 f=1 u=0 u=0 - u=0 u=0"
GROUPED = "num_heads = 4, kv_num_heads = 2"
WINDOW = "kernel_shape = [3, 2], strides = [2, 3], pads = [1, 0, 1, 1]"

# Op, attributes, inputs, outputs. An input is a letter of TYPES with a shape (a model input, all ones) or with `=` and a value
# (a constant); `-` leaves it out. An output is `+` if all its sizes must be known, `~` if only its rank, and `-` if left out.
CASES = [
    ("Attention", "num_heads = 2", "f[b,s,8] f[8,24] f[24] i[b,s]", "+"),
    ("Attention", "num_heads = 2", "f[b,s,8] f[8,36] f[36]", "++"),
    ("Attention", "num_heads = 2, unidirectional = 1", "f[b,s,8] f[8,24] f[24] - f[2,b,2,p,4]", "++"),
    ("Attention", "num_heads = 2, qkv_hidden_sizes = [4, 4, 12]", "f[b,s,8] f[8,20] f[20]", "+"),
    ("QAttention", "num_heads = 2", "u[b,s,8] c[8,24] f[24] f=1 f=1 - u=0 c=0", "+"),
    ("QAttention", "num_heads = 2", "u[b,s,8] c[8,24] f[24] f=1 f=1 - u=0 c=0 f[2,b,2,p,4]", "++"),
    ("MultiHeadAttention", "num_heads = 2", "f[b,s,8] f[b,l,8] f[b,l,12]", "++++"),
    ("MultiHeadAttention", "num_heads = 2", "f[b,s,8] f[b,2,l,4] f[b,2,l,4]", "+--+"),
    ("MultiHeadAttention", "num_heads = 2", "f[b,s,8] f[b,s,8] f[b,s,8] f[24] - - f[b,2,p,4] f[b,2,p,4]", "++++"),
    ("MultiHeadAttention", "num_heads = 2", "f[b,one,8] f[b,one,8] f[b,one,8] - - - f[b,2,l,4] f[b,2,l,4] i=[3] i=[[[0]*7]]*2", "++++"),
    ("GroupQueryAttention", GROUPED, "f[b,s,32] f[b,s,16] f[b,s,16] - - i=[2,2] i=3", "+++"),
    ("GroupQueryAttention", GROUPED, "f[b,s,64] - - f[b,2,l,8] f[b,2,l,8] i=[2,2] i=[3]", "+++"),
    ("GroupQueryAttention", GROUPED + ", qk_output = 1", "f[b,one,32] f[b,one,16] f[b,one,16] f[b,2,p,8] f[b,2,p,8] i=[5,5] i=6", "++++"),
    ("GroupQueryAttention", GROUPED + ", qk_output = 1", "f[b,one,64] - - f[b,2,l,8] f[b,2,l,8] i=[3,3] i=4", "++++"),
    ("GroupQueryAttention", GROUPED, "f[b,one,64] - - f[b,2,p,8] f[b,2,p,8] i=[0,0] i[1]", "+~~"),
    ("SparseAttention", GROUPED + ", sparse_block_size = 16", "f[b,s,64] - - f[b,2,l,8] f[b,2,l,8] i=[[0,1]] i=[[0]] i=3 i=[3,3]", "+++"),
    ("DecoderMaskedMultiHeadAttention", "num_heads = 2, output_qk = 1", "f[b,one,8] f[b,2,l,4] f[b,2,l,4]", "+--+"),
    (
        "DecoderMaskedMultiHeadAttention",
        "num_heads = 2, past_present_share_buffer = 1, output_qk = 1",
        "f[b,one,8] f[b,one,8] f[b,one,8] - - f[b,2,l,4] f[b,2,l,4] i=[3]",
        "++++",
    ),
    ("RotaryEmbedding", "", "f[b,s,16] q[b,s] f[l,4] f[l,4]", "+"),
    ("RotaryEmbedding", "", "f[b,4,s,8] q[1] f[l,4] f[l,4]", "+"),
    ("SkipLayerNormalization", "", "f[b,s,8] f[s,8] f[8] f[8] f[8]", "+--+"),
    ("SkipSimplifiedLayerNormalization", "", "e[b,s,8] e[b,s,8] e[8]", "+--+"),
    ("EmbedLayerNormalization", "", "i[b,s] i[b,s] f[9,8] f[9,8] f[2,8] f[8] f[8] i[b,s]", "+++"),
    ("QEmbedLayerNormalization", "", f"i[b,s] - u[9,8] u[9,8] - u[8] u[8] i[b,s] {EMBEDDING_SCALES}", "++"),
    ("QuantizeLinear", "", "f[b,s] f=1", "+"),
    ("QuantizeLinear", "", "f[b,s] f=1 n=0", "+"),
    ("DequantizeLinear", "axis = 1", "c[b,3] f[3] c[3]", "+"),
    ("MatMulNBits", "K = 32, N = 6, block_size = 16", "f[b,s,32] u[6,2,8] f[12]", "+"),
    ("MatMulNBits", "K = 32, N = 6, block_size = 32, bits = 8", "f[s,32] u[6,1,32] f[6,1] u[6,1] - f[6]", "+"),
    ("MatMulBnb4", "K = 32, N = 6, block_size = 16, quant_type = 1", "f[b,s,32] u[96] f[12]", "+"),
    ("MatMulBnb4", "K = 32, N = 16, block_size = 16, quant_type = 1, transB = 0", "f[b,s,16] u[256] f[32]", "+"),
    ("GatherBlockQuantized", "block_size = 16", "u[9,16] q[b,s] f[9,2]", "+"),
    ("GatherBlockQuantized", "block_size = 16, bits = 8", "u[9,32] i[s] e[9,2]", "+"),
    ("DynamicQuantizeMatMul", "", "f[b,s,8] c[8,6] f[6]", "+"),
    ("MatMulIntegerToFloat", "", "u[b,1,s,8] c[l,8,p] f=1 f=1", "+"),
    ("MatMulInteger16", "", "n[s,8] n[8,l]", "+"),
    ("QGemm", "transB = 1", f"u[s,8] {SCALED} u[6,8] {SCALED}", "+"),
    ("QGemm", "transA = 1", f"u[8,s] {SCALED} c[8,6] f=1 c=0 i[6] {SCALED}", "+"),
    ("DynamicQuantizeLSTM", 'hidden_size = 4, direction = "bidirectional"', "f[l,s,6] u[2,6,16] u[2,4,16] - - - - - f[2] u[2] f[2] u[2]", "+++"),
    ("QMoE", 'k = 2, activation_type = "swiglu", swiglu_fusion = 1', "f[s,16] f[s,4] u[4,64,8] f[4,64] - u[4,16,16] f[4,16]", "+"),
    *((op, "", f"u[b,1,s] {SCALED} u[l,1] {SCALED} {SCALED}", "+") for op in ["QLinearAdd", "QLinearMul"]),
    ("QLinearWhere", "", f"z[b,1,1] u[s,1] {SCALED} u[l] {SCALED} {SCALED}", "+"),
    *((op, "", f"u[b,s] {SCALED} {SCALED}", "+") for op in ["QLinearLeakyRelu", "QLinearSigmoid"]),
    ("QLinearSoftmax", "opset = 13", f"u[b,s] {SCALED} {SCALED}", "+"),
    ("QLinearConcat", "axis = -1", f"{SCALED} u[b,s] {SCALED} u[b,l] {SCALED}", "+"),
    ("QLinearConv", "strides = [2, 1]", f"u[b,4,h,w] {SCALED} u[6,4,3,2] {SCALED} {SCALED}", "+"),
    ("QLinearConv", 'channels_last = 1, group = 2, auto_pad = "SAME_UPPER"', f"u[b,h,w,4] {SCALED} u[6,2,3,2] {SCALED} {SCALED} i[6]", "+"),
    ("QLinearAveragePool", WINDOW, f"u[b,4,h,w] {SCALED} {SCALED}", "+"),
    ("QLinearAveragePool", WINDOW + ", channels_last = 1, ceil_mode = 1", f"u[b,w,h,4] {SCALED} {SCALED}", "+"),
    *(("QLinearGlobalAveragePool", f"channels_last = {last}", f"u[b,s,h,w] {SCALED} {SCALED}", "+") for last in [0, 1]),
    *((op, "", "f[b,s,8]", "+") for op in ["Gelu", "FastGelu", "QuickGelu", "SampleOp"]),
    ("BiasGelu", "", "f[b,s,8] f[8]", "+"),
    ("FusedGemm", 'activation = "Relu", transA = 1, transB = 1', "f[8,s] f[l,8] f[l]", "+"),
    ("FusedMatMul", "transB = 1", "f[b,4,s,8] f[4,l,8]", "+"),
    ("FusedMatMul", "transA = 1", "f[8] f[b,8,l]", "+"),
    ("FusedMatMul", "transBatchA = 1, transBatchB = 1, transB = 1", "f[s,b,4,8] f[l,b,4,8]", "+"),
    ("FusedMatMul", "transBatchA = 1, transA = 1", "f[8,b,s] f[b,8,l]", "+"),
    ("TransposeMatMul", "transA = 1, transB = 1", "f[b,8,s] f[l,8]", "+"),
    ("FusedConv", f'activation = "Relu", dilations = [2, 1], {WINDOW}', "f[b,4,h,w] f[6,4,3,2] f[6]", "+"),
    ("NhwcMaxPool", WINDOW, "u[b,h,w,4]", "+"),
    ("NhwcMaxPool", WINDOW + ", ceil_mode = 1", "c[b,w,h,4]", "+"),
    ("MoE", "k = 2", "f[s,8] f[s,4] f[4,16,8] - f[4,8,16]", "+"),
    ("GreedySearch", DECODER, "i[b,s] i=[6] i=[1] f=[1]", "+"),
    ("Sampling", DECODER, "i[b,s] i=[6] i=[1] f=[1]", "+"),
    ("BeamSearch", DECODER, "i[b,s] i=[9] i=[1] i=[5] i=[4] f=[1] f=[1]", "+++"),
    ("NGramRepeatBlock", "ngram_size = 2", "q[b,s] f[b,l]", "+"),
    ("BifurcationDetector", "", "q[l] q[s] q[1]", "++"),
    ("BifurcationDetector", "", "q[l] q[s] q=[0] q[8]", "~+"),
    ("DynamicTimeWarping", "", "f[s,l]", "~"),
    ("AttnLSTM", "hidden_size = 4", "f[l,s,6] f[1,16,14] f[1,16,4] - - - - - f[1,4,9] f[1,8,9] f[1,9] f[s,p,8] i[s]", "+++"),
    ("CDist", "", "f[s,8] f[l,8]", "+"),
    ("ConvTransposeWithDynamicPads", "strides = [2, 2]", "f[b,4,h,w] f[4,6,3,3] q=[1,0,1,2]", "+"),
    ("CropAndResize", "", "f[b,s,h,w] f[l,4] i[l] i=[4,6]", "+"),
    ("GridSample", "", "f[b,s,h,w] f[b,p,l,2]", "+"),
    ("MaxpoolWithMask", WINDOW, "f[b,4,h,w] i[b,4,h,w]", "+"),
    *(("ExpandDims", "", f"f[b,s] i={axis}", "+") for axis in [0, 2, -1]),
    ("GatherND", "", "f[b,s,l] q[p,2]", "+"),
    ("Pad", "", "f[b,s] q=[1,0,2,3]", "~"),
    *(("Range", "", bounds, "+") for bounds in ["q=2 q=9", "i=2 i=9 i=3", "q=9 q=2 q=-2", "q=9 q=2"]),
    ("Range", "", "f=0.5 f=3", "~"),
    ("Trilu", "", "f[b,s,l]", "+"),
    ("UnfoldTensor", "size = 4, step = 3", "f[b,w]", "+"),
    ("UnfoldTensor", "size = 4, dim = 1", "f[b,h,s]", "+"),
    ("Unique", "", "f[l]", "~+~"),
    ("Inverse", "", "f[b,one,one]", "+"),
    *(("MurmurHash3", f"positive = {positive}", "i[b,s]", "+") for positive in [0, 1]),
    ("Tokenizer", 'mark = 0, mincharnum = 1, pad_value = "#", separators = [" "]', "t[b,s]", "~"),
    ("WordConvEmbedding", "", "i[s,l] f[6,1,2,4] f[6] f[9,4]", "+"),
    ("LayerNormalization", "axis = 1", "f[b,s,8] f[s,8]", "+++"),
    ("SimplifiedLayerNormalization", "", "f[b,s,8] f[8]", "++"),
    ("SimplifiedLayerNormalization", "stash_type = 1", "e[b,s,8] e[8]", "+"),
    *((op, "", "f[b,s,h,w]", "+") for op in ["MeanVarianceNormalization", "ThresholdedRelu", "Affine", "Scale"]),
    *((op, "", "q[b,s]", "+") for op in ["MemcpyFromHost", "MemcpyToHost"]),
    *((op, "alpha = 1.0, beta = 2.0", "f[b,s]", "+") for op in ["ParametricSoftplus", "ScaledTanh"]),
    ("ImageScaler", "bias = [1.0, 2.0, 3.0]", "f[b,3,h,w]", "+"),
    ("Crop", "border = [1, 2, 3, 5]", "f[b,s,h,w]", "+"),
    ("Crop", "border = [1, 2, 0, 0], scale = [4, 6]", "f[b,s,h,w]", "+"),
    ("DynamicSlice", "", "f[b,l] q=[1] q=[4] q=[1]", "~"),
]


def single_node(op, attributes, inputs, outputs):
    """A model of one node with untyped outputs, and its feeds."""
    domain = "" if ("", op) in DECLARATIONS else "com.microsoft"
    node = parser.parse_node(f"y = {op} {f'<{attributes}>' if attributes else ''} ()")
    node.domain = domain
    node.output[:] = ["" if mark == "-" else f"y{index}" for index, mark in enumerate(outputs)]
    graph = helper.make_graph([], "g", [], [onnx.ValueInfoProto(name=name) for name in node.output if name])
    feeds = {}
    for index, word in enumerate(inputs.split()):
        name = "" if word == "-" else f"x{index}"
        node.input.append(name)
        if word[1:2] == "=":
            # Not as raw data, on which ONNX Runtime's inference of ExpandDims crashes.
            array = np.array(eval(word[2:]), TYPES[word[0]])
            graph.initializer.append(helper.make_tensor(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape, array.flatten()))
        elif name:
            dims = [dim if dim in SIZES else int(dim) for dim in word[2:-1].split(",")]
            feeds[name] = np.full([SIZES.get(dim, dim) for dim in dims], "a b" if word[0] == "t" else 1, TYPES[word[0]])
            graph.input.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(feeds[name].dtype), dims))
    graph.node.append(node)
    opsets = [helper.make_opsetid("", 18 if domain else 8), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, ir_version=10, opset_imports=opsets), feeds


def run(model, feeds):
    model = copy.deepcopy(model)
    node = model.graph.node[0]
    if node.op_type.endswith("MultiHeadAttention") and len(node.output) == 4:
        # ONNX Runtime does not infer the type of the scores.
        model.graph.output[-1].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    runner = session(model.SerializeToString())
    if node.op_type != "SparseAttention":
        return runner.run(None, feeds)
    # This kernel insists that each present is the buffer of its past.
    binding = runner.io_binding()
    values = {name: onnxruntime.OrtValue.ortvalue_from_numpy(array) for name, array in feeds.items()}
    for name, value in values.items():
        binding.bind_ortvalue_input(name, value)
    binding.bind_output(node.output[0])
    for present, past in zip(node.output[1:], node.input[3:5]):
        binding.bind_ortvalue_output(present, values[past])
    runner.run_with_iobinding(binding)
    return binding.copy_outputs_to_cpu()


def inferred(graft, folder, model):
    """The outputs as `graft shapes` has them."""
    onnx.save(model, folder / "model.onnx")
    values = {value["name"]: value for value in graft.json("shapes", folder / "model.onnx")["values"]}
    return [values[output.name] for output in model.graph.output]


def size_of(dim):
    """None unless the dimension follows from those of the inputs."""
    known = dim is not None and set(re.findall(r"[A-Za-z_]\w*", str(dim))) <= {*SIZES, "min", "max"}
    return evaluate(dim, SIZES) if known else None


@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
def test_types_and_shapes_are_those_of_a_real_run(graft, tmp_path, case):
    model, feeds = single_node(*case)
    for value, mark, array in zip(inferred(graft, tmp_path, model), case[3].replace("-", ""), run(model, feeds), strict=True):
        assert value["type"] == ("string" if array.dtype == object else array.dtype.name)
        for dim, size in zip(value["shape"], array.shape, strict=True):
            assert size_of(dim) in ([size] if mark == "+" else [size, None]), (value, array.shape)


def test_every_rule_with_a_kernel_is_run():
    kernels = {(kernel.domain, kernel.op_name) for kernel in runtime.get_all_opkernel_def()}
    ruled = {key[1] for key, lines in DECLARATIONS.items() if key in kernels and "shape" in dict(lines)}
    # These take a blob packed for AVX-512, a sparse tensor, and a whole Whisper model.
    assert ruled - {case[0] for case in CASES} <= {"MatMulFpQ4", "SparseToDenseMatMul", "WhisperBeamSearch"}


NMS = 'background_class = -1, box_coding = 0, iou_threshold = 0.5, plugin_version = "1", score_activation = 0, score_threshold = 0.1'
# Ops and forms that the CPU provider does not run, with the shapes of their outputs.
UNRUNNABLE = [
    ("MultiHeadAttention", "num_heads = 4", "e[b,s,4,3,8]", [[2, 3, 32]]),
    ("MultiHeadAttention", "num_heads = 4", "e[b,s,32] e[b,l,4,2,8]", [[2, 3, 32]]),
    ("PackedAttention", "num_heads = 2", "e[l,8] e[8,36] e[36] i[b,s] i[3]", [[7, 12]]),
    ("PackedMultiHeadAttention", "num_heads = 4", "e[l,4,3,8] - - - i[b,s] i[3]", [[7, 32]]),
    ("PagedAttention", GROUPED, "e[l,64] - - e[p,16,2,8] e[p,16,2,8] i[3] i[b] i[b,s]", [[7, 32], [5, 16, 2, 8], [5, 16, 2, 8]]),
    ("DecoderMaskedSelfAttention", "num_heads = 2", "e[b,1,8] e[8,24] e[24] - e[2,b,2,l,4] - i[1]", [[2, 1, 8], [2, 2, 2, 7, 4]]),
    ("RemovePadding", "", "e[b,l,8] i[b]", [[None, 8], [2, 7], [3], [1]]),
    ("RelativePositionBias", "max_distance = 8", "f[32,4] q=3 q=5", [[1, 4, 3, 5]]),
    ("SkipGroupNorm", "activation = 1, groups = 2", "e[b,h,w,8] f[8] f[8] e[b,8]", [[2, 11, 14, 8], [2, 11, 14, 8]]),
    ("BiasSplitGelu", "", "e[b,s,16] e[16]", [[2, 3, 8]]),
    ("BitmaskDropout", "", "f[h,w]", [[11, 14], [5]]),
    ("NhwcConv", "", "e[b,h,w,4] e[6,3,2,4]", [[2, 9, 13, 6]]),
    ("NhwcFusedConv", "", "e[b,h,w,4] e[6,4,3,2]", [[2, 9, 13, 6]]),
    ("GemmFloat8", "transB = 1, dtype = 10", "e[s,8] e[l,8]", [[3, 7]]),
    ("DequantizeBFP", "bfp_type = 0", "u[l] q=[4,6] q=[6,1]", [[4, 6]]),
    ("IsAllFinite", "", "f[b] f[s,l]", [[]]),
    ("EfficientNMS_TRT", NMS + ", max_output_boxes = 9", "f[b,l,4] f[b,l,p]", [[2, 1], [2, 9, 4], [2, 9], [2, 9]]),
]


@pytest.mark.parametrize("op, attributes, inputs, shapes", UNRUNNABLE, ids=[case[0] for case in UNRUNNABLE])
def test_shapes_of_ops_for_other_providers(graft, tmp_path, op, attributes, inputs, shapes):
    values = inferred(graft, tmp_path, single_node(op, attributes, inputs, "+" * len(shapes))[0])
    assert [list(map(size_of, value["shape"])) for value in values] == shapes
    assert all(value["type"] for value in values)


@pytest.mark.parametrize("ranked", [True, False])
@pytest.mark.parametrize("domain", ["", "com.microsoft"])
def test_no_case_has_an_error(graft, tmp_path, domain, ranked):
    cases = CASES + [(*case[:3], "+" * len(case[3])) for case in UNRUNNABLE]
    whole, *others = (single_node(*case)[0] for case in cases if (domain, case[0]) in DECLARATIONS)
    for index, model in enumerate(others):
        whole.graph.MergeFrom(compose.add_prefix_graph(model.graph, f"case{index}/"))
    if not ranked:
        for value in whole.graph.input:
            value.type.tensor_type.ClearField("shape")
    onnx.save(whole, tmp_path / "model.onnx")
    graft("check", tmp_path / "model.onnx")


BROKEN = [
    ("Attention", "num_heads = 2", "f[b,s,6] f[8,24] f[24]", "+"),
    ("GroupQueryAttention", "num_heads = 3, kv_num_heads = 2", "f[b,s,56] - - - - i=[2,2] i=3", "+++"),
    ("MatMulNBits", "K = 32, N = 6, block_size = 16", "f[b,s,16] u[6,2,8] f[12]", "+"),
    ("QLinearConcat", "axis = 0", f"{SCALED} u[b,s] {SCALED} u[b,s] f=1", "+"),
    ("CDist", "", "f[s,8] f[l,6]", "+"),
]


@pytest.mark.parametrize("case", BROKEN, ids=[case[0] for case in BROKEN])
def test_what_breaks_a_condition_does_not_run(graft, tmp_path, case):
    model, feeds = single_node(*case)
    onnx.save(model, tmp_path / "model.onnx")
    graft("check", tmp_path / "model.onnx", code=1)
    with pytest.raises(Exception, match="ONNXRuntimeError"):
        run(model, feeds)


@pytest.mark.parametrize("name", ["bert-fused-ort", "llama-int4-matmulnbits"])
def test_shapes_go_through_the_models_of_the_optimiser_and_the_quantiser(graft, shared, name):
    path = shared / f"{name}.onnx"
    graft("check", path)
    shapes = graft.shapes(path)
    nodes = onnx.load(path, load_external_data=False).graph.node
    outputs = [output for node in nodes if node.domain == "com.microsoft" for output in node.output if output]
    assert outputs
    assert [output for output in outputs if shapes[output] is None or None in shapes[output]] == []
