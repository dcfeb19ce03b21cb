#include "ui/commands/exporting.h"

#include "core/base/text.h"
#include "core/document/clips.h"
#include "core/edit/recipe.h"
#include "core/infer/declarations.h"
#include "core/io/datum_files.h"
#include "core/io/model_formats.h"
#include "core/io/onnx_text.h"
#include "core/io/save.h"
#include "core/io/state_folder.h"
#include "core/surgery/constants.h"
#include "core/surgery/regions.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"

#include "core/io/pending_file.h"
#include "ui/commands/file_choice.h"
#include <QCheckBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QRegularExpression>
#include <onnx/onnx_pb.h>

namespace graft {
namespace fs = std::filesystem;
namespace {

constexpr const char* recipeFilter = "Recipes (*.graft);;All files (*)";

void applyFrom(Workspace& workspace, const fs::path& path, const std::shared_ptr<std::vector<RecipeLine>>& lines,
               std::size_t next, std::size_t stepsBefore) {
    if (next == lines->size()) {
        Q_EMIT workspace.notice(
            toDisplayText(formatted("Applied {} of {}.", counted(lines->size(), "line"), path.filename().string())),
            false);
        return;
    }
    workspace.start((*lines)[next].words, [=, &workspace] { applyFrom(workspace, path, lines, next + 1, stepsBefore); },
                    [=, &workspace](const std::exception& error) {
                        workspace.document().goToStep(stepsBefore);
                        Q_EMIT workspace.notice(
                            toDisplayText(formatted("{}, line {}: {} Nothing was changed.", path.filename().string(),
                                                    (*lines)[next].number, error.what())),
                            true);
                    });
}

} // namespace

void exportModel(Workspace& workspace, QWidget* parent) {
    const std::vector<NodeId> selected = workspace.selectedNodes();
    QDialog dialog(parent);
    dialog.setObjectName("exportDialog");
    dialog.setWindowTitle("Export the model");
    auto* form = new QFormLayout(&dialog);
    const auto addChoice = [form](const QString& name, const QStringList& items) {
        auto* choice = new Choice;
        choice->setObjectName(name);
        choice->setMinimumContentsLength(34);
        choice->addItems(items);
        form->addRow(name, choice);
        return choice;
    };
    Choice* layout =
        addChoice("Form", {"Weights as they are", "One file", "Weights in a page-aligned data file", "ONNX text"});
    Choice* version =
        addChoice("IR version", {QString("As it is, %1").arg(workspace.model().root().proto->ir_version())});
    for (int number = onnx::IR_VERSION; number >= 3; --number)
        version->addItem(QString::number(number));
    auto* onlySelection = new QCheckBox(
        selected.empty() ? "Only the selection"
                         : toDisplayText(formatted("Only the selection, of {}", counted(selected.size(), "node"))));
    onlySelection->setEnabled(!selected.empty());
    form->addRow("", onlySelection);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setText("Export…");
    form->addRow(buttons);
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    if (dialog.exec() != QDialog::Accepted)
        return;

    const bool isText = layout->currentIndex() == 3;
    const fs::path origin = workspace.document().path();
    fs::path path =
        askForFile(parent, "Export the model",
                   workspace.userFolder() / (origin.stem().string() + (isText ? ".onnxtxt" : "-export.onnx")),
                   isText ? "ONNX text (*.onnxtxt)" : "ONNX models (*.onnx)");
    if (path.empty())
        return;
    if (isText && !isTextModel(path))
        path += ".onnxtxt";
    writeInBackground(workspace, [work = workspace.document().editor().shapeWork(),
                                  nodes = onlySelection->isChecked() ? selected : std::vector<NodeId>(), path, origin,
                                  ir = version->currentIndex() == 0 ? "" : version->currentText().toStdString(),
                                  form =
                                      static_cast<WeightLayout>(layout->currentIndex() % 3)](const Progress& progress) {
        if (std::error_code absent; fs::equivalent(path, origin, absent))
            fail("{} is the open model. Export under another name, or save.", path.string());
        Editor editor(nodes.empty() ? work.model
                                    : toModel(work.model, work.run(progress), regionOf(work.model, nodes)));
        const Words notes = ir.empty() ? Words() : editor.apply({"set-ir-version", ir}, progress).report.notes;
        saveModel(withTrueDeclarations(editor.model(), editor.shapes()), path, {.progress = progress, .layout = form});
        return formatted("Exported {}. {}", path.filename().string(),
                         formatByName(path) == ModelFormat::OnnxText
                             ? "Text leaves out the notes and metadata of nodes and values."
                             : joined(notes, " "));
    });
}

void exportWeight(Workspace& workspace, ValueId id, QWidget* parent) {
    const Model model = workspace.model();

    const fs::path path = askForFile(parent, "Export a weight", fileNamedAfter(workspace, model.value(id).name, ".npy"),
                                     "NumPy array (*.npy);;ONNX tensor (*.pb)");
    if (path.empty())
        return;
    writeInBackground(workspace, [=](const Progress&) {
        writeTensorFile(path, loadConstant(model, id), model.value(id).name);
        return formatted("Exported {}.", path.filename().string());
    });
}

void exportDatum(Workspace& workspace, ValueId id, const Datum& datum, QWidget* parent) {
    const std::string name = workspace.model().value(id).name;
    const bool isTensor = datum.kind == Datum::Kind::Tensor;
    const fs::path path =
        askForFile(parent, "Export what is shown", fileNamedAfter(workspace, name, isTensor ? ".npy" : ".pb"),
                   isTensor ? "NumPy array (*.npy);;ONNX tensor (*.pb);;Table (*.csv)" : "ONNX value (*.pb)");
    if (path.empty())
        return;
    writeInBackground(workspace, [=](const Progress& progress) {
        if (isTensor)
            writeTensorFile(path, datum.tensor, name, progress);
        else
            writeFile(path, serializeDatum({name, datum}, nullptr));
        return formatted("Exported {}.", path.filename().string());
    });
}

void exportReproducer(Workspace& workspace, NodeId id, QWidget* parent) {
    const fs::path folder = toPath(QFileDialog::getSaveFileName(
        parent, "A new folder for the reproducer",
        pathText(fileNamedAfter(workspace, workspace.model().node(id).opType(), "-reproducer"))));
    if (!folder.empty() && workspace.model().has(id))
        workspace.run().saveReproducer(id, folder);
}

void saveRecipe(Workspace& workspace, QWidget* parent) {
    const fs::path path =
        askForFile(parent, "Save the edits as a recipe",
                   workspace.userFolder() / (workspace.document().path().stem().string() + ".graft"), recipeFilter);
    if (path.empty())
        return;
    writeInBackground(workspace, [path, lines = workspace.document().commands()](const Progress&) {
        writeRecipe(path, lines);
        return formatted("Saved {} in {}.", counted(lines.size(), "edit"), path.filename().string());
    });
}

void chooseAndApplyRecipe(Workspace& workspace, QWidget* parent) {
    const fs::path path =
        toPath(QFileDialog::getOpenFileName(parent, "Apply a recipe", pathText(workspace.userFolder()), recipeFilter));
    try {
        if (!path.empty())
            applyFrom(workspace, path, std::make_shared<std::vector<RecipeLine>>(readRecipe(path)), 0,
                      workspace.document().editor().appliedSteps());
    } catch (const Error& error) {
        Q_EMIT workspace.notice(toDisplayText(error.what()), true);
    }
}

} // namespace graft
