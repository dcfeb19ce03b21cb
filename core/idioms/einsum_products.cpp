#include "core/idioms/einsum_products.h"

#include "core/base/text.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// The letters of an Einsum's two operands and of its result, one for each axis.
struct EinsumTerms {
    std::array<std::string, 2> inputs;
    std::string output;
};

/// Writes a digit for each axis that "..." stands for. The digits count from the last of those axes.
std::string withoutEllipsis(std::string_view term, std::size_t rank) {
    constexpr std::string_view ellipsis = "...";
    constexpr std::string_view digits = "9876543210";
    std::string letters(term);
    const std::size_t at = letters.find(ellipsis);
    if (at == std::string::npos)
        return letters;
    const std::size_t elided = rank - std::min(rank, letters.size() - ellipsis.size());
    return letters.replace(at, ellipsis.size(), digits.substr(digits.size() - std::min(elided, digits.size())));
}

std::optional<EinsumTerms> termsOf(const IdiomMatcher& matcher, const Node& einsum) {
    const onnx::AttributeProto* attribute = einsum.attribute("equation");
    std::string equation = attribute ? attribute->s() : "";
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::vector<std::string_view> inputs = splitList(std::string_view(equation).substr(0, arrow));
    if (arrow == std::string::npos || inputs.size() != 2 || einsum.inputs.size() != 2)
        return std::nullopt;

    const std::size_t rank = matcher.dims(einsum.output(0)).size();
    const EinsumTerms terms{{withoutEllipsis(inputs[0], rank), withoutEllipsis(inputs[1], rank)},
                            withoutEllipsis(equation.substr(arrow + 2), rank)};
    // All three tensors of a matrix product have one rank.
    for (const std::size_t side : {0, 1})
        if (terms.inputs.at(side).size() != rank || matcher.dims(einsum.input(side)).size() != rank)
            return std::nullopt;
    return rank >= 3 && terms.output.size() == rank ? std::optional(terms) : std::nullopt;
}

/// The order of a Transpose that makes the axes `wanted` of the axes `given`, which are as many. None unless both have
/// the same letters, each once.
std::optional<Dims> orderFrom(const std::string& given, const std::string& wanted) {
    Dims order;
    for (const char letter : wanted) {
        if (std::ranges::count(given, letter) != 1 || std::ranges::count(wanted, letter) != 1)
            return std::nullopt;
        order.push_back(static_cast<std::int64_t>(given.find(letter)));
    }
    return std::ranges::is_sorted(order) ? Dims() : order;
}

/// The first letter of `term` that `other` lacks, or a space, which no term has.
char letterOutside(const std::string& term, const std::string& other) {
    const std::size_t at = term.find_first_not_of(other);
    return at == std::string::npos ? ' ' : term[at];
}

} // namespace

std::optional<EinsumOfScores> readEinsumOfScores(const IdiomMatcher& matcher, const Node& einsum) {
    const std::optional<EinsumTerms> terms = termsOf(matcher, einsum);
    if (!terms)
        return std::nullopt;
    const std::string& scores = terms->output;
    const std::string batch = scores.substr(0, scores.size() - 2);
    const char queries = scores[batch.size()];
    const char keys = scores.back();
    const char size = letterOutside(terms->inputs[0], scores);
    const std::size_t querySide = terms->inputs[0].contains(queries) ? 0 : 1;
    const std::optional<Dims> queryOrder = orderFrom(terms->inputs.at(querySide), batch + queries + size);
    const std::optional<Dims> keyOrder = orderFrom(terms->inputs.at(1 - querySide), batch + keys + size);
    if (!queryOrder || !keyOrder || queries == keys)
        return std::nullopt;
    return EinsumOfScores{{einsum.input(querySide), *queryOrder}, {einsum.input(1 - querySide), *keyOrder}};
}

std::optional<EinsumOfValues> readEinsumOfValues(const IdiomMatcher& matcher, const Node& einsum, ValueId weights) {
    const std::optional<EinsumTerms> terms = termsOf(matcher, einsum);
    if (!terms)
        return std::nullopt;
    const std::size_t valueSide = matcher.isSame(einsum.input(0), weights) ? 1 : 0;
    const std::string& scores = terms->inputs.at(1 - valueSide);
    const std::string batch = scores.substr(0, scores.size() - 2);
    const char queries = scores[batch.size()];
    const char keys = scores.back();
    const char size = letterOutside(terms->inputs.at(valueSide), scores);
    const std::optional<Dims> valueOrder = orderFrom(terms->inputs.at(valueSide), batch + keys + size);
    const std::optional<Dims> outputOrder = orderFrom(batch + queries + size, terms->output);
    if (!valueOrder || !outputOrder || queries == keys)
        return std::nullopt;
    return EinsumOfValues{{einsum.input(valueSide), *valueOrder}, *outputOrder};
}

Formulas inOrder(const Formulas& dims, const Dims& order) {
    if (order.size() != dims.size())
        return dims;
    Formulas ordered;
    for (const std::int64_t axis : order)
        ordered.push_back(dims[static_cast<std::size_t>(axis)]);
    return ordered;
}

} // namespace graft
