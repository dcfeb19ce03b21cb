#include "core/jobs/shapes_job.h"

#include "core/base/json.h"
#include "core/infer/symbols.h"
#include "core/model/naming.h"

namespace graft {

std::vector<ValueId> ShapesResult::valuesOf(GraphId graph) const {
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

QJsonObject ShapesResult::toJson() const {
    QJsonArray values;
    for (const GraphId graph : model.graphs()) {
        const QString path = json(graphPath(model, graph));
        for (const ValueId id : valuesOf(graph)) {
            QJsonObject entry = valueJson(model.value(id).name, sized.shapes.type(id));
            if (graph != model.main())
                entry["graph"] = path;
            values.append(entry);
        }
    }
    QJsonObject symbols;
    for (const Symbol& symbol : inputSymbols(model))
        symbols[json(symbol.name)] =
            QJsonObject{{"input", json(model.value(symbol.input).name)}, {"axis", symbol.axis}};
    return {{"values", values}, {"symbols", symbols}, {"requirements", sized.requirementsJson(model)}};
}

ShapesResult runJob(const ShapesRequest& request, const JobContext& context) {
    return {request.model, SizedShapes::infer(request.model, request.dims, context.startStage("Inferring shapes"))};
}

} // namespace graft
