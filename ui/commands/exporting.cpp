#include "ui/commands/exporting.h"

#include "core/base/text.h"
#include "core/document/clips.h"
#include "core/io/datum_files.h"
#include "core/io/model_formats.h"
#include "core/io/onnx_text.h"
#include "core/io/save.h"
#include "core/io/state_folder.h"
#include "core/surgery/regions.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"

#include "core/io/pending_file.h"
#include "core/jobs/edit_job.h"
#include "core/jobs/weight_job.h"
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

/// The entries of the dialog's list of forms.
struct ExportForm {
    const char* title;
    WeightLayout layout;
    bool isText;
};

constexpr std::array exportForms{ExportForm{"Weights as they are", WeightLayout::AsTheyAre, false},
                                 ExportForm{"One file", WeightLayout::OneFile, false},
                                 ExportForm{"Weights in a page-aligned data file", WeightLayout::DataFile, false},
                                 ExportForm{"ONNX text", WeightLayout::AsTheyAre, true}};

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
    Choice* formChoice = addChoice("Form", {});
    for (const ExportForm& each : exportForms)
        formChoice->addItem(each.title);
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

    const ExportForm& chosen = exportForms.at(formChoice->currentIndex());
    const bool isText = chosen.isText;
    const fs::path origin = workspace.document().path();
    fs::path path =
        askForFile(parent, "Export the model",
                   workspace.userFolder() / (origin.stem().string() + (isText ? ".onnxtxt" : "-export.onnx")),
                   isText ? "ONNX text (*.onnxtxt)" : "ONNX models (*.onnx)");
    if (path.empty())
        return;
    if (isText && !isTextModel(path))
        path += ".onnxtxt";
    EditRequest request{.verify = false, .output = path, .layout = chosen.layout};
    if (version->currentIndex() > 0)
        request.commands.push_back("set-ir-version " + version->currentText().toStdString());
    const std::vector<NodeId> nodes = onlySelection->isChecked() ? selected : std::vector<NodeId>();
    const Editor& editor = workspace.document().editor();
    writeInBackground(workspace, [request, nodes, path, origin, work = editor.shapeWork(),
                                  runtimes = editor.runtimes()](const Progress& progress) {
        if (std::error_code absent; fs::equivalent(path, origin, absent))
            fail("{} is the open model. Export under another name, or save.", path.string());
        EditRequest whole = request;
        whole.model = nodes.empty() ? work.model : toModel(work.model, work.run(progress), regionOf(work.model, nodes));
        const EditResult result = runJob(std::move(whole), JobContext::with(runtimes, progress));
        return formatted("Exported {}. {}", path.filename().string(), joined(result.notes, " "));
    });
}

void exportWeight(Workspace& workspace, ValueId id, QWidget* parent) {
    const Model model = workspace.model();

    const fs::path path = askForFile(parent, "Export a weight", fileNamedAfter(workspace, model.value(id).name, ".npy"),
                                     "NumPy array (*.npy);;ONNX tensor (*.pb)");
    if (path.empty())
        return;
    writeInBackground(workspace, [=, runtimes = workspace.document().runtimes()](const Progress& progress) {
        runJob(WeightRequest{model, id, path}, JobContext::with(runtimes, progress));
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
    if (!path.empty())
        workspace.commands().startRecipe(path);
}

} // namespace graft
