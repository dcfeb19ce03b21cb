#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/ops/catalogue.h"
#include "ui/inspector/attribute_editors.h"
#include "ui/inspector/declaration_dialog.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"
#include "ui/workspace/graph_edits.h"
#include "ui/workspace/revealing.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

constexpr std::size_t maxSlots = 64;

QPushButton* dataLink(Workspace& workspace, ValueId id) {
    const bool isData = isConstant(workspace.model(), id);
    QPushButton* link = linkButton("›", [&workspace, id, isData] {
        if (isData)
            workspace.runFollower().requestValue(id);
        else
            reveal(workspace, id);
    });
    link->setToolTip(isData ? "Show its data" : "Go to where it comes from");
    link->setAccessibleName(link->toolTip());
    link->setFocusPolicy(Qt::TabFocus);
    return link;
}

QPushButton* gapCloser(Workspace& workspace, NodeId id, std::size_t slot) {
    QPushButton* button = linkButton("×", [&workspace, id, slot] {
        workspace.commands().performOn(id, "disconnect", {std::to_string(slot)}, {"--close-gap"});
    });
    button->setToolTip("Close the gap: move the later inputs up");
    button->setAccessibleName(button->toolTip());
    return button;
}

void addInputRows(Page& page, NodeId id, const OpDef* op) {
    Workspace& workspace = page.workspace();
    const Model& model = workspace.model();
    const Node& node = model.node(id);
    const bool grows = !op || op->input(std::max(node.inputs.size(), op->inputs.size()));
    const std::size_t count = std::max(node.inputs.size() + (grows ? 1 : 0), op ? op->inputs.size() : 0);
    if (count > 0)
        page.addSection("Inputs");
    for (std::size_t slot = 0; slot < std::min(count, maxSlots); ++slot) {
        const ValueId input = node.input(slot);
        const QString label = toDisplayText(inputLabel(op, slot));
        const std::optional<QString> constant = input ? edits::smallConstant(model, input) : std::nullopt;
        auto* field = new Field(
            "input " + label, constant.value_or(input ? toDisplayText(model.value(input).name) : QString()),
            [&workspace, id, slot](const std::string& text) { return edits::setInput(workspace, id, slot, text); });
        field->setPlaceholderText(op && op->requiresInput(slot) && slot < op->minInputs ? "required: a value or numbers"
                                                                                        : "none: a value or numbers");
        const QString help =
            op && op->input(slot) ? QString::fromStdString(op->input(slot)->description).simplified() : QString();
        const bool isGap = !input && slot < node.inputs.size() && op && op->input(slot) &&
                           op->input(slot)->arity == OpParameter::Arity::Variadic;
        QWidget* link = nullptr;
        if (input)
            link = dataLink(workspace, input);
        else if (isGap)
            link = gapCloser(workspace, id, slot);
        page.addRow(label, field, help, link);
        if (input && !constant)
            page.addValueFacts(input);
    }
    if (count > maxSlots)
        page.addWide(plainLabel(QString("and %1 more").arg(count - maxSlots), "dim"));
}

void addOutputRows(Page& page, NodeId id, const OpDef* op) {
    Workspace& workspace = page.workspace();
    const std::vector<ValueId>& outputs = workspace.model().node(id).outputs;
    page.addSection("Outputs");
    for (std::size_t slot = 0; slot < std::min(outputs.size(), maxSlots); ++slot) {
        const ValueId output = outputs[slot];
        if (!output)
            continue;
        const QString label = toDisplayText(outputLabel(op, slot));
        page.addRow(label,
                    new Field("output " + label, toDisplayText(workspace.model().value(output).name),
                              [&workspace, output](const std::string& name) {
                                  return workspace.commands().performOn(output, "rename", {name});
                              }),
                    op && op->output(slot) ? QString::fromStdString(op->output(slot)->description).simplified()
                                           : QString());
        page.addValueFacts(output);
    }
    if (outputs.size() > maxSlots)
        page.addWide(plainLabel(QString("and %1 more").arg(outputs.size() - maxSlots), "dim"));
}

} // namespace

void describeNode(Page& page, NodeId id) {
    Workspace& workspace = page.workspace();
    const Model& model = workspace.model();
    const Node& node = model.node(id);
    const Shared<OpDef> op = findOp(model, node);
    const std::string_view domain = node.domain().empty() ? "ai.onnx" : node.domain();
    const QString opset = toDisplayText(formatted("{} {}", domain, opsetOf(model, node.graph, node.domain())));
    page.addTitle(toDisplayText(node.opType()), op && op->function ? "local function" : opset);
    auto* name = new Field("Node name", toDisplayText(node.name()), [&workspace, id](const std::string& text) {
        return workspace.commands().performOn(id, "rename-node", {text});
    });
    name->setPlaceholderText("No name");
    page.addWide(name);
    page.addProblems([id](const Problem& problem) { return problem.node == id; });
    if (op && op->function)
        page.addWide(linkButton("Open the function ›",
                                [&workspace, function = op->function] { workspace.view().enter(function); }));
    if (canDeclare(model, id))
        page.addWide(linkButton(op ? "Change its declaration…" : "Declare this op…",
                                [&workspace, id, &page] { declareOpOf(workspace, id, page.window()); }));
    addAttributeRows(page, id);
    addInputRows(page, id, op.get());
    addOutputRows(page, id, op.get());
    addRequirements(page, [&workspace, id] {
        return workspace.model().has(id) ? requirementsOf(workspace.model(), workspace.shapes(), id)
                                         : std::vector<Requirement>();
    });
    addCosts(page, {id});
    if (!node.proto->metadata_props().empty() || !node.proto->doc_string().empty())
        page.addSection("Metadata");
    if (!node.proto->doc_string().empty())
        page.addText("doc_string", toDisplayText(node.proto->doc_string()));
    for (const onnx::StringStringEntryProto& entry : node.proto->metadata_props() | std::views::take(maxSlots))
        page.addText(toDisplayText(entry.key()), toDisplayText(entry.value()));
}

} // namespace graft
