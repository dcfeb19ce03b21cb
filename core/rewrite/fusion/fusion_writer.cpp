#include "core/rewrite/fusion/fusion_writer.h"

#include <onnx_builders.h>

#include <set>

namespace graft {
namespace {

bool hasSizeOfItsOwn(const Formulas& other, const Formulas& dims) {
    if (other.size() > dims.size())
        return true;
    std::set<std::string> names;
    for (const Formula& size : dims)
        names.insert_range(size.symbols());
    for (std::size_t place = 2; place <= other.size(); ++place) {
        const Formula size = sizeFromEnd(dims, place);
        const Formula otherSize = sizeFromEnd(other, place);
        if (otherSize.is(1) || size.number().value_or(0) > 1)
            continue;
        if (size.is(1) || !otherSize.isKnown() || otherSize.number() ||
            !std::ranges::includes(names, otherSize.symbols()))
            return true;
    }
    return false;
}

} // namespace

GraphWriter FusionWriter::insteadOf(const Idiom& idiom) const {
    return GraphWriter::insteadOf(m_transaction, m_matcher.model().producer(idiom.output));
}

ValueId FusionWriter::shared(ValueId source, const Formulas& sizes, const std::function<ValueId()>& make) {
    Made& made = m_shared[source];
    if (!made.value || !areSameDims(made.sizes, sizes))
        made = {sizes, make()};
    return made.value;
}

ValueId FusionWriter::sizeOf(GraphWriter& graph, ValueId value, std::int64_t axis, const Formula& size) {
    if (const std::optional<std::int64_t> number = size.number())
        return graph.ints({*number}, "size");
    return ops::Shape(graph).data(value).start(axis).end(axis + 1).build();
}

bool FusionWriter::mayEnlarge(ValueId other, ValueId value) const {
    return hasSizeOfItsOwn(m_matcher.dims(other), m_matcher.dims(value)) &&
           hasSizeOfItsOwn(m_declared.dims(other), m_declared.dims(value));
}

} // namespace graft
