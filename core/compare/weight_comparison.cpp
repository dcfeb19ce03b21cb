#include "core/compare/weight_comparison.h"

#include "core/compare/node_keys.h"
#include "core/judge/discrepancy.h"
#include "core/model/tensor_proto.h"
#include "core/ops/literals.h"
#include "core/tensor/statistics.h"
#include "core/tensor/stored_data.h"
#include "core/tensor/tensor_math.h"

#include <Eigen/Core>

namespace graft {

namespace {

const Blob* rawBlobOf(const Model& model, ValueId id) {
    const onnx::TensorProto* tensor = storedTensor(model, id);
    const Blob* blob = tensor ? model.blobOf(*tensor) : nullptr;
    return blob && blob->isRaw() ? blob : nullptr;
}

/// Piece by piece, as most weights of two versions are equal and some are huge.
bool haveEqualBytes(const Blob& first, const Blob& second, const Progress& progress) {
    constexpr std::uint64_t pieceSize = 1 << 22;
    first.requireReadable();
    second.requireReadable();
    if (first.length != second.length)
        return false;
    if (first.file == second.file && first.offset == second.offset && first.patch == second.patch)
        return true;
    for (std::uint64_t from = 0; from < first.length; from += pieceSize) {
        progress.check();
        const std::uint64_t count = std::min(first.length - from, pieceSize);
        if (first.read(from, count) != second.read(from, count))
            return false;
    }
    return true;
}

/// The weight itself, or the one that a Cast or DequantizeLinear makes it from.
ValueId weightBehind(const Model& model, ValueId id) {
    for (int left = 3; left > 0 && model.producer(id) && onlyRetypes(model.node(model.producer(id))); --left)
        id = model.node(model.producer(id)).input(0);
    return id && hasStoredData(model, id) ? id : ValueId{};
}

/// None where it would say nothing.
std::optional<double> correlation(const Model& a, ValueId inA, const Model& b, ValueId inB) try {
    constexpr std::size_t sampled = 2048;
    constexpr std::size_t fewest = 64;
    const Tensor shape = storedShape(a, inA);
    if (shape.dims.size() < 2 || shape.count() < fewest || shape.dims != storedShape(b, inB).dims)
        return std::nullopt;
    const auto centred = [](const Model& model, ValueId id) -> Eigen::VectorXd {
        const std::vector<double> numbers = numbersIn(loadStoredStart(model, id, sampled));
        const Eigen::Map<const Eigen::ArrayXd> array(numbers.data(), std::ssize(numbers));
        return array - array.sum() / static_cast<double>(numbers.size());
    };
    const Eigen::VectorXd x = centred(a, inA);
    const Eigen::VectorXd y = centred(b, inB);
    const double scale = x.size() == y.size() ? x.norm() * y.norm() : 0;
    return scale > 0 ? std::optional(x.dot(y) / scale) : std::nullopt;
} catch (const Error&) {
    return std::nullopt;
}

} // namespace

std::string weightDifference(const Model& a, ValueId inA, const Model& b, ValueId inB, const Progress& progress) {
    constexpr std::size_t maxSpelt = 8;
    constexpr std::size_t maxMeasured = std::size_t{1} << 28;
    const Datum first{.tensor = storedShape(a, inA)};
    const Datum second{.tensor = storedShape(b, inB)};
    const bool isSmall = std::max(first.tensor.count(), second.tensor.count()) <= maxSpelt;
    if (describe(first) != describe(second) && (!isSmall || first.tensor.type != second.tensor.type))
        return describe(first) + " → " + describe(second);
    if (const Blob *one = rawBlobOf(a, inA), *other = rawBlobOf(b, inB); one && other && !isSmall) {
        if (haveEqualBytes(*one, *other, progress))
            return {};
        if (first.tensor.count() > maxMeasured)
            return "has other elements";
    }
    const Datum before{.tensor = loadStoredData(a, inA)};
    const Datum after{.tensor = loadStoredData(b, inB)};
    const Discrepancy found = discrepancyOf(before, after, {}, progress);
    if (found.error == 0)
        return {};
    if (isSmall)
        return elementsText(before.tensor) + " → " + elementsText(after.tensor);
    return !found.mismatch.empty()
               ? "has " + found.mismatch
               : formatted("differs by up to {} (cosine {:.6f})", briefNumber(found.error), found.cosine);
}

bool haveUnrelatedWeights(const Model& a, const Model& b, const Matching& matching) {
    constexpr double minRelated = 0.4;
    constexpr int maxTried = 200;
    int tried = 0;
    int unrelated = 0;
    for (const GraphId graph : a.graphs()) {
        for (const NodeId id : a.nodes(graph)) {
            const NodeId partner = matching.nodes.inB[id];
            if (!partner || tried >= maxTried)
                continue;
            for (const auto& [first, second] : std::views::zip(a.node(id).inputs, b.node(partner).inputs)) {
                const ValueId one = weightBehind(a, first);
                const ValueId other = weightBehind(b, second);
                if (const std::optional<double> found = one && other ? correlation(a, one, b, other) : std::nullopt) {
                    ++tried;
                    unrelated += *found < minRelated ? 1 : 0;
                }
            }
        }
    }
    return 2 * unrelated > tried;
}

} // namespace graft
