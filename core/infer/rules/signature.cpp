// Whether a node fits the signature of its op.

#include "core/base/text.h"
#include "core/infer/rules/library_rule.h"
#include "core/model/element_type.h"
#include "core/model/type_text.h"
#include "core/ops/literals.h"
#include "core/ops/op_def_builder.h"

#include <onnx/checker.h>

namespace graft {
namespace {

std::string declaredFault(const OpDef& op, const onnx::NodeProto& node) {
    const auto outputs = static_cast<std::size_t>(node.output_size());
    if (outputs < op.minOutputs || (outputs > 0 && !op.output(outputs - 1)))
        return formatted("It has {}, but {} gives {} {}.", counted(outputs, "output"), op.name,
                         outputs < op.minOutputs ? "at least" : "at most",
                         outputs < op.minOutputs ? op.minOutputs : op.outputs.size());
    // An attribute that is not declared is let pass, as the runtime does for many of its own ops.
    for (const onnx::AttributeProto& attribute : node.attribute()) {
        const OpAttribute* known = op.attribute(attribute.name());
        if (known && known->type != static_cast<AttributeType>(attribute.type()))
            return formatted("Its attribute \"{}\" is of type {}, and should be {}.", known->name,
                             attributeTypeName(static_cast<AttributeType>(attribute.type())),
                             attributeTypeName(known->type));
        if (const std::string fault = known ? known->faultOf(attribute) : ""; !fault.empty())
            return formatted("Its attribute \"{}\" {}.", known->name, fault);
    }
    return {};
}

/// The part of ONNX's check_node that looks at attributes. Bodies and tensors are checked where they are kept.
void checkAttributes(const onnx::NodeProto& node) {
    onnx::checker::CheckerContext context;
    context.set_ir_version(onnx::IR_VERSION);
    std::set<std::string_view> names;
    for (const onnx::AttributeProto& attribute : node.attribute()) {
        if (!names.insert(attribute.name()).second)
            fail("It has the attribute \"{}\" twice.", attribute.name());
        if (!attribute.has_g() && !attribute.has_t() && !attribute.has_sparse_tensor() && attribute.graphs().empty() &&
            attribute.tensors().empty() && attribute.sparse_tensors().empty())
            onnx::checker::check_attribute(attribute, context, {});
    }
}

std::string allowedText(const OpParameter& parameter) {
    return joined(parameter.types, ", ", [](const std::string& type) {
        const ElementType* element = findElementType(withoutTensor(type));
        return element ? std::string(element->name) : type;
    });
}

} // namespace

std::string signatureFault(const OpDef& op, const onnx::NodeProto& node) {
    const auto given = static_cast<std::size_t>(node.input_size());
    for (std::size_t slot = 0; slot < std::max(given, op.minInputs); ++slot) {
        const bool present = slot < given && !node.input(static_cast<int>(slot)).empty();
        const bool mayBeLeftOut =
            op.allowsUninitializedInput ||
            (!op.schema && op.input(slot) && op.input(slot)->arity == OpParameter::Arity::Variadic &&
             !op.input(slot)->homogeneous && slot >= op.minInputs);
        if (!present && op.requiresInput(slot) && !mayBeLeftOut)
            return formatted("Its input {} is not connected.", inputLabel(&op, slot));
        if (present && !op.input(slot))
            return formatted("It has {}, but {} takes at most {}.", counted(given, "input"), op.name, op.inputs.size());
    }
    for (const OpAttribute& attribute : op.attributes)
        if (attribute.required && !std::ranges::contains(node.attribute(), attribute.name, &onnx::AttributeProto::name))
            return formatted("It needs the attribute \"{}\".", attribute.name);
    try {
        checkAttributes(node);
        if (op.schema)
            op.schema->Verify(node);
    } catch (const std::exception& error) {
        return plainMessage(error.what());
    }
    return op.schema || op.function ? "" : declaredFault(op, node);
}

void checkInputTypes(const RuleCall& call) {
    std::map<std::string_view, std::size_t> firstOfVariable;
    for (std::size_t slot = 0; slot < call.inputs.size(); ++slot) {
        const OpParameter* parameter = call.op.input(slot);
        const int type = call.inputs[slot] ? elementTypeOf(&call.inputs[slot]->type) : dtype::undefined;
        if (!parameter || elementType(type).number == dtype::undefined)
            continue;
        const Side side{slot, Side::Part::Type};
        if (!parameter->types.empty() && !std::ranges::contains(parameter->types, tensorTypeString(type)))
            throw Conflict(formatted("Its input {} is {}, but {} takes {}.", inputLabel(&call.op, slot),
                                     elementType(type).name, call.op.name, allowedText(*parameter)),
                           {side});
        if (!parameter->homogeneous)
            continue;
        const std::size_t first = firstOfVariable.try_emplace(parameter->typeVariable, slot).first->second;
        if (const int wanted = elementTypeOf(&call.inputs[first]->type); wanted != type)
            throw Conflict(formatted("{} is {} and {} is {}, but they must have one type.", inputLabel(&call.op, first),
                                     elementType(wanted).name, inputLabel(&call.op, slot), elementType(type).name),
                           {{first, Side::Part::Type}, side});
    }
}

} // namespace graft
