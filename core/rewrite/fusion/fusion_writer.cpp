#include "core/rewrite/fusion/fusion_writer.h"

#include <onnx_builders.h>

namespace graft {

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

bool mayEnlarge(const Formulas& other, const Formulas& dims) {
    if (other.size() > dims.size())
        return true;
    for (std::size_t place = 1; place <= other.size(); ++place)
        if (sizeFromEnd(dims, place).is(1) && !sizeFromEnd(other, place).is(1))
            return true;
    return false;
}

} // namespace graft
