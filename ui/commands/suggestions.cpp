#include "ui/commands/suggestions.h"

#include "core/base/text.h"
#include "core/infer/symbols.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "ui/look/display_text.h"
#include "ui/workspace/graph_edits.h"

namespace graft {
namespace {

/// None unless the selected value fits the parameter.
ValueId selectedFor(Workspace& workspace, const Parameter& parameter) {
    const bool takesWeight = parameter.type == Parameter::Type::Weight;
    const ValueId id = takesWeight ? selectedWeight(workspace) : edits::selectedValue(workspace);
    const Model& model = workspace.model();
    return model.has(id) && fitsParameter(parameter.type, model, workspace.graph(), id) ? id : ValueId{};
}

/// The selected value, or for a command on one input, the first of the model's.
ValueId firstValueFor(Workspace& workspace, const Parameter& parameter) {
    const ValueId selected = selectedFor(workspace, parameter);
    if (selected || parameter.type != Parameter::Type::Input || parameter.repeats)
        return selected;
    return firstPresent(requiredInputs(workspace.model()));
}

std::optional<IdiomKind> selectedIdiom(Workspace& workspace) {
    const GroupId id = workspace.selection().single().group();
    if (!id || !workspace.scene() || !workspace.scene()->lens().grouping().has(id))
        return std::nullopt;
    const std::optional<IdiomLabel>& idiom = workspace.scene()->lens().grouping().group(id).idiom;
    return idiom ? std::optional(idiom->kind) : std::nullopt;
}

} // namespace

QString titleOf(const Command& command) {
    return QString::fromUtf8(command.menu).section('/', 1);
}

ValueId selectedWeight(Workspace& workspace) {
    const Model& model = workspace.model();
    if (const ValueId id = edits::selectedValue(workspace); model.has(id) && isConstant(model, id))
        return id;
    const NodeId node = workspace.selection().node();
    if (!model.has(node))
        return {};
    const auto sizeOf = [&model](ValueId id) {
        return id && storedTensor(model, id) ? elementCount(dimsOf(*storedTensor(model, id))).value_or(0) : 0;
    };
    ValueId largest;
    for (const ValueId id : model.node(node).inputs)
        if (sizeOf(id) > sizeOf(largest))
            largest = id;
    return largest;
}

bool concernsSelection(Workspace& workspace, const Command& command) {
    const Selection& selection = workspace.selection();
    const bool isOneNode = workspace.model().has(selection.node());
    if (command.suitsIdiom) {
        const std::optional<IdiomKind> idiom = selectedIdiom(workspace);
        return idiom && command.suitsIdiom(*idiom);
    }
    if (command.suitsNode)
        return isOneNode && command.suitsNode(workspace.model(), selection.node());
    for (const Parameter& parameter : command.parameters) {
        if (parameter.type == Parameter::Type::Node)
            return parameter.repeats ? edits::hasSelectedNodes(workspace) : isOneNode;
        // On a node, commands on its values would crowd out those that are about the node itself.
        if (parameter.isValue())
            return !isOneNode && parameter.type != Parameter::Type::Value && selectedFor(workspace, parameter);
    }
    return false;
}

std::vector<Words> firstArguments(Workspace& workspace, const Command& command) {
    const Model& model = workspace.model();
    EditContext context{.model = model,
                        .shapes = workspace.shapes(),
                        .graph = workspace.graph(),
                        .nodes = workspace.selectedNodes(),
                        .triedSizes = workspace.document().triedSizes()};
    std::vector<Words> arguments;
    for (const Parameter& parameter : command.parameters) {
        Words& words = arguments.emplace_back();
        if (parameter.proposal) {
            words = parameter.proposal(context);
        } else if (parameter.isValue()) {
            context.subject = firstValueFor(workspace, parameter);
            if (context.subject)
                words.push_back(valueReference(model, context.subject));
        } else if (parameter.type == Parameter::Type::Node) {
            if (parameter.isOptional && !concernsSelection(workspace, command))
                continue;
            for (const NodeId id : context.nodes)
                words.push_back(nodeReference(model, id));
        }
    }
    return arguments;
}

QStringList namesFor(Workspace& workspace, const Parameter& parameter) {
    QStringList names;
    for (const std::string& name : candidatesFor(parameter, workspace.model(), workspace.graph()))
        names.append(QString::fromStdString(name));
    return names;
}

QString detailOfName(Workspace& workspace, const Parameter& parameter, const QString& name) {
    const Model& model = workspace.model();
    if (parameter.isValue() || parameter.type == Parameter::Type::Expression) {
        const ValueId id = findVisible(model, workspace.graph(), name.toStdString());
        return id ? toDisplayText(joined(labelPieces(workspace.shapes().type(id)), "", std::mem_fn(&TypePiece::text)))
                  : QString();
    }
    if (parameter.type != Parameter::Type::Node)
        return {};
    try {
        return toDisplayText(model.node(findNode(model, workspace.graph(), name.toStdString())).opType());
    } catch (const Error&) {
        return "several nodes"; // They share the name.
    }
}

} // namespace graft
