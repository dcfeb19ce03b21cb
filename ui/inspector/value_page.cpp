#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/ops/literals.h"
#include "ui/inspector/page.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"
#include "ui/workspace/revealing.h"

#include <QCheckBox>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

void addNodeLink(Page& page, NodeId id) {
    Workspace& workspace = page.workspace();
    QPushButton* link =
        linkButton(toDisplayText(describe(workspace.model(), id)), [&workspace, id] { reveal(workspace, id); });
    link->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    page.addWide(link);
}

QString roleOf(const Model& model, ValueId id) {
    if (model.value(id).isWeight())
        return "Weight";
    if (model.isInput(id))
        return "Input";
    return model.returnedBy(id).empty() ? "Value" : "Output";
}

} // namespace

void describeValue(Page& page, ValueId id) {
    constexpr std::size_t maxUsers = 30;
    Workspace& workspace = page.workspace();
    const Model& model = workspace.model();
    const Value& value = model.value(id);
    page.addTitle(roleOf(model, id), value.graph == workspace.graph() ? QString() : "of an outer graph");
    page.addWide(new Field("Value name", toDisplayText(value.name), [&workspace, id](const std::string& name) {
        return workspace.commands().performOn(id, "rename", {name});
    }));
    page.addValueFacts(id);
    page.addProblems([id](const Problem& problem) { return problem.value == id; });

    const onnx::TypeProto* declared = value.declared ? &value.declared->type() : nullptr;
    if (model.isInput(id) && value.graph == model.main() && !value.isWeight() && declared &&
        declared->has_tensor_type()) {
        auto* shape =
            new Field("Shape", shapeOf(declared) ? toDisplayText(shapeLiteral(*shapeOf(declared))) : QString(),
                      [&workspace, id](const std::string& text) {
                          return workspace.commands().performOn(id, "set-shape", {text});
                      });
        page.addRow("Shape", shape, "Sizes, names, or ? for an unnamed size: batch, 3, 640, 640");
    } else if (declared) {
        page.addText("In the file", toDisplayText(typeText(declared)));
    }
    if (value.declared && !value.declared->doc_string().empty())
        page.addWide(plainLabel(toDisplayText(value.declared->doc_string()), "dim"));
    if (value.graph == workspace.graph() && (model.producer(id) || !model.returnedBy(id).empty())) {
        auto* isOutput =
            new QCheckBox(value.graph == model.main() ? "An output of the model" : "An output of this graph");
        isOutput->setObjectName("Is output");
        isOutput->setChecked(std::ranges::contains(model.returnedBy(id), value.graph));
        QObject::connect(isOutput, &QCheckBox::clicked, isOutput, [&workspace, id](bool on) {
            workspace.commands().performOn(id, on ? "add-output" : "remove-output", {});
        });
        page.addWide(isOutput);
    }
    if (isConstant(model, id))
        page.addWide(linkButton("Show its data ›", [&workspace, id] { workspace.runFollower().requestValue(id); }));
    if (model.producer(id)) {
        page.addSection("Made by");
        addNodeLink(page, model.producer(id));
    }
    if (!model.uses(id).empty())
        page.addSection("Used by " + toDisplayText(counted(model.uses(id).size(), "input")));
    for (const Use& use : model.uses(id) | std::views::take(maxUsers))
        addNodeLink(page, use.node);
}

} // namespace graft
