#include "core/rewrite/opset/versions.h"

#include "core/model/tensor_proto.h"
#include "core/surgery/constants.h"

#include "core/model/naming.h"

#include "core/base/text.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/catalogue.h"
#include "core/ops/newer_ops.h"
#include "core/rewrite/opset/expansion.h"
#include "core/runtime/lowering.h"
#include "core/surgery/ceil_pools.h"
#include "core/surgery/opset/node_conversion.h"
#include "core/surgery/rewiring.h"
#include "core/surgery/splicing.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

constexpr int oldestSource = 6;
constexpr int oldestTarget = 7;

void changeHeader(Rewrite& work, const std::function<void(onnx::ModelProto&)>& change) {
    Root root = work.model.root();
    onnx::ModelProto proto = *root.proto;
    change(proto);
    if (proto.SerializeAsString() == root.proto->SerializeAsString())
        return;
    root.proto = share(std::move(proto));
    work.transaction.put(std::move(root));
}

std::vector<NodeId> nodesOfDomain(const Model& model, const std::string& domain) {
    std::vector<NodeId> nodes;
    for (const GraphId graph : model.graphs())
        for (const NodeId id : model.nodes(graph))
            if (model.node(id).domain() == domain)
                nodes.push_back(id);
    return nodes;
}

bool mustGo(const Model& model, NodeId id, int opset, const Shapes& shapes) {
    const Node& node = model.node(id);
    const std::string domain(node.domain());
    const int now = opsetOf(model, node.graph, domain);
    // Its scale was one for each group, and is one for each channel.
    if (node.is("GroupNormalization"))
        return now != opset && std::min(now, opset) < 21;
    // Before opset 13 the sizes of its parts cannot be computed.
    if (node.is("Split") && opset < 13 && maySplitUnevenly(node, shapes))
        return true;
    return standardOp(domain, node.opType(), now) && !standardOp(domain, node.opType(), opset);
}

/// A definition may use further ops that must go, and those need the types of what it computes.
Shapes expandWhatMustGo(Rewrite& work, const std::string& domain, int opset) {
    std::map<std::string, std::size_t> expanded;
    for (Shapes shapes = work.shapes();; shapes = Shapes(work.model, {}, work.progress)) {
        const std::size_t revision = work.transaction.revision();
        for (const NodeId id : nodesOfDomain(work.model, domain)) {
            if (!work.model.has(id) || !mustGo(work.model, id, opset, shapes))
                continue;
            work.progress.check();
            const std::string op = work.model.node(id).opType();
            const bool isSpelt = spellOut(work.transaction, id, shapes);
            if (!isSpelt && !hasDefinition(work.model, id))
                continue;
            if (!isSpelt)
                expandOp(work.transaction, id, shapes);
            ++expanded[op];
        }
        if (work.transaction.revision() != revision)
            continue;
        if (!expanded.empty())
            work.note("Expanded what opset {} lacks: {}.", opset,
                      joined(expanded, ", ", [](const auto& op) { return formatted("{} {}", op.second, op.first); }));
        return shapes;
    }
}

/// Before opset 9 a Constant node holds only floats.
void hoistWhatConstantCannotHold(Rewrite& work) {
    for (const NodeId id : nodesOfDomain(work.model, "")) {
        const Node node = work.model.node(id);
        const auto tensor = node.is("Constant") && !node.outputs.empty() && node.outputs.front()
                                ? constantTensor(work.model, node.outputs.front())
                                : std::nullopt;
        if (!tensor || elementType(tensor->data_type()).kind == ElementType::Kind::Float)
            continue;
        work.transaction.erase(id);
        setConstantData(work.transaction, node.outputs.front(), *tensor);
    }
}

void importAt(Rewrite& work, const std::string& domain, int opset) {
    const auto update = [&](auto& proto) {
        for (onnx::OperatorSetIdProto& imported : *proto.mutable_opset_import())
            if (canonicalDomain(imported.domain()) == domain)
                imported.set_version(opset);
    };
    changeHeader(work, update);
    for (const GraphId id : work.model.root().functions.toVector()) {
        if (const int now = opsetOf(work.model, id, domain); now == 0 || now == opset)
            continue;
        Graph graph = work.model.graph(id);
        onnx::FunctionProto function = *graph.function;
        update(function);
        graph.function = share(std::move(function));
        work.transaction.put(id, std::move(graph));
    }
}

/// The first IR version that has the element type.
int irVersionOfType(int type) {
    constexpr auto lastTypes =
        std::to_array<std::pair<int, int>>({{15, 3}, {16, 4}, {20, 9}, {22, 10}, {23, 11}, {24, 12}});
    const auto* const found =
        std::ranges::find_if(lastTypes, [type](const auto& entry) { return type <= entry.first; });
    return found == lastTypes.end() ? 13 : found->second;
}

void requireIrVersion(Rewrite& work, int version) {
    const Model& model = work.model;
    const auto need = [version](bool isUsed, int first, const std::string& what) {
        if (isUsed && version < first)
            fail("IR version {} has no {}; that came with {}.", version, what, first);
    };
    for (const GraphId id : model.root().functions) {
        const onnx::FunctionProto& function = *model.graph(id).function;
        need(true, 8, "local functions, which inline would remove");
        need(!function.attribute_proto().empty(), 9, formatted("defaults for the attributes of {}", function.name()));
        need(!function.overload().empty(), 10, formatted("overloads, as of {}", function.name()));
    }
    need(!model.root().proto->training_info().empty(), 7, "training information");
    for (const ValueId id : model.values()) {
        const Value& value = model.value(id);
        const onnx::TypeProto* type = work.shapes().type(id);
        if (value.sparseInitializer)
            need(true, 6, formatted("sparse weights such as \"{}\"", value.name));
        if (value.isWeight() && value.graph != model.main() && !model.isInput(id))
            need(true, 4, formatted("weights inside a body, such as \"{}\"", value.name));
        if (const int first = type && type->has_optional_type() ? 8 : irVersionOfType(elementTypeOf(type));
            first > version)
            need(true, first, formatted("type {}, which \"{}\" has", typeName(type), value.name));
    }
}

} // namespace

int irVersionFor(int opset) {
    constexpr auto firstOpsets = std::to_array({9, 10, 11, 12, 15, 19, 21, 23, 24, 25});
    return 3 + static_cast<int>(std::ranges::upper_bound(firstOpsets, opset) - firstOpsets.begin());
}

void takeWeightsOutOfInputs(Rewrite& work) {
    const Model& model = work.model;
    Graph main = model.graph(model.main());
    std::size_t count = 0;
    for (const ValueId weight : main.initializers)
        count += main.inputs.erase(weight);
    if (count == 0)
        return;
    work.transaction.put(model.main(), std::move(main));
    work.note("Took {} out of the inputs.", counted(count, "weight"));
    raiseIrVersion(work, 4);
}

void raiseIrVersion(Rewrite& work, int version) {
    const std::int64_t old = work.model.root().proto->ir_version();
    if (old >= version)
        return;
    changeHeader(work, [version](onnx::ModelProto& proto) { proto.set_ir_version(version); });
    work.note("Raised the IR version from {} to {}.", old, version);
    if (old < 4)
        takeWeightsOutOfInputs(work);
}

void setIrVersion(Rewrite& work, int version) {
    const Model& model = work.model;
    if (version < 3 || version > onnx::IR_VERSION)
        fail("The IR version must be from 3 to {}.", static_cast<int>(onnx::IR_VERSION));
    if (version >= model.root().proto->ir_version()) {
        raiseIrVersion(work, version);
        return;
    }
    requireIrVersion(work, version);
    changeHeader(work, [version](onnx::ModelProto& proto) { proto.set_ir_version(version); });
    if (version < 4) {
        Graph main = model.graph(model.main());
        for (const ValueId weight : main.initializers)
            if (!model.isInput(weight))
                main.inputs.push_back({weight, share(onnx::ValueInfoProto()), true});
        work.transaction.put(model.main(), std::move(main));
    }
    if (const int opset = opsetOf(model, model.main(), ""); irVersionFor(opset) > version)
        work.note("Opset {} came with IR version {}, so a runtime of IR {} may not know it.", opset,
                  irVersionFor(opset), version);
}

namespace {

/// Brings a model that is newer than libonnx to libonnx's newest opset, if none of its nodes uses what came later.
void leaveNewerOpset(Rewrite& work) {
    const Model& model = work.model;
    const int known = newestKnownOpset("");
    const int now = opsetOf(model, model.main(), "");
    if (now <= known || now > newestDescribedOpset)
        return;
    const Shapes before(model, {}, work.progress);
    std::vector<NodeId> revised = nodesOfDomain(model, "");
    std::erase_if(revised, [&model](NodeId id) { return !isNewerThanItsRule(model, model.node(id)); });
    for (const NodeId id : revised)
        if (!meansTheSameAt(model, before, id, known))
            fail("{} uses what came after opset {}, and Graft does not convert that.", describe(model, id), known);
    importAt(work, "", known);
    const Shapes after(model, {}, work.progress);
    for (const NodeId id : revised)
        if (!after.fault(id).empty() && before.fault(id).empty())
            fail("{} cannot be written at opset {}. {}", describe(model, id), known, after.fault(id));
}

} // namespace

void setOpset(Rewrite& work, const std::string& domain, int opset) {
    const Model& model = work.model;
    if (domain.empty())
        leaveNewerOpset(work);
    const int lowest = domain.empty() ? oldestTarget : 1;
    const int now = opsetOf(model, model.main(), domain);
    if (newestKnownOpset(domain) == 0 || now == 0)
        fail("{} {}.", now == 0 ? "The model does not import" : "ONNX does not define",
             domain.empty() ? "an ONNX opset" : domain);
    if (opset < lowest || opset > newestKnownOpset(domain))
        fail("The opset must be from {} to {}.", lowest, newestKnownOpset(domain));
    if (domain.empty() && (now < oldestSource || now > newestKnownOpset(domain)))
        fail("The model imports opset {}, and Graft converts from {} to {}.", now, oldestSource, newestDescribedOpset);
    if (domain.empty() && opset != now)
        settleDisputedPools(work.transaction, model.graphs());
    const Shapes shapes = expandWhatMustGo(work, domain, opset);
    if (domain.empty() && opset > now)
        raiseIrVersion(work, irVersionFor(opset));

    if (domain.empty() && opset < 9)
        hoistWhatConstantCannotHold(work);

    const Model before = model;
    importAt(work, domain, opset);
    for (const NodeId id : nodesOfDomain(before, domain)) {
        work.progress.check();
        try {
            if (model.has(id))
                convertNode(work.transaction, id, opsetOf(before, before.node(id).graph, domain), shapes);
        } catch (const NeedsOpset& error) {
            fail("{} cannot be written at opset {}: its op came with {}, and ONNX does not define it by older ones.",
                 describe(before, id), opset, error.opset());
        }
    }
    // An old version of an op may lack a type.
    const Shapes after(model, {}, work.progress);
    for (const NodeId id : nodesOfDomain(model, domain))
        if (!after.fault(id).empty() && shapes.fault(id).empty() && !shapes.neverRuns(model, model.node(id).graph))
            fail("{} cannot be written at opset {}. {}", describe(model, id), opset, after.fault(id));
    if (domain.empty() && opset > opsetOfEveryRuntime)
        work.note("The embedded runtime loads opsets up to {}.", opsetOfEveryRuntime);
}

} // namespace graft
