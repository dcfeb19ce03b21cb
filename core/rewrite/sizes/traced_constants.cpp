#include "core/infer/rules/symbolic_node.h"
#include "core/rewrite/sizes/constant_patterns.h"
#include "core/rewrite/sizes/size_rules.h"
#include "core/surgery/constants.h"
#include "core/tensor/tensor_math.h"

#include <onnx_builders.h>

namespace graft {
namespace {

/// The first slice along the axis, which stays as one of size 1. None unless all slices are equal.
std::optional<Tensor> commonSlice(const Tensor& tensor, std::size_t axis) {
    Tensor first = tensorAt(tensor, axis, 0);
    for (std::int64_t index = 1; index < tensor.dims[axis]; ++index)
        if (tensorAt(tensor, axis, index).bytes.view() != first.bytes.view())
            return std::nullopt;
    first.dims = tensor.dims;
    first.dims[axis] = 1;
    return first;
}

/// Takes a constant apart along the axes that the model has joined or merged, and finds the pattern of each piece. In
/// each list of wanted sizes an unknown one means that the axis stays as it is.
class PatternSearch {
public:
    PatternSearch(SizeTrace& trace, const Merges& merges, bool isConcatenated)
        : m_trace(trace), m_merges(merges), m_mayBeScaled(isConcatenated) {}

    PatternWriter find(const Tensor& tensor, Formulas wanted) {
        // What is left of it once the axes that repeat are taken out.
        VaryingConstant core{tensor};
        Formulas full = formulasOf(tensor.dims);
        for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
            if (m_trace.hasProbe(wanted[axis]))
                full[axis] = wanted[axis];
            if (std::optional<Tensor> slice = commonSlice(core.tensor, axis))
                core.tensor = std::move(*slice);
            else if (m_trace.hasProbe(wanted[axis]))
                core.axes.push_back(axis);
        }
        core.sizes = formulasOf(core.tensor.dims);
        for (const std::size_t axis : core.axes)
            core.sizes[axis] = wanted[axis];

        PatternWriter write = core.axes.empty() ? repeated(core.tensor, wanted) : patternOf(core);
        if (!write || std::ranges::equal(core.sizes, full, &Formula::is))
            return write;
        return [write, full](SizeWriter& writer) {
            const ValueId once = write(writer);
            return ops::Expand(writer.graph()).input(once).shape(writer.list(full)).build();
        };
    }

    /// The sizes along which a grid was found.
    Formulas gridSizes;

private:
    /// Unless it is one over the count of its elements, which makes a mean.
    PatternWriter repeated(const Tensor& tensor, Formulas wanted) const {
        std::erase_if(wanted, [this](const Formula& size) { return !m_trace.hasProbe(size); });
        const auto count = static_cast<double>(m_trace.oldSize(productOf(wanted)));
        if (count > 2 && tensor.count() == 1 && std::abs(tensor.numberAt(0) * count - 1) < 1e-6)
            return {};
        return [tensor](SizeWriter& writer) { return writer.graph().constant(tensor, "repeated"); };
    }

    PatternWriter patternOf(const VaryingConstant& constant) {
        const auto isSingleSize = [&constant](std::size_t axis) { return constant.sizes[axis].symbols().size() == 1; };
        if (std::ranges::all_of(constant.axes, isSingleSize)) {
            if (PatternWriter triangle = trianglePattern(constant))
                return triangle;
            if (PatternWriter grid = gridPattern(constant, m_mayBeScaled)) {
                gridSizes.append_range(constant.sizes);
                return grid;
            }
            if (PatternWriter waves = wavePattern(constant, m_trace.original()))
                return waves;
        }
        // Scaled positions among anchors come with widths that are scaled too, and those show no pattern.
        m_mayBeScaled = false;
        for (const std::size_t axis : constant.axes) {
            if (const Formulas factors = factorsOf(m_trace, constant.sizes[axis], m_merges); factors.size() > 1)
                return unmerged(constant, axis, factors);
            for (const Merge& sum : m_trace.sums)
                if (sum.size.is(constant.sizes[axis]) && sum.factors.size() > 1)
                    return inParts(constant, axis, sum.factors);
        }
        return {};
    }

    PatternWriter unmerged(const VaryingConstant& constant, std::size_t axis, const Formulas& factors) {
        const auto isWhole = [&](const Formula& factor) { return factor.is(constant.sizes[axis]); };
        Formulas sizes = constant.sizes;
        sizes.insert_range(sizes.erase(sizes.begin() + static_cast<std::ptrdiff_t>(axis)), factors);
        Tensor apart = constant.tensor;
        apart.dims = m_trace.oldSizes(sizes);
        if (std::ranges::any_of(factors, isWhole) || elementCount(apart.dims) != constant.tensor.count())
            return {};
        const PatternWriter write = find(apart, sizes);
        if (!write)
            return {};
        return [write, sizes, merged = constant.sizes](SizeWriter& writer) {
            const ValueId grid = write(writer);
            return ops::Reshape(writer.graph()).data(grid).shape(writer.reshapeTarget(sizes, merged)).build();
        };
    }

    PatternWriter inParts(const VaryingConstant& constant, std::size_t axis, const Formulas& parts) {
        const Dims strides = stridesOf(constant.tensor.dims);
        std::vector<PatternWriter> writers;
        std::int64_t start = 0;
        for (const Formula& part : parts) {
            Formulas sizes = constant.sizes;
            sizes[axis] = part;
            Dims dims = constant.tensor.dims;
            dims[axis] = m_trace.oldSize(part);
            if (dims[axis] <= 0 || dims[axis] == constant.tensor.dims[axis])
                return {};
            writers.push_back(find(stridedTensor(constant.tensor, start * strides[axis], dims, strides), sizes));
            if (!writers.back())
                return {};
            start += dims[axis];
        }
        return [writers, axis](SizeWriter& writer) {
            std::vector<ValueId> pieces;
            pieces.reserve(writers.size());
            for (const PatternWriter& write : writers)
                pieces.push_back(write(writer));
            return ops::Concat(writer.graph()).inputs(pieces).axis(static_cast<std::int64_t>(axis)).build();
        };
    }

    SizeTrace& m_trace;
    const Merges& m_merges;
    bool m_mayBeScaled;
};

} // namespace

bool extendConstant(SizeTrace& trace, NodeId id, std::size_t slot, const Formulas& wanted, const Merges& merges) {
    constexpr std::size_t maxElements = 1 << 26;
    const Node node = trace.model().node(id);
    const std::optional<Tensor> stored = smallConstant(trace.model(), node.input(slot), maxElements);
    if (!stored || !elementType(stored->type).isReal() || stored->dims.size() != wanted.size() || stored->count() == 0)
        return false;
    PatternSearch search(trace, merges, node.is("Concat"));
    const PatternWriter write = search.find(*stored, wanted);
    if (!write)
        return false;
    trace.applyFix(id, [write, slot](SizeWriter& writer) { writer.setInput(slot, write(writer)); });
    trace.gridSizes.append_range(search.gridSizes);
    return true;
}

} // namespace graft
