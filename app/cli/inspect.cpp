// The subcommands that only read: info, check and shapes.

#include "app/cli/subcommands.h"
#include "core/infer/problems.h"
#include "core/infer/summary.h"
#include "core/io/open.h"
#include "core/model/naming.h"
#include "core/model/text.h"
#include "core/model/type_text.h"

#include <QJsonArray>
#include <QJsonObject>
#include <onnx/onnx_pb.h>

#include <set>

namespace graft::cli {
namespace {

QString json(std::string_view text) {
    return QString::fromUtf8(text);
}

QJsonValue shapeJson(const onnx::TypeProto* type) {
    const onnx::TensorShapeProto* shape = shapeOf(type);
    if (!shape)
        return QJsonValue::Null;
    QJsonArray dims;
    for (const onnx::TensorShapeProto::Dimension& dim : shape->dim()) {
        if (dim.has_dim_value() && dim.dim_value() >= 0)
            dims.append(static_cast<qint64>(dim.dim_value()));
        else
            dims.append(dim.dim_param().empty() ? QJsonValue() : json(dim.dim_param()));
    }
    return dims;
}

QJsonObject valueJson(const std::string& name, const onnx::TypeProto* type) {
    const std::string kind = typeName(type);
    return {{"name", json(name)}, {"type", kind == "?" ? QJsonValue() : json(kind)}, {"shape", shapeJson(type)}};
}

std::string domainName(const std::string& domain) {
    return domain.empty() ? "ai.onnx" : domain;
}

/// Inputs with a default are weights, and are left out.
std::vector<Port> interface(const Model& model, bool inputs) {
    std::vector<Port> ports = inputs ? model.graph(model.main()).inputs : model.graph(model.main()).outputs;
    std::erase_if(ports, [&](const Port& port) { return inputs && model.value(port.value).isWeight(); });
    return ports;
}

void printInfoJson(const Model& model, const Summary& summary) {
    const onnx::ModelProto& proto = *model.root().proto;
    const auto ports = [&model](bool inputs) {
        QJsonArray list;
        for (const Port& port : interface(model, inputs))
            list.append(valueJson(model.value(port.value).name, &port.info->type()));
        return list;
    };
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
    for (const GraphId graph : model.graphs())
        if (graph != model.main())
            (model.graph(graph).function ? functions : bodies).append(json(graphPath(model, graph)));
    QJsonArray dataFiles;
    for (const std::string& file : summary.dataFiles)
        dataFiles.append(json(file));
    printJson({{"ir_version", static_cast<qint64>(proto.ir_version())},
               {"opsets", opsets},
               {"producer_name", json(proto.producer_name())},
               {"producer_version", json(proto.producer_version())},
               {"metadata", metadata},
               {"inputs", ports(true)},
               {"outputs", ports(false)},
               {"nodes", static_cast<qint64>(summary.nodes)},
               {"ops", ops},
               {"functions", functions},
               {"bodies", bodies},
               {"parameters", static_cast<qint64>(summary.parameters)},
               {"weight_bytes", static_cast<qint64>(summary.weightBytes)},
               {"data_files", dataFiles}});
}

void printTable(const std::vector<std::pair<std::string, std::string>>& rows, std::string_view indent) {
    constexpr std::size_t widestAligned = 60;
    std::size_t width = 0;
    for (const auto& [name, text] : rows)
        width = name.size() <= widestAligned ? std::max(width, name.size()) : width;
    for (const auto& [name, text] : rows)
        printLine(formatted("{}{:<{}}  {}", indent, name, width, text));
}

void printInfoText(const Model& model, const Summary& summary) {
    const onnx::ModelProto& proto = *model.root().proto;
    std::vector<std::pair<std::string, std::string>> rows{
        {"IR version", std::to_string(proto.ir_version())},
        {"Opsets",
         joined(proto.opset_import(), ", ",
                [](const auto& opset) { return formatted("{} {}", domainName(opset.domain()), opset.version()); })},
        {"Producer", std::string(trimmed(proto.producer_name() + " " + proto.producer_version()))},
        {"Nodes", std::to_string(summary.nodes)},
        {"Bodies", summary.bodies > 0 ? std::to_string(summary.bodies) : ""},
        {"Functions", joined(model.root().functions, ", ", [&model](GraphId id) { return graphPath(model, id); })},
        {"Parameters", formatted("{} ({})", roundedCount(summary.parameters), byteSize(summary.weightBytes))},
        {"Data files", joined(summary.dataFiles, ", ")}};
    std::erase_if(rows, [](const auto& row) { return row.second.empty(); });
    printTable(rows, "");
    const auto section = [&rows](const std::string& title) {
        if (rows.empty())
            return;
        printLine("");
        printLine(title);
        printTable(std::exchange(rows, {}), "  ");
    };
    rows.clear();
    for (const bool inputs : {true, false}) {
        for (const Port& port : interface(model, inputs))
            rows.emplace_back(model.value(port.value).name, typeText(&port.info->type()));
        section(inputs ? "Inputs" : "Outputs");
    }
    for (const onnx::StringStringEntryProto& entry : proto.metadata_props())
        rows.emplace_back(entry.key(), entry.value());
    section("Metadata");
    for (const auto& [op, count] : summary.ops)
        rows.emplace_back(op, std::to_string(count));
    section("Ops");
}

void warnOfMissingWeights(const Model& model) {
    std::set<std::string> causes;
    for (BlobId id{0}; id.index < model.blobCount(); ++id.index)
        if (!model.blob(id).file && causes.insert(model.blob(id).problem).second)
            printMessage("warning: " + model.blob(id).problem);
}

/// Inputs, weights, then node outputs in file order.
std::vector<ValueId> valuesOf(const Model& model, GraphId graph) {
    std::vector<ValueId> values;
    for (const Port& input : model.graph(graph).inputs)
        values.push_back(input.value);
    for (const ValueId weight : model.graph(graph).initializers)
        if (!model.isInput(weight))
            values.push_back(weight);
    for (const NodeId node : model.nodes(graph))
        values.append_range(model.node(node).outputs);
    std::erase(values, ValueId{});
    return values;
}

} // namespace

ExitCode info(const Arguments& arguments) {
    const Model model = openModel(arguments.model).model;
    (arguments.json ? printInfoJson : printInfoText)(model, summarise(model));
    warnOfMissingWeights(model);
    return Fine;
}

ExitCode check(const Arguments& arguments) {
    const Model model = openModel(arguments.model).model;
    const std::vector<Problem> problems = findProblems(model, Shapes(model));
    QJsonArray list;
    for (const Problem& problem : problems) {
        const std::string severity = problem.isError() ? "error" : "warning";
        const std::string subject = subjectOf(model, problem);
        const GraphId graph = graphOf(model, problem);
        const std::string path = graph == model.main() ? "" : graphPath(model, graph);
        if (!arguments.json) {
            printLine(formatted("{}: {}{}{}{}", severity, subject, path.empty() ? "" : " in " + path,
                                subject.empty() ? "" : ": ", problem.message));
            continue;
        }
        QJsonObject entry{{"severity", json(severity)},
                          {"node", problem.node ? json(subject) : QString()},
                          {"message", json(problem.message)}};
        if (problem.value)
            entry["value"] = json(model.value(problem.value).name);
        if (!path.empty())
            entry["graph"] = json(path);
        list.append(entry);
    }
    const auto errors = static_cast<std::size_t>(std::ranges::count_if(problems, &Problem::isError));
    if (arguments.json)
        printJson({{"problems", list}});
    else
        printLine(problems.empty()
                      ? "No problems."
                      : counted(errors, "error") + ", " + counted(problems.size() - errors, "warning") + ".");
    return errors > 0 ? Found : Fine;
}

ExitCode shapes(const Arguments& arguments) {
    const Model model = openModel(arguments.model).model;
    const Shapes inferred(model, parseDimValues(model, arguments.dims));
    QJsonArray values;
    for (const GraphId graph : model.graphs()) {
        const std::string path = graph == model.main() ? "" : graphPath(model, graph);
        std::vector<std::pair<std::string, std::string>> rows;
        for (const ValueId id : valuesOf(model, graph)) {
            if (!arguments.json) {
                rows.emplace_back(model.value(id).name, typeText(inferred.type(id)));
                continue;
            }
            QJsonObject entry = valueJson(model.value(id).name, inferred.type(id));
            if (!path.empty())
                entry["graph"] = json(path);
            values.append(entry);
        }
        if (!path.empty() && !arguments.json)
            printLine("In " + path + ":");
        printTable(rows, path.empty() ? "" : "  ");
    }
    QJsonObject symbols;
    for (const Symbol& symbol : inputSymbols(model))
        symbols[json(symbol.name)] =
            QJsonObject{{"input", json(model.value(symbol.input).name)}, {"axis", symbol.axis}};
    if (arguments.json)
        printJson({{"values", values}, {"symbols", symbols}});
    return Fine;
}

} // namespace graft::cli
