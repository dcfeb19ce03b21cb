// The part of ExpressionWriter that reads `x[0, 1:, ..., None]`.

#include "core/rewrite/computing/expression_writer.h"

namespace graft {
namespace {

bool isWord(const Expression& item, std::string_view word) {
    return item.kind == Expression::Kind::Name && item.text == word;
}

bool isOmitted(const Expression& bound) {
    return bound.kind == Expression::Kind::Omitted;
}

ValueId addSlice(TensorWriter& writer, ValueId value, std::int64_t axis, std::int64_t start, std::int64_t end,
                 std::int64_t step) {
    GraphWriter& graph = writer.graph();
    std::vector inputs{value, graph.ints({start}, "starts"), graph.ints({end}, "ends"), graph.ints({axis}, "axes")};
    if (step != 1)
        inputs.push_back(graph.ints({step}, "steps"));
    return writer.add("Slice", inputs);
}

} // namespace

ValueId ExpressionWriter::sliceAxis(ValueId value, std::int64_t axis, const Expression& slice) {
    constexpr std::int64_t pastTheEnd = std::numeric_limits<std::int64_t>::max();
    constexpr std::int64_t beforeTheStart = std::numeric_limits<std::int64_t>::min();
    if (std::ranges::all_of(slice.operands, isOmitted))
        return value;
    const auto bound = [&](std::size_t place, std::int64_t otherwise) {
        return isOmitted(slice.operands[place]) ? otherwise : wholeNumber(slice.operands[place]);
    };
    const std::int64_t step = bound(2, 1);
    if (step == 0)
        fail("The step of a slice cannot be 0.");
    const std::int64_t start = bound(0, step > 0 ? 0 : -1);
    const std::int64_t end = bound(1, step > 0 ? pastTheEnd : beforeTheStart);
    if (step > 0 || start >= -1)
        return addSlice(m_writer, value, axis, start, end, step);
    // Going backwards from before the first element, NumPy takes nothing and Slice takes that element. They agree on
    // the reversed axis, where the element at `place` lies at `-1 - place`.
    const ValueId reversed = addSlice(m_writer, value, axis, -1, beforeTheStart, -1);
    return addSlice(m_writer, reversed, axis, -1 - start, -1 - end, -step);
}

ValueId ExpressionWriter::index(const Expression& expression) {
    ValueId value = tensor(expression.operands.front());
    const auto items = std::span(expression.operands).subspan(1);
    const auto countOf = [&items](std::string_view word) {
        return std::ranges::count_if(items, [word](const Expression& item) { return isWord(item, word); });
    };
    const std::int64_t rank = std::ssize(m_writer.dimsOf(value));
    const std::int64_t indexedAxes = std::ssize(items) - countOf("None") - countOf("...");
    if (countOf("...") > 1)
        fail("An index can have only one \"...\".");
    if (indexedAxes > rank)
        fail("{} indices are too many for a tensor of rank {}.", indexedAxes, rank);

    // Each item is applied in turn. `axis` is where the next one acts on the value as it is by then.
    std::int64_t axis = 0;
    for (const Expression& item : items) {
        if (isWord(item, "...")) {
            axis += rank - indexedAxes;
        } else if (isWord(item, "None")) {
            value = m_writer.add("Unsqueeze", {value, m_writer.graph().ints({axis++}, "axes")});
        } else if (item.kind == Expression::Kind::Operation && item.text == ":") {
            value = sliceAxis(value, axis++, item);
        } else {
            const std::int64_t place = wholeNumber(item);
            const std::optional<std::int64_t> size = m_writer.dimsOf(value)[axis].number();
            if (size && (place < -*size || place >= *size))
                fail("The index {} lies outside an axis of size {}.", place, *size);
            NodeDraft gather = m_writer.draft("Gather", {value, m_writer.converted(evaluate(item), dtype::int64)});
            gather.setAttribute("axis", axis);
            value = m_writer.build(gather);
        }
    }
    return value;
}

} // namespace graft
