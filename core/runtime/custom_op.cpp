#include "core/runtime/custom_op.h"

#include "core/base/text.h"
#include "core/model/element_type.h"

namespace graft {

std::string CustomOp::Parameter::text() const {
    return formatted("{}{}{}", arity == OpParameter::Arity::Optional ? "optional " : "",
                     type == dtype::undefined ? "any" : elementType(type).name,
                     arity == OpParameter::Arity::Variadic ? "…" : "");
}

std::string CustomOp::signature() const {
    const auto text = [](const Parameter& parameter) { return parameter.text(); };
    return formatted("({}) → {}", joined(inputs, ", ", text), joined(outputs, ", ", text));
}

} // namespace graft
