#include "core/plugins/stock_ops.h"

#include "core/base/text.h"
#include "core/infer/dim_formulas.h"
#include "core/ops/op_def_builder.h"
#include "core/ops/shape_context.h"
#include "core/runtime/worker_client.h"

#include <QCborArray>
#include <QCoreApplication>
#include <QThread>
#include <onnx/onnx_pb.h>

#include <atomic>

namespace graft {

namespace {

using Arity = OpParameter::Arity;
using Parameters = std::vector<CustomOp::Parameter>;

/// One worker for all shape functions. Inference runs on many threads, and a worker can be used from only one.
class ShapeWorker {
public:
    static QCborValue ask(const RunRequest& request) {
        static ShapeWorker* const instance = [] {
            qAddPostRoutine([] { delete instance; });
            return new ShapeWorker;
        }();
        QCborValue report;
        std::exception_ptr failure;
        instance->onItsThread([&] {
            try {
                report = instance->m_worker->ask(request, {});
            } catch (const Error&) {
                failure = std::current_exception();
            }
        });
        if (failure)
            std::rethrow_exception(failure);
        return report;
    }

    ~ShapeWorker() {
        onItsThread([this] { m_worker.reset(); });
        m_thread.quit();
        m_thread.wait();
    }

private:
    ShapeWorker() {
        m_onThread.moveToThread(&m_thread);
        m_thread.start();
    }

    void onItsThread(const std::function<void()>& work) {
        QMetaObject::invokeMethod(&m_onThread, work, Qt::BlockingQueuedConnection);
    }

    QThread m_thread;
    QObject m_onThread;
    std::unique_ptr<WorkerClient> m_worker = std::make_unique<WorkerClient>();
};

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
    StockRule(std::filesystem::path library, std::vector<CustomOp> overloads)
        : m_library(std::move(library)), m_overloads(std::move(overloads)) {}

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
        QCborArray types;
        try {
            types = ShapeWorker::ask({.task = RunRequest::Task::Load,
                                      .model = loneModel(node, op),
                                      .plugins = {m_library},
                                      .patience = pluginPatience})
                        .toArray();
        } catch (const WorkerHang&) {
            *m_hangs = true;
            fail("The shape function of its plugin hangs.");
        } catch (const WorkerDeath& death) {
            fail("Its plugin failed when asked for its shapes. {}", death.what());
        } catch (const WorkerError&) {
            return; // A kernel may need more than a lone node gives it, such as constant inputs.
        }
        for (qsizetype slot = 0; slot < types.size(); ++slot)
            if (onnx::TypeProto type; type.ParseFromString(textOf(types.at(slot))) && shapeOf(&type))
                node.setShape(slot, readDims(*shapeOf(&type)));
    }

    std::filesystem::path m_library;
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
            least = slot + std::max(first.fewest, 0);
    }
    return least;
}

} // namespace

std::vector<OpDef> stockOps(const Plugin& plugin) {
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
        op.shapeFn = StockRule(plugin.path, overloads);
    }
    return ops;
}

} // namespace graft
