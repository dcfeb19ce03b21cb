#include "core/debug/breakpoints.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/model/naming.h"

namespace graft {

bool Breakpoints::isOn(const Model& model, NodeId id) const {
    return nodes.contains(id) || std::ranges::any_of(ops, [&](const std::string& op) {
               return lowerCase(op) == lowerCase(model.node(id).opType());
           });
}

void Breakpoints::add(const Model& model, std::string_view text) {
    const std::size_t split = std::min(text.find('='), text.size());
    const std::string kind = lowerCase(trimmed(text.substr(0, split)));
    const std::string_view argument = trimmed(text.substr(std::min(split + 1, text.size())));
    const double number = parseNumber<double>(argument).value_or(-1);
    if (kind == "nan" && argument.empty())
        onNan = true;
    else if (kind == "inf" && argument.empty())
        onInf = true;
    else if (kind == "fp16" && argument.empty())
        onHalfOverflow = true;
    else if (kind == "bound" && number >= 0)
        bound = number;
    else if (kind == "op" && !argument.empty())
        ops.emplace(argument);
    else if (kind == "node")
        nodes.insert(findNode(model, {}, argument));
    else
        fail("\"{}\" is no breakpoint. Give nan, inf, fp16, bound=X, op=TYPE or node=NODE.", text);
}

std::vector<std::string> Breakpoints::conditionTexts() const {
    std::vector<std::string> texts{onNan ? "nan" : "", onInf ? "inf" : "", onHalfOverflow ? "fp16" : "",
                                   bound ? formatted("bound={}", *bound) : ""};
    std::erase(texts, "");
    for (const std::string& op : ops)
        texts.push_back("op=" + op);
    return texts;
}

std::string Breakpoints::conditionMetBy(const Datum& datum, const Statistics& statistics) const {
    // From here on float16 rounds to infinity.
    constexpr double halfOverflow = 65520;
    const Datum* leaf = &datum;
    while (!leaf->items.empty())
        leaf = &leaf->items.back();
    const bool isFloat = elementType(leaf->tensor.type).kind == ElementType::Kind::Float;
    if (onNan && statistics.nans > 0)
        return "NaN";
    if (onInf && statistics.infinities > 0)
        return "Inf";
    if (isFloat && bound && (statistics.magnitude() > *bound || statistics.infinities > 0))
        return formatted("value beyond ±{}", briefNumber(*bound));
    return isFloat && onHalfOverflow && statistics.magnitude() >= halfOverflow ? "value too large for float16" : "";
}

} // namespace graft
