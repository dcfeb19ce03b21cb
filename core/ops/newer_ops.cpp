#include "core/ops/newer_ops.h"

#include "core/model/topology.h"
#include "core/ops/catalogue.h"

#include <algorithm>

namespace graft {

std::span<const OpRevision> opRevisions() {
    using enum OpRevision::Kind;
    static constexpr OpRevision revisions[] = {
        {"BitCast", 26, NewOp},
        {"CumProd", 26, NewOp},
        {"CausalConvWithState", 27, NewOp},
        {"LinearAttention", 27, NewOp},
        {"Range", 27, Meaning},
        {"SwiGLU", 28, NewOp},
        {"BitShift", 28, Meaning},
        {"Mod", 28, Meaning},
        {"SpaceToDepth", 28, Meaning},
        {"Cast", 28, Types},
        {"Celu", 28, Types},
        {"Compress", 28, Types},
        {"DepthToSpace", 28, Types},
        {"DequantizeLinear", 28, Types},
        {"Einsum", 28, Types},
        {"OneHot", 28, Types},
        {"Optional", 28, Types},
        {"OptionalGetElement", 28, Types},
        {"OptionalHasElement", 28, Types},
        {"QuantizeLinear", 28, Types},
        {"ReduceLogSum", 28, Types},
        {"ReduceLogSumExp", 28, Types},
        {"ReverseSequence", 28, Types},
        {"Unique", 28, Types},
        {"DequantizePacked", 29, NewOp},
        {"Expm1", 29, NewOp},
        {"GeGLU", 29, NewOp},
        {"GroupedMatMul", 29, NewOp},
        {"Log1p", 29, NewOp},
        {"LogCumSumExp", 29, NewOp},
        {"Pack", 29, NewOp},
        {"Unpack", 29, NewOp},
        {"CausalConvWithState", 29, Meaning},
        {"GatherND", 29, Meaning},
        {"Gemm", 29, Meaning},
        {"HammingWindow", 29, Meaning},
        {"LinearAttention", 29, Meaning},
        {"MeanVarianceNormalization", 29, Meaning},
        {"ScatterElements", 29, Meaning},
        {"ScatterND", 29, Meaning},
    };
    return revisions;
}

bool isRevisedBetween(std::string_view opType, int after, int upTo) {
    return std::ranges::any_of(opRevisions(), [&](const OpRevision& revision) {
        return revision.opType == opType && revision.opset > after && revision.opset <= upTo;
    });
}

bool isNewerThanItsRule(const Model& model, const Node& node) {
    return node.domain().empty() &&
           isRevisedBetween(node.opType(), newestKnownOpset(""), opsetOf(model, node.graph, ""));
}

} // namespace graft
