#include "core/jobs/info_job.h"

#include "core/base/json.h"
#include "core/groups/grouping.h"
#include "core/model/naming.h"

namespace graft {
namespace {

/// A number, a text, or null.
QJsonValue formulaJson(const Formula& formula) {
    if (const std::optional<std::int64_t> number = formula.number())
        return static_cast<qint64>(*number);
    return formula.text().empty() ? QJsonValue() : json(formula.text());
}

QJsonObject costsJson(const Costs& costs) {
    return {{"parameters", static_cast<qint64>(costs.parameters)},
            {"weight_bytes", static_cast<qint64>(costs.weightBytes)},
            {"flops", formulaJson(costs.flops)},
            {"activation_bytes", formulaJson(costs.outputBytes)},
            {"peak_activation_bytes", formulaJson(costs.peakBytes)},
            {"peak_is_bound", costs.peakIsBound},
            {"uncounted_nodes", static_cast<qint64>(costs.uncountedNodes)},
            {"unsized_values", static_cast<qint64>(costs.unsizedValues)}};
}

QJsonArray namedCostsJson(const InfoResult::NamedCosts& all) {
    QJsonArray list;
    for (const auto& [name, costs] : all) {
        QJsonObject entry = costsJson(costs);
        entry["name"] = json(name);
        list.append(entry);
    }
    return list;
}

QJsonArray portsJson(const Model& model, const std::vector<Port>& ports) {
    QJsonArray list;
    for (const Port& port : ports)
        list.append(valueJson(model.value(port.value).name, &port.info->type()));
    return list;
}

InfoResult::NamedCosts costsOfNodes(const Model& model, const Shapes& shapes, const Progress& progress) {
    InfoResult::NamedCosts all;
    for (const NodeId id : model.nodes(model.main()))
        if (!model.node(id).is("Constant"))
            all.emplace_back(nodeReference(model, id), costsOf(model, shapes, {&id, 1}, progress));
    return all;
}

InfoResult::NamedCosts costsOfGroups(const Model& model, const Shapes& shapes, const Progress& progress) {
    const Grouping grouping(model, model.main());
    InfoResult::NamedCosts all;
    for (const GroupId id : grouping.inOrder())
        all.emplace_back(grouping.group(id).key, costsOf(model, shapes, grouping.nodesIn(id), progress));
    return all;
}

std::vector<std::string> missingWeightsOf(const Model& model) {
    std::vector<std::string> causes;
    std::set<std::string> seen;
    for (BlobId id{0}; id.index < model.blobCount(); ++id.index) {
        const Blob& blob = model.blob(id);
        if (!blob.file && seen.insert(blob.problem).second)
            causes.push_back(blob.problem);
    }
    return causes;
}

} // namespace

std::string domainName(const std::string& domain) {
    return domain.empty() ? "ai.onnx" : domain;
}

QJsonObject InfoResult::toJson() const {
    const onnx::ModelProto& proto = *model.root().proto;
    QJsonObject opsets;
    for (const onnx::OperatorSetIdProto& opset : proto.opset_import())
        opsets[json(domainName(opset.domain()))] = static_cast<qint64>(opset.version());
    QJsonObject metadata;
    for (const onnx::StringStringEntryProto& entry : proto.metadata_props())
        metadata[json(entry.key())] = json(entry.value());
    QJsonObject ops;
    for (const auto& [op, count] : summary.ops)
        ops[json(op)] = static_cast<qint64>(count);
    QJsonArray functions;
    QJsonArray bodies;
    for (const GraphId graph : model.graphs()) {
        if (model.graph(graph).function)
            functions.append(json(graphPath(model, graph)));
        else if (graph != model.main())
            bodies.append(json(graphPath(model, graph)));
    }
    QJsonArray dataFiles;
    for (const std::string& file : summary.dataFiles)
        dataFiles.append(json(file));
    QJsonObject object{{"ir_version", static_cast<qint64>(proto.ir_version())},
                       {"opsets", opsets},
                       {"producer_name", json(proto.producer_name())},
                       {"producer_version", json(proto.producer_version())},
                       {"metadata", metadata},
                       {"inputs", portsJson(model, inputs)},
                       {"outputs", portsJson(model, outputs)},
                       {"nodes", static_cast<qint64>(summary.nodes)},
                       {"ops", ops},
                       {"functions", functions},
                       {"bodies", bodies},
                       {"parameters", static_cast<qint64>(summary.parameters)},
                       {"weight_bytes", static_cast<qint64>(summary.weightBytes)},
                       {"data_files", dataFiles},
                       {"costs", costsJson(costs)},
                       {"requirements", sized.requirementsJson(model)}};
    if (nodeCosts)
        object["node_costs"] = namedCostsJson(*nodeCosts);
    if (groupCosts)
        object["group_costs"] = namedCostsJson(*groupCosts);
    return object;
}

InfoResult runJob(const InfoRequest& request, const JobContext& context) {
    const Model& model = request.model;
    const Graph& main = model.graph(model.main());
    InfoResult result{.model = model,
                      .inputs = main.inputs.toVector(),
                      .outputs = main.outputs.toVector(),
                      .summary = summarise(model),
                      .sized = SizedShapes::infer(model, request.dims, context.startStage("Inferring shapes")),
                      .missingWeights = missingWeightsOf(model)};
    std::erase_if(result.inputs, [&model](const Port& port) { return model.value(port.value).isWeight(); });

    const Progress counting{context.startStage("Counting").stop};
    result.costs = costsOf(model, result.sized.shapes, model.nodes(model.main()), counting);
    if (request.withNodeCosts)
        result.nodeCosts = costsOfNodes(model, result.sized.shapes, counting);
    if (request.withGroupCosts)
        result.groupCosts = costsOfGroups(model, result.sized.shapes, counting);
    return result;
}

} // namespace graft
