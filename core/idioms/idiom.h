#pragma once

#include "core/base/progress.h"
#include "core/idioms/idiom_kind.h"
#include "core/model/ids.h"

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace graft {

class Model;
class Shapes;

/// What a LayerNorm or an RMSNorm is made of.
struct NormParts {
    ValueId input;
    /// Either may be absent.
    ValueId scale;
    ValueId bias;
    /// The first of the trailing axes that are normalized. It counts from the end, so it is negative.
    std::int64_t axis = -1;
    double epsilon = 0;
};

struct ActivationParts {
    ValueId input;
};

/// `input * cos + rotateHalves(input) * sin`.
struct RotaryParts {
    ValueId input;
    ValueId cos;
    ValueId sin;
};

/// One change of the scores before their Softmax.
struct MaskStep {
    /// Numbers that are added, or with `fill` the condition that chooses the scores to be replaced.
    ValueId value;
    /// What the added numbers are multiplied by.
    double factor = 1;
    std::optional<double> fill;
    bool fillsWhereTrue = true;
    /// The scores that the step is applied to.
    ValueId scores;
};

/// `Softmax(scale * query @ key.T, masked) @ value`.
struct AttentionParts {
    ValueId query;
    ValueId key;
    ValueId value;
    /// For an Einsum's operands: as a Transpose would take them to make [batch..., tokens, size]. Empty if they are so.
    std::vector<std::int64_t> queryOrder;
    std::vector<std::int64_t> keyOrder;
    std::vector<std::int64_t> valueOrder;
    /// Makes the idiom's output of a result in that order.
    std::vector<std::int64_t> outputOrder;
    /// The last two axes of `key` are swapped already.
    bool isKeyTransposed = false;
    double scale = 1;
    /// In the order in which they are applied.
    std::vector<MaskStep> masks;
    /// A Reshape groups the matrices of scores in another way somewhere between the two products.
    bool regroupsScores = false;
    /// Where a mask hides a whole row, the result is 0 and not NaN.
    bool turnsNanToZero = false;
    /// The element type in which the Softmax is computed.
    int softmaxType = 0;
};

/// Nodes that together spell out one well-known operation. They have one result, and no other node uses what they
/// compute on the way. Two idioms may lie one inside the other.
struct Idiom {
    IdiomKind kind = IdiomKind::Attention;
    ValueId output;
    /// The node that makes `output` is the first, and each stands before those that feed it. Constants are left out.
    std::vector<NodeId> nodes;
    /// The node at which it was recognized, such as the Softmax of an attention.
    NodeId anchor;
    /// Its parameters, for a reader: "9 heads of 64, scale 0.125".
    std::string details;
    /// Why ONNX's op for it would compute something else, as a clause. Empty if nothing speaks against the op.
    std::string obstacle;
    std::variant<std::monostate, NormParts, ActivationParts, RotaryParts, AttentionParts> parts;
};

/// The idioms of one graph, found by structure and never by names. They come in the file order of their anchors, but
/// for the masks, which come last. No weight is read.
std::vector<Idiom> findIdioms(const Model& model, const Shapes& shapes, GraphId graph, const Progress& progress = {});

} // namespace graft
