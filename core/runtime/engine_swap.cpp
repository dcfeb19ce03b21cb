#include "core/runtime/engine_swap.h"

#include "core/model/export.h"
#include "core/model/proto_walk.h"
#include "core/model/topology.h"
#include "core/runtime/engine_ops.h"

#include <onnx/defs/attr_proto_util.h>
#include <onnx/inliner/inliner.h>

namespace graft {

namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;
using Names = std::vector<std::string>;

Names outputNames(const onnx::GraphProto& graph) {
    return graph.output() | std::views::transform(&onnx::ValueInfoProto::name) | std::ranges::to<Names>();
}

/// Counts the names that the node reads, in its bodies too.
void countUses(onnx::NodeProto& node, std::unordered_map<std::string, int>& uses) {
    for (const std::string& name : node.input())
        ++uses[name];
    forEachBody(node, [&uses](const std::string&, onnx::GraphProto& body) {
        for (onnx::NodeProto& inner : *body.mutable_node())
            countUses(inner, uses);
        for (const onnx::ValueInfoProto& output : body.output())
            ++uses[output.name()];
    });
}

/// Rewrites one list of nodes. The engine's images have the channels last, and stay so from one of its kernels to the
/// next, and through the elementwise nodes between them.
class Swapper {
public:
    explicit Swapper(const EngineOps& ops, int depth = 0) : m_ops(ops), m_depth(depth) {}

    void swap(Nodes& nodes, const Names& outputs) {
        m_old.Swap(&nodes);
        std::unordered_map<std::string, int> uses;
        for (onnx::NodeProto& node : m_old) {
            forEachBody(node, [this](const std::string&, onnx::GraphProto& body) {
                Swapper(m_ops, m_depth + 1).swap(*body.mutable_node(), outputNames(body));
            });
            countUses(node, uses);
        }
        for (const std::string& name : outputs)
            ++uses[name];
        for (const onnx::NodeProto& node : m_old)
            for (const std::string& name : node.input())
                if (uses[name] == 1)
                    m_onlyUser[name] = &node;
        for (const onnx::NodeProto& node : m_old)
            if (!m_takenIn.contains(&node))
                rewrite(node);

        uses.clear();
        for (onnx::NodeProto& node : m_new)
            countUses(node, uses);
        for (const std::string& name : outputs)
            ++uses[name];
        for (onnx::NodeProto& node : m_new)
            if (node.output().empty() || !m_turnedBack.contains(node.output(0)) || uses.contains(node.output(0)))
                *nodes.Add() = std::move(node);
    }

private:
    /// A body makes its own twin of an outer image, and may not reuse the outer name.
    std::string twinName(const std::string& name) const { return formatted("{}_graft_channels_last{}", name, m_depth); }

    void rewrite(const onnx::NodeProto& node) {
        std::optional<onnx::NodeProto> kernel = m_ops.swapped(node);
        if (!kernel) {
            const int rank = rankOfTwins(node);
            if (rank > 0)
                addTurned(node, rank);
            else
                m_new.push_back(node);
            return;
        }
        for (auto user = m_onlyUser.find(kernel->output(0));
             user != m_onlyUser.end() && !m_takenIn.contains(user->second) && m_ops.takeIn(*kernel, *user->second);
             user = m_onlyUser.find(kernel->output(0)))
            m_takenIn.insert(user->second);
        if (kernel->op_type() != "Conv" && kernel->op_type() != "Pool") {
            m_new.push_back(std::move(*kernel));
            return;
        }
        const int rank = m_ops.rankOf(node);
        if (m_twinRanks.try_emplace(node.input(0), rank).second)
            addTranspose(node.name() + "/in", node.input(0), twinName(node.input(0)), rank, true);
        addTurned(std::move(*kernel), rank);
    }

    /// Of an elementwise node whose inputs are all scalars or images of one rank with the channels last. Else 0.
    int rankOfTwins(const onnx::NodeProto& node) const {
        static const std::set<std::string> elementwise{"Add",         "Sub",       "Mul",  "Div",     "Sum",
                                                       "Relu",        "LeakyRelu", "Clip", "Sigmoid", "Tanh",
                                                       "HardSigmoid", "HardSwish", "Elu",  "Gelu",    "Erf"};
        if (!elementwise.contains(node.op_type()) || !canonicalDomain(node.domain()).empty() || node.output_size() != 1)
            return 0;
        int rank = 0;
        for (int slot = 0; slot < node.input_size(); ++slot) {
            const auto twin = m_twinRanks.find(node.input(slot));
            if (twin != m_twinRanks.end() && (rank == 0 || rank == twin->second))
                rank = twin->second;
            else if (!node.input(slot).empty() && !m_ops.isScalar(node, slot))
                return 0;
        }
        return rank;
    }

    void addTurned(onnx::NodeProto node, int rank) {
        // The engine's own ops take only their first input in the turned layout.
        const int turnedInputs = node.domain() == engineDomain ? 1 : node.input_size();
        for (std::string& input : *node.mutable_input() | std::views::take(turnedInputs))
            if (m_twinRanks.contains(input))
                input = twinName(input);
        const std::string output = node.output(0);
        node.set_output(0, twinName(output));
        const std::string name = node.name();
        m_new.push_back(std::move(node));
        m_twinRanks[output] = rank;
        m_turnedBack.insert(output);
        addTranspose(name + "/out", twinName(output), output, rank, false);
    }

    void addTranspose(const std::string& name, const std::string& from, const std::string& to, int rank, bool toLast) {
        auto axes = std::views::iota(0, rank) | std::ranges::to<std::vector<std::int64_t>>();
        std::ranges::rotate(axes | std::views::drop(1), toLast ? axes.begin() + 2 : axes.end() - 1);
        onnx::NodeProto& node = m_new.emplace_back();
        node.set_name(name);
        node.set_op_type("Transpose");
        node.add_input(from);
        node.add_output(to);
        *node.add_attribute() = onnx::MakeAttribute("perm", std::move(axes));
    }

    const EngineOps& m_ops;
    int m_depth;
    Nodes m_old;
    std::vector<onnx::NodeProto> m_new;
    std::unordered_map<std::string, const onnx::NodeProto*> m_onlyUser;
    std::unordered_set<const onnx::NodeProto*> m_takenIn;
    /// The images that have a twin with the channels last.
    std::unordered_map<std::string, int> m_twinRanks;
    /// Those that are made from their twin, and only if something needs them.
    std::unordered_set<std::string> m_turnedBack;
};

/// ONNX's inliner drops the defaults of attributes.
void fillDefaults(Nodes& nodes, const onnx::ModelProto& copy) {
    for (onnx::NodeProto& node : nodes) {
        forEachBody(node,
                    [&copy](const std::string&, onnx::GraphProto& body) { fillDefaults(*body.mutable_node(), copy); });
        for (const onnx::FunctionProto& function : copy.functions())
            for (const onnx::AttributeProto& usual : function.attribute_proto())
                if (function.name() == node.op_type() && function.domain() == node.domain() &&
                    !std::ranges::contains(node.attribute(), usual.name(), &onnx::AttributeProto::name))
                    *node.add_attribute() = usual;
    }
}

/// So that the engine's kernels can fuse, and keep their layout, across calls.
void inlineFunctions(onnx::ModelProto& copy) {
    fillDefaults(*copy.mutable_graph()->mutable_node(), copy);
    for (onnx::FunctionProto& function : *copy.mutable_functions()) {
        fillDefaults(*function.mutable_node(), copy);
        for (const onnx::OperatorSetIdProto& opset : function.opset_import())
            if (!std::ranges::contains(copy.opset_import(), opset.domain(), &onnx::OperatorSetIdProto::domain))
                *copy.add_opset_import() = opset;
    }
    try {
        onnx::inliner::InlineLocalFunctions(copy);
    } catch (const std::exception& error) {
        fail("The engine needs the model's functions inlined, which failed: {}", error.what());
    }
}

} // namespace

std::set<NodeId> withInnerNodes(const Model& model, std::vector<NodeId> nodes) {
    std::set<NodeId> all;
    while (!nodes.empty()) {
        const NodeId id = nodes.back();
        nodes.pop_back();
        if (all.insert(id).second)
            for (const GraphId inner : innerGraphs(model, model.node(id)))
                nodes.append_range(model.nodes(inner));
    }
    return all;
}

bool runsAnyNode(const Engine& engine, const Model& model, const Shapes& shapes) {
    const ValueData nothing;
    const EngineOps ops(model, shapes, engine, nothing);
    for (const GraphId graph : model.graphs()) {
        for (const NodeId id : model.nodes(graph)) {
            onnx::NodeProto node = toProto(model, id);
            node.set_name(runCopyName(id));
            if (ops.swapped(node))
                return true;
        }
    }
    return false;
}

void swapInEngine(onnx::ModelProto& copy, const Model& model, const Shapes& shapes, const Engine& engine,
                  const ValueData& fed) {
    if (engine.kind == Engine::Kind::Ort)
        return;
    if (!copy.functions().empty())
        inlineFunctions(copy);
    const EngineOps ops(model, shapes, engine, fed);
    Swapper(ops).swap(*copy.mutable_graph()->mutable_node(), outputNames(copy.graph()));
    onnx::OperatorSetIdProto& opset = *copy.add_opset_import();
    opset.set_domain(engineDomain);
    opset.set_version(1);
}

} // namespace graft
