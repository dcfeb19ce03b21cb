#include "core/ops/op_kind.h"

#include "core/base/text.h"

#include <array>
#include <unordered_map>

namespace graft {
namespace {

struct Family {
    std::string_view name;
    std::string_view ops;
};

/// In the order of OpKind.
constexpr std::array<Family, opKindCount> families{{
    {"Layer", "Conv ConvTranspose ConvInteger DeformConv QLinearConv FusedConv Gemm FusedGemm MatMul FusedMatMul "
              "MatMulInteger MatMulNBits QLinearMatMul Einsum LSTM GRU RNN Attention MultiHeadAttention "
              "GroupQueryAttention RotaryEmbedding LinearClassifier LinearRegressor SVMClassifier SVMRegressor "
              "TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor"},
    {"Activation",
     "Relu LeakyRelu PRelu ThresholdedRelu Elu Selu Celu Gelu BiasGelu FastGelu QuickGelu Sigmoid "
     "HardSigmoid HardSwish Swish Mish Tanh Softmax LogSoftmax Hardmax Softplus Softsign Clip Shrink Dropout"},
    {"Normalization",
     "BatchNormalization InstanceNormalization LayerNormalization GroupNormalization LpNormalization "
     "RMSNormalization MeanVarianceNormalization LRN SimplifiedLayerNormalization SkipLayerNormalization "
     "SkipSimplifiedLayerNormalization EmbedLayerNormalization Normalizer Scaler"},
    {"Pooling and reduction", "MaxPool AveragePool LpPool GlobalMaxPool GlobalAveragePool GlobalLpPool MaxUnpool "
                              "MaxRoiPool RoiAlign ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean "
                              "ReduceMin ReduceProd ReduceSum ReduceSumSquare ArgMax ArgMin TopK NonMaxSuppression"},
    {"Arithmetic", "Add Sub Mul Div Mod Pow Sqrt Reciprocal Neg Abs Sign Exp Log Erf Floor Ceil Round Min Max Mean Sum "
                   "CumSum CumProd Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh Det DFT STFT"},
    {"Logic", "And Or Xor Not Equal Greater GreaterOrEqual Less LessOrEqual Where IsNaN IsInf BitShift BitwiseAnd "
              "BitwiseOr BitwiseXor BitwiseNot"},
    {"Shape", "Shape Size Reshape Flatten Squeeze Unsqueeze Transpose Expand Tile DepthToSpace SpaceToDepth Identity "
              "Constant ConstantOfShape Range Cast CastLike BitCast"},
    {"Data movement",
     "Concat Split Slice Gather GatherElements GatherND Scatter ScatterElements ScatterND TensorScatter "
     "Pad Resize Upsample GridSample Compress NonZero OneHot Trilu Unique ReverseSequence CenterCropPad "
     "Col2Im SequenceAt SequenceConstruct SequenceEmpty SequenceErase SequenceInsert SequenceLength "
     "SplitToSequence ConcatFromSequence"},
    {"Quantization", "QuantizeLinear DequantizeLinear DynamicQuantizeLinear GatherBlockQuantized"},
    {"Control flow and functions", "If Loop Scan SequenceMap"},
    {"Other", ""},
}};

} // namespace

OpKind opKind(std::string_view opType) {
    static const auto kinds = [] {
        std::unordered_map<std::string_view, OpKind> all;
        for (std::size_t kind = 0; kind < families.size(); ++kind)
            for (const std::string_view op : splitList(families[kind].ops, ' '))
                all.emplace(op, static_cast<OpKind>(kind));
        return all;
    }();
    const auto found = kinds.find(opType);
    return found == kinds.end() ? OpKind::Other : found->second;
}

std::string_view opKindName(OpKind kind) {
    return families[static_cast<std::size_t>(kind)].name;
}

} // namespace graft
