#include "core/plugins/stock_ops.h"

#include "core/base/text.h"
#include "core/infer/dim_formulas.h"
#include "core/ops/op_def_builder.h"
#include "core/ops/shape_context.h"
#include "core/plugins/shape_server.h"

#include <onnx/onnx_pb.h>

#include <atomic>

namespace graft {

namespace {

using Arity = OpParameter::Arity;
using Parameters = std::vector<CustomOp::Parameter>;

/// The node alone, with the types and shapes of its inputs.
std::string loneModel(const ShapeContext& node, const CustomOp& op) {
    constexpr int irVersion = 10;
    onnx::ModelProto model;
    model.set_ir_version(irVersion);
    onnx::OperatorSetIdProto& opset = *model.add_opset_import();
    opset.set_domain(op.domain);
    opset.set_version(op.sinceVersion);
    onnx::GraphProto& graph = *model.mutable_graph();
    graph.set_name("graft");
    onnx::NodeProto& lone = *graph.add_node();
    lone.set_domain(op.domain);
    lone.set_op_type(op.name);
    *lone.mutable_attribute() = node.node().attribute();
    for (std::size_t slot = 0; slot < node.inputCount(); ++slot) {
        lone.add_input(node.hasInput(slot) ? formatted("x{}", slot) : "");
        if (!node.hasInput(slot))
            continue;
        onnx::ValueInfoProto& input = *graph.add_input();
        input.set_name(*lone.input().rbegin());
        onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
        type.set_elem_type(node.inputType(slot));
        onnx::TensorShapeProto& shape = *type.mutable_shape();
        for (const Formula& size : node.shape(slot).value_or(Formulas()))
            writeDim(size, *shape.add_dim());
    }
    for (std::size_t slot = 0; slot < node.outputCount(); ++slot) {
        lone.add_output(formatted("y{}", slot));
        graph.add_output()->set_name(*lone.output().rbegin());
    }
    return model.SerializeAsString();
}

const CustomOp::Parameter* parameterAt(const Parameters& parameters, std::size_t slot) {
    return parameters.empty() ? nullptr : &parameters[std::min(slot, parameters.size() - 1)];
}

class StockRule {
public:
    StockRule(std::shared_ptr<ShapeServer> server, std::vector<CustomOp> overloads)
        : m_server(std::move(server)), m_overloads(std::move(overloads)) {}

    void operator()(ShapeContext& node) const {
        const auto slots = std::views::iota(0UZ, node.inputCount()) |
                           std::views::filter([&node](std::size_t slot) { return node.hasInput(slot); }) |
                           std::ranges::to<std::vector>();
        const auto op = std::ranges::find_if(m_overloads, [&](const CustomOp& overload) {
            return std::ranges::all_of(slots, [&](std::size_t slot) {
                const CustomOp::Parameter* input = parameterAt(overload.inputs, slot);
                return input && (input->type == dtype::undefined || input->type == node.inputType(slot));
            });
        });
        if (op == m_overloads.end())
            fail("Its plugin has no kernel for inputs of these types, only for {}.",
                 joined(m_overloads, " and ", [](const CustomOp& each) { return each.signature(); }));
        // As in the runtime, an output of no stated type has that of the last such input.
        int open = dtype::undefined;
        for (const std::size_t slot : slots)
            if (parameterAt(op->inputs, slot)->type == dtype::undefined)
                open = node.inputType(slot);
        for (std::size_t slot = 0; slot < node.outputCount(); ++slot)
            if (const CustomOp::Parameter* output = parameterAt(op->outputs, slot))
                node.setType(slot, output->type == dtype::undefined ? open : output->type);
        // Libraries take an unknown rank for a scalar.
        if (op->infersShapes &&
            std::ranges::all_of(slots, [&node](std::size_t slot) { return node.shape(slot).has_value(); }))
            askLibrary(node, *op);
    }

private:
    void askLibrary(ShapeContext& node, const CustomOp& op) const {
        if (*m_hangs)
            fail("The shape function of its plugin hangs.");
        std::vector<onnx::TypeProto> types;
        try {
            types = m_server->outputTypes(loneModel(node, op), pluginTimeLimit);
        } catch (const RuntimeHang&) {
            *m_hangs = true;
            fail("The shape function of its plugin hangs.");
        } catch (const RuntimeDeath& death) {
            fail("Its plugin failed when asked for its shapes. {}", death.what());
        } catch (const RuntimeFailure&) {
            return; // A kernel may need more than a lone node gives it, such as constant inputs.
        }
        for (std::size_t slot = 0; slot < types.size(); ++slot)
            if (const onnx::TensorShapeProto* shape = shapeOf(&types[slot]))
                node.setShape(slot, readDims(*shape));
    }

    std::shared_ptr<ShapeServer> m_server;
    std::vector<CustomOp> m_overloads;
    std::shared_ptr<std::atomic<bool>> m_hangs = std::make_shared<std::atomic<bool>>();
};

/// What any of the overloads takes. Returns how many a node must have.
std::size_t joinParameters(const std::vector<CustomOp>& overloads, Parameters CustomOp::* side, char letter,
                           std::vector<OpParameter>& joint) {
    std::size_t least = 0;
    for (const auto& [slot, first] : std::views::enumerate(overloads.front().*side)) {
        std::set<int> types;
        for (const CustomOp& overload : overloads)
            if (const CustomOp::Parameter* parameter = parameterAt(overload.*side, slot))
                types.insert(parameter->type);
        OpParameter& parameter = joint.emplace_back(formatted("{}{}", letter, slot), "", first.arity);
        // A parameter that lists no type takes any.
        if (types.contains(dtype::undefined))
            types.clear();
        for (const int type : types)
            parameter.types.push_back(tensorTypeString(type));
        parameter.typeVariable = parameter.types.size() == 1 ? parameter.types.front() : "T" + parameter.name;
        parameter.homogeneous = first.isHomogeneous;
        if (first.arity != Arity::Optional)
            least = slot + std::max(first.minCount, 0);
    }
    return least;
}

} // namespace

std::vector<OpDef> stockOps(const Plugin& plugin, const RuntimeFactory& runtimes) {
    const auto server = std::make_shared<ShapeServer>(plugin.path, runtimes);
    std::map<std::tuple<std::string, std::string, int>, std::vector<CustomOp>> byName;
    for (const CustomOp& op : plugin.customOps)
        byName[{op.domain, op.name, op.sinceVersion}].push_back(op);
    std::vector<OpDef> ops;
    for (const std::vector<CustomOp>& overloads : byName | std::views::values) {
        const CustomOp& first = overloads.front();
        OpDef& op = ops.emplace_back(first.domain, first.name, first.sinceVersion);
        op.doc = formatted("From the plugin {}, for the {}.", plugin.path.filename().string(), first.provider);
        op.minInputs = joinParameters(overloads, &CustomOp::inputs, 'x', op.inputs);
        op.minOutputs = joinParameters(overloads, &CustomOp::outputs, 'y', op.outputs);
        op.takesAnyAttribute = true;
        op.shapeFn = StockRule(server, overloads);
    }
    return ops;
}

} // namespace graft
