#include "tests/support/graph_forms.h"

#include <vector>

namespace graft::testing {
namespace {

using enum GraphForm::Trait;

std::vector<GraphForm> elementwiseForms() {
    return {
        {"$y = {Relu|Tanh|Sigmoid|Abs|Neg|Softplus|Softsign|Identity|Sin|Cos|Atan} ($x)"},
        {"$y = {LeakyRelu|Elu|Selu|HardSigmoid} {|<alpha = 0.3>} ($x)"},
        {"$y = {Erf|Asinh} ($x)", 9},
        {"$y = Celu <alpha = 2.0> ($x)", 12},
        {"$y = HardSwish ($x)", 14},
        {"$y = Mish ($x)", 18},
        {"$y = Gelu {|<approximate = \"tanh\">} ($x)", 20},
        {"$y = {Floor|Ceil} ($x)", 7, 23, Jumps},
        {"$y = {Round|Sign} ($x)", 11, 23, Jumps},
        {"$y = ThresholdedRelu <alpha = 0.25> ($x)", 10, 23, Jumps},
        {"$y = Shrink <bias = 0.5, lambd = 0.5> ($x)", 9},
        {"$y = PRelu ($x, weight[{C,1,1|1}])"},
        {"$y = {Add|Sub|Mul} ($x, {$z|weight[C,1,1]|weight[1,C,1,1]|float[1]|float[0]|float[0.5]})"},
        {"$y = Div ($x, {positive[C,1,1]|float[1]|float[3]})"},
        {"$y = {Min|Max|Sum|Mean} ($x{|, $z|, $z, $x})", 8},
        {"$a = Abs ($x) $b = Add ($a, float[0.5]) $y = {Sqrt|Log|Reciprocal} ($b)"},
        {"$a = Tanh ($x) $y = Exp ($a)"},
        {"$a = Tanh ($x) $y = Pow ($a, float[{1|2|3}])"},
        {"$y = Clip {<min = -0.5>|<max = 0.5>|<min = 0.0, max = 6.0>} ($x)", 7, 10},
        {"$y = Clip ($x{|, float[-0.5]|, \"\", float[0.5]|, float[0], float[6]})", 11},
        {"$a = {Less|Greater} ($x, float[0.1]) $b = Not ($a) $y = Where ($b, $z, $x)", 9, 23, Jumps},
        {"$a = {LessOrEqual|GreaterOrEqual} ($x, float[0.1]) $y = Cast <to = 1> ($a)", 12, 23, Jumps},
        {"$a = Cast <to = {1|11}> ($x) $y = Cast <to = 1> ($a)"},
        {"$a = Cast <to = {6|7}> ($x) $y = Cast <to = 1> ($a)", 7, 23, Jumps},
        {"$a = Cast <to = 11> ($x) $y = CastLike ($a, $z)", 15},
        {"$y{|, $a} = Dropout <ratio = 0.3> ($x)", 7, 11},
        {"$y{|, $a} = Dropout ($x{|, float[0.3]})", 12},
        {"$a = Add (weight[C,1,1], weight[1]) $b = Tanh ($a) $y = Mul ($x, $b)"},
        {"$a = Constant <value_float = 0.75> () $y = Mul ($a, $x)", 12},
    };
}

std::vector<GraphForm> windowForms() {
    return {
        {"$y = Conv <pads = [1, 1, 1, 1]{|, strides = [2, 2]|, dilations = [2, 1]}> ($x, weight[6,C,3,3]{|, "
         "weight[6]})"},
        {"$y = Conv <group = #[C], pads = [0, 1, 2, 1]> ($x, weight[C,1,3,3])"},
        {"$y = Conv <auto_pad = \"{SAME_UPPER|SAME_LOWER|VALID}\", strides = [{1|2}, 2]> ($x, weight[4,C,2,3])"},
        {"$a = Conv ($x, weight[4,C,1,1]) $y = BatchNormalization ($a, weight[4], weight[4], weight[4], positive[4])"},
        {"$y = ConvTranspose <strides = [2, 1]{|, output_padding = [1, 0]|, pads = [1, 0, 1, 1]}> ($x, "
         "weight[C,4,3,2])"},
        {"$a = ConvTranspose <group = 2> ($x, weight[C,3,2,2]) $y = Mul ($a, weight[6,1,1])"},
        {"$a = Pad ($x, ints[0,0,1,0,0,0,2,1]{|, float[0]|, float[1]}) $y = Conv {|<pads = [1, 0, 0, 1]>} ($a, "
         "weight[4,C,3,3])",
         11},
        {"$y = {MaxPool|AveragePool} <kernel_shape = [2, 2], strides = [2, 2]> ($x)"},
        {"$y = {MaxPool|AveragePool} <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> ($x)"},
        {"$y = {MaxPool|AveragePool} <kernel_shape = [{2|3}, 2], strides = [2, {2|3}], ceil_mode = 1"
         "{|, pads = [1, 1, 1, 1]}> ($x)",
         10},
        {"$y = AveragePool <kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1], count_include_pad = 1> ($x)"},
        {"$y = MaxPool <kernel_shape = [2, 2], dilations = [2, 1]> ($x)", 10},
        {"$y = LpPool <kernel_shape = [2, 1], p = {1|2}> ($x)"},
        {"$a = {GlobalAveragePool|GlobalMaxPool} ($x) $b = Sigmoid ($a) $y = Mul ($x, $b)"},
        {"$a = AveragePool <kernel_shape = [#[H,W]]> ($x) $y = Sub ($x, $a)"},
        {"$y = Upsample <mode = \"{nearest|linear}\"> ($x, floats[1,1,2,1])", 9, 9},
        {"$y = Resize <mode = \"{nearest|linear}\"> ($x, floats[1,1,{2|0.5},{1|1.5}])", 10, 10},
        {"$y = Resize <mode = \"{nearest|linear|cubic}\", coordinate_transformation_mode = \"{half_pixel|asymmetric|"
         "align_corners}\"> ($x, floats[], floats[1,1,{2|0.5|0.7},{1|1.5}])",
         11},
        {"$y = Resize <mode = \"{nearest|linear}\"> ($x, \"\", \"\", ints[B,C,H*2,W])", 13},
        {"$y = Pad <mode = \"{constant|reflect|edge}\", pads = [0, 0, 1, 0, 0, 0, 1, 1]> ($x)", 7, 10},
        {"$y = Pad <mode = \"{constant|reflect|edge}\"> ($x, ints[0,0,{0|1},0,0,0,{0|1},{0|1}])", 11},
        {"$y = Pad ($x, ints[1,2], float[0.5], ints[-1])", 18},
        {"$a = Conv ($x, weight[8,C,1,1]) $y = DepthToSpace <blocksize = 2> ($a)"},
        {"$y = SpaceToDepth <blocksize = 2> ($x)"},
    };
}

std::vector<GraphForm> normalisingForms() {
    return {
        {"$y = BatchNormalization {|<epsilon = 0.01>} ($x, weight[C], weight[C], weight[C], positive[C])"},
        {"$y = InstanceNormalization <epsilon = 0.1> ($x, weight[C], weight[C])"},
        {"$y = LayerNormalization <epsilon = 0.1> ($x, weight[W]{|, weight[W]})", 17, 23, DependsOnSize},
        {"$a = Transpose <perm = [0, 2, 3, 1]> ($x) $b = LayerNormalization <epsilon = 0.1> ($a, weight[C]) "
         "$y = Transpose <perm = [0, 3, 1, 2]> ($b)",
         17},
        {"$y = GroupNormalization <num_groups = 2, epsilon = 0.1> ($x, weight[C], weight[C])", 21},
        {"$y = RMSNormalization <epsilon = 0.1> ($x, weight[W])", 23, 23, DependsOnSize},
        {"$y = LRN <size = 3> ($x)"},
        {"$y = {Softmax|LogSoftmax} <axis = {1|2|3}> ($x)"},
        {"$y = {Softmax|LogSoftmax} ($x)"},
        {"$y = Hardmax <axis = {1|3}> ($x)", 7, 23, Jumps},
        {"$a = {ReduceMean|ReduceMax|ReduceMin|ReduceL2|ReduceLogSumExp} <axes = [{1|3|2, 3}]> ($x) $y = Sub ($x, $a)",
         7, 17},
        {"$a = {ReduceMean|ReduceMax|ReduceMin|ReduceL1} ($x, ints[{1|-1|2,3}]) $y = Sub ($x, $a)", 18},
        {"$a = ReduceSum <axes = [1]> ($x) $y = Add ($x, $a)", 7, 12},
        {"$a = ReduceSum ($x, ints[1]) $y = Add ($x, $a)", 13},
        {"$y = ReduceSum <noop_with_empty_axes = 1> ($x)", 13},
        {"$a = ArgMax <axis = 1> ($x) $b = Cast <to = 1> ($a) $y = Add ($x, $b)", 7, 23, Jumps},
        {"$y, $a = TopK <axis = 1, k = 2> ($x)", 7, 9},
        {"$y, $a = TopK <axis = 1> ($x, ints[2])", 10},
        {"$y = CumSum <reverse = {0|1}, exclusive = {0|1}> ($x, int[{1|-1}])", 11},
        {"$y = Trilu <upper = {0|1}> ($x{|, int[1]})", 14},
    };
}

std::vector<GraphForm> movingForms() {
    return {
        {"$y = Transpose <perm = [0, 1, {3, 2|2, 3}]> ($x)"},
        {"$a = Transpose <perm = [0, 2, 3, 1]> ($x) $b = Reshape ($a, ints[B,H,W,2,C//2]) "
         "$c = Transpose <perm = [0, 4, 3, 1, 2]> ($b) $y = Reshape ($c, ints[B,C,H,W])"},
        {"$a = Transpose <perm = [0, 2, 3, 1]> ($x) $b = Reshape ($a, ints[B,1,H*W,C]) "
         "$c = Transpose <perm = [0, {3, 1|1, 3}, 2]> ($b) $d = Erf ($c) $y = Reshape ($d, ints[B,C,H,W])",
         9},
        {"$a = ReduceMax <axes = [1], keepdims = 0> ($x) $b = Unsqueeze ($a, ints[1]) $y = Sub ($x, $b)", 13, 17},
        {"$a = Transpose <perm = [0, 2, 3, 1]> ($x) $b = Reshape ($a, ints[B,H*W,C]) $c = MatMul ($b, weight[C,C]) "
         "$d = Add (weight[C], $c) $e = Reshape ($d, ints[B,H,W,C]) $y = Transpose <perm = [0, 3, 1, 2]> ($e)"},
        {"$y = Concat <axis = {1|2}> ($x, $z)"},
        {"$y, $a = Split <axis = 1, split = [2, #[C-2]]> ($x)", 7, 12},
        {"$y, $a = Split <axis = 1> ($x, ints[2,C-2])", 13},
        {"$a, $y = Split <axis = {1|3}, num_outputs = 2> ($x)", 18},
        {"$y = Slice <starts = [1], ends = [{-1|2147483647}], axes = [{2|3}]> ($x)", 7, 9},
        {"$y = Slice ($x, ints[{0|1}], ints[{-1|2147483647}], ints[{2|3}]{|, ints[2]})", 10},
        {"$y = Slice ($x, ints[{-1|-2}], ints[{-2147483647|0}], ints[{2|3}], ints[{-1|-2}])", 10},
        {"$y = Slice ($x, ints[0,1], ints[B,H], ints[0,2])", 10},
        {"$y = Gather <axis = 1> ($x, ints[1,0,1,1])"},
        {"$y = Tile ($x, ints[1,{1|2},1,{1|2}])"},
        {"$a = GlobalMaxPool ($x) $y = Expand ($a, ints[B,C,H,W])", 8},
        {"$a = Unsqueeze <axes = [2]> ($x) $b = Relu ($a) $y = Squeeze <axes = [2]> ($b)", 7, 12},
        {"$a = Unsqueeze ($x, ints[-1]) $b = Neg ($a) $y = Squeeze ($b, ints[4])", 13},
        {"$a = Reshape ($x, ints[B,2,C//2,H,W]) $b = Transpose <perm = [0, 2, 1, 3, 4]> ($a) "
         "$y = Reshape ($b, ints[B,{C|-1},H,W])"},
        {"$a = Reshape ($x, ints[{B|0},C,-1]) $b = Softmax <axis = 2> ($a) $y = Reshape ($b, ints[B,C,H,W])"},
        {"$a = Flatten <axis = {1|2|3}> ($x) $b = Tanh ($a) $c = Shape ($x) $y = Reshape ($b, $c)"},
        {"$a = Shape ($x) $b = Gather ($a, ints[0,1,3,2]) $c = Transpose <perm = [0, 1, 3, 2]> ($x) "
         "$y = Reshape <allowzero = 1> ($c, $b)",
         14},
        {"$a = Shape <start = 2> ($x) $b = ConstantOfShape <value = float[1] {0.5}> ($a) $y = Add ($x, $b)", 15},
        {"$a = Shape ($x) $b = Gather ($a, int[3]) $c = Range (int[0], $b, int[1]) $d = Cast <to = 1> ($c) "
         "$e = Sin ($d) $y = Add ($x, $e)",
         11},
    };
}

std::vector<GraphForm> layerForms() {
    return {
        {"$a = Transpose <perm = [0, 2, 3, 1]> ($x) $b = MatMul ($a, weight[C,4]) $c = Add ($b, weight[4]) "
         "$y = Transpose <perm = [0, 3, 1, 2]> ($c)"},
        {"$a = GlobalAveragePool ($x) $b = Flatten ($a) $c = Gemm <transB = 1{|, alpha = 0.5, beta = 2.0}> "
         "($b, weight[C,C], weight[C]) $d = Reshape ($c, ints[{B|-1},C,1,1]) $y = Add ($x, $d)"},
        {"$y = Einsum <equation = \"bchw,dc->bdhw\"> ($x, weight[4,C])", 12},
        {"$a = Transpose <perm = [0, 1, 3, 2]> ($x) $b = Tanh ($a) $c = MatMul ($z, $b) $d = Mul ($c, float[0.1]) "
         "$e = Softmax <axis = 3> ($d) $y = MatMul ($e, $x)"},
        {"$a = Mul ($x, floats[0.3]) $b = Transpose <perm = [0, 1, 3, 2]> ($z) $c = Mul ($b, float[0.2]) "
         "$d = MatMul ($a, $c) $y = Softmax <axis = 3> ($d)"},
        {"$a = Reshape ($x, ints[B,C,H*W]) $b = Transpose <perm = [0, 2, 1]> ($a) $c = Reshape ($b, ints[B*H*W,C]) "
         "$d = Softmax <axis = 1> ($c) $e = Reshape ($d, ints[B,H*W,C]) $f = Transpose <perm = [0, 2, 1]> ($e) "
         "$y = Reshape ($f, ints[B,C,H,W])"},
        {"$a = Tanh ($x) $y = Attention <is_causal = {0|1}> ($a, $a, $z)", 23, 23, DependsOnSize},
        {"$a = Transpose <perm = [3, 0, 2, 1]> ($x) $b = Reshape ($a, ints[W,B*H,C]) "
         "$c = GRU <hidden_size = 4, linear_before_reset = {0|1}> ($b, weight[1,12,C], weight[1,12,4]) "
         "$d = Reshape ($c, ints[W,B,H,4]) $y = Transpose <perm = [1, 3, 2, 0]> ($d)"},
        {"$a = Transpose <perm = [3, 0, 2, 1]> ($x) $b = Reshape ($a, ints[W,B*H,C]) "
         "$c = LSTM <hidden_size = 2, direction = \"{forward|reverse}\"> ($b, weight[1,8,C], weight[1,8,2]) "
         "$d = Reshape ($c, ints[W,B,H,2]) $y = Transpose <perm = [1, 3, 2, 0]> ($d)"},
    };
}

std::vector<GraphForm> formsWithBodies() {
    return {
        {"$a = Greater (float[{0|2}], float[1]) $y = If ($a) <then_branch = t () => (float[] $b) { $b = Relu ($x) }, "
         "else_branch = e () => (float[] $c) { $c = Softmax <axis = 1> ($z) }>",
         9},
        {"$y = Loop (int[{0|1|3}], \"\", $x) <body = b (int64 $a, bool $b, float[] $c) => (bool $d, float[] $e) "
         "{ $d = Identity ($b) $f = Mul ($c, weight[C,1,1]) $e = Add ($f, $z) }>",
         11},
        {"$y = Scan <num_scan_inputs = 1, scan_input_axes = [1], scan_output_axes = [1], body = b (float[] $a) => "
         "(float[] $b) { $b = LogSoftmax <axis = 2> ($a) }> ($x)",
         9},
        {"$y = local.Leak {|<slope = 0.7>} ($x, $z)"},
    };
}

} // namespace

std::span<const GraphForm> graphForms() {
    static const std::vector<GraphForm> all = [] {
        std::vector<GraphForm> forms;
        for (const auto part :
             {elementwiseForms, windowForms, normalisingForms, movingForms, layerForms, formsWithBodies})
            forms.append_range(part());
        return forms;
    }();
    return all;
}

} // namespace graft::testing
