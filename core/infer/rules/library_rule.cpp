#include "core/infer/rules/library_rule.h"

#include "core/base/platform/crash_guard.h"
#include "core/base/progress.h"
#include "core/base/text.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/limits.h"
#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"

#include <onnx/defs/schema.h>

#include <list>

namespace graft {
namespace {

/// Thrown through a rule that needs the type of a body's output when there is none.
struct UntypedBody {};

std::optional<std::int64_t> vectorLength(const Fact& fact) {
    const onnx::TensorShapeProto* shape = shapeOf(&fact.type);
    if (!shape || shape->dim_size() != 1 || !shape->dim(0).has_dim_value())
        return std::nullopt;
    return shape->dim(0).dim_value();
}

/// A value whose elements all came out as numbers is as good as a constant.
std::optional<onnx::TensorProto> computedTensor(const Fact& fact) {
    if (!fact.elements)
        return std::nullopt;
    TensorBuilder builder(elementTypeOf(&fact.type));
    for (const Element& element : *fact.elements) {
        const std::optional<std::int64_t> number = element.whole().number();
        if (element.real)
            builder.addNumber(*element.real);
        else if (number && !isFollowedFloat(elementTypeOf(&fact.type)))
            builder.addBits(static_cast<std::uint64_t>(*number));
        else
            return std::nullopt;
    }
    return toProto(builder.finish(followedDims(fact.type).value_or(Dims())));
}

/// Hands the node to a rule by slot, where libonnx's own contexts go by name and need maps built for each node.
class Context final : public onnx::InferenceContext {
public:
    explicit Context(const RuleCall& call)
        : m_call(call), m_outputs(static_cast<std::size_t>(call.node.output_size())) {}

    const onnx::AttributeProto* getAttribute(const std::string& name) const override {
        const Unguarded ownCode;
        const auto found = std::ranges::find(m_call.node.attribute(), name, &onnx::AttributeProto::name);
        return found == m_call.node.attribute().end() ? nullptr : &*found;
    }

    std::size_t getNumInputs() const override { return m_call.inputs.size(); }
    std::size_t getNumOutputs() const override { return m_outputs.size(); }
    onnx::TypeProto* getOutputType(std::size_t slot) override { return &m_outputs.at(slot); }
    std::string getDisplayName() const override { return m_call.op.name; }
    const onnx::SparseTensorProto* getInputSparseData(std::size_t) const override { return nullptr; }

    const onnx::TypeProto* getInputType(std::size_t slot) const override {
        const Unguarded ownCode;
        return input(slot) ? &input(slot)->type : nullptr;
    }

    const onnx::TensorShapeProto* getSymbolicInput(std::size_t slot) const override {
        const Unguarded ownCode;
        const Fact* fact = input(slot);
        if (!fact || !fact->elements || !vectorLength(*fact))
            return nullptr;
        onnx::TensorShapeProto& sizes = m_symbolic.emplace_back();
        for (const Element& element : *fact->elements)
            writeDim(element.whole(), *sizes.add_dim());
        return &sizes;
    }

    const onnx::TensorProto* getInputData(std::size_t slot) const override {
        const Unguarded ownCode;

        // Given data, Range's rule refuses vectors of one element, which runtimes take and ONNX's own functions pass.
        if (!input(slot) || (m_call.op.name == "Range" && vectorLength(*input(slot))))
            return nullptr;
        if (std::optional<onnx::TensorProto> computed = computedTensor(*input(slot)))
            return &m_loaded.emplace_back(std::move(*computed));
        return input(slot)->constant.get();
    }

    onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& name) override {
        const Unguarded ownCode;
        return &m_bodies.emplace_back(m_call, name);
    }

    const Fact* input(std::size_t slot) const {
        if (slot >= m_call.inputs.size())
            fail("Its input {} is not connected.", inputLabel(&m_call.op, slot));
        return m_call.inputs[slot].get();
    }

    std::vector<onnx::TypeProto>& outputs() { return m_outputs; }

private:
    class Body final : public onnx::GraphInferencer {
    public:
        Body(const RuleCall& call, std::string attribute) : m_call(call), m_attribute(std::move(attribute)) {}

        std::vector<const onnx::TypeProto*> doInferencing(const std::vector<const onnx::TypeProto*>& types,
                                                          const std::vector<const onnx::TensorProto*>&) override {
            const Unguarded ownCode;
            Facts inputs;
            for (const onnx::TypeProto* type : types)
                inputs.push_back(type ? factOfType(*type, true) : nullptr);
            if (!m_call.inferBody)
                throw UntypedBody();
            m_outputs = m_call.inferBody(m_attribute, inputs);
            std::vector<const onnx::TypeProto*> outputs;
            for (const Shared<Fact>& output : m_outputs) {
                if (!output)
                    throw UntypedBody();
                outputs.push_back(&output->type);
            }
            return outputs;
        }

    private:
        const RuleCall& m_call;
        std::string m_attribute;
        Facts m_outputs;
    };

    const RuleCall& m_call;
    std::vector<onnx::TypeProto> m_outputs;
    mutable std::list<onnx::TensorProto> m_loaded;
    mutable std::list<onnx::TensorShapeProto> m_symbolic;
    std::list<Body> m_bodies;
};

/// These rules add a dimension for each element of a vector, however long it claims to be.
void requireBoundedRank(const RuleCall& call) {
    constexpr auto rankInputs = std::to_array<std::pair<std::string_view, std::size_t>>(
        {{"ConstantOfShape", 0}, {"Expand", 1}, {"Reshape", 1}, {"Col2Im", 1}, {"Col2Im", 2}, {"AffineGrid", 1}});
    for (const auto& [op, slot] : rankInputs)
        if (call.op.name == op && slot < call.inputs.size() && call.inputs[slot] &&
            vectorLength(*call.inputs[slot]) > limits::rank)
            fail("Its input {} would give a rank above {}, which is Graft's limit.", inputLabel(&call.op, slot),
                 limits::rank);
}

/// False if the rule could not tell.
bool runRule(const std::function<void()>& rule) {
    try {
        if (!runGuarded(rule))
            fail("ONNX's shape rule for this op breaks down on these inputs and attributes.");
        return true;
    } catch (const UntypedBody&) {
        return false;
    } catch (const Error&) {
        throw;
    } catch (const std::exception& error) {
        throw Error(plainMessage(error.what()));
    }
}

std::optional<onnx::FunctionProto> definingFunction(const RuleCall& call) {
    const onnx::OpSchema& schema = *call.op.schema;
    if (schema.HasFunction())
        if (const onnx::FunctionProto* function = schema.GetFunction(schema.function_opset_versions().front()))
            return *function;
    if (!schema.HasContextDependentFunction())
        return std::nullopt;
    std::vector<onnx::TypeProto> types;
    for (const Shared<Fact>& input : call.inputs)
        types.push_back(input ? input->type : onnx::TypeProto());
    onnx::FunctionProto function;
    const onnx::FunctionBodyBuildContextImpl context(call.node, types);
    const int opset = schema.context_dependent_function_opset_versions().front();
    bool built = false;
    runRule([&] { built = schema.BuildContextDependentFunction(context, function, opset); });
    return built ? std::optional(std::move(function)) : std::nullopt;
}

} // namespace

std::string plainMessage(std::string_view message) {
    if (const std::size_t end = message.find("Error] "); message.starts_with('[') && end != std::string_view::npos)
        message.remove_prefix(end + 7);
    std::string text(trimmed(message));
    std::ranges::replace(text, '\n', ' ');
    return text.ends_with('.') ? text : text + ".";
}

Facts applyLibraryRule(const RuleCall& call) {
    requireBoundedRank(call);
    const onnx::OpSchema& schema = *call.op.schema;
    if (!schema.has_type_and_shape_inference_function() && call.inferDefinition)
        if (std::optional<onnx::FunctionProto> function = definingFunction(call))
            return call.inferDefinition(std::move(*function));
    Context context(call);
    const onnx::InferenceFunction rule = schema.GetTypeAndShapeInferenceFunction();
    const bool told = runRule([&] {
        rule(context);
        schema.CheckInputOutputType(context);
    });
    Facts outputs(context.outputs().size());
    for (std::size_t slot = 0; told && slot < outputs.size(); ++slot) {
        const onnx::TensorShapeProto& shape = context.outputs()[slot].tensor_type().shape();
        if (shape.dim_size() > limits::rank)
            fail("Its output has rank {}, and Graft's limit is {}.", shape.dim_size(), limits::rank);
        if (std::ranges::any_of(shape.dim(), [](const auto& dim) { return dim.dim_value() < 0; }))
            fail("Its output would have a negative size: the input is too small for it.");
        outputs[slot] = factOfType(context.outputs()[slot]);
    }

    return outputs;
}

} // namespace graft
