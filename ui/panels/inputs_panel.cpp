#include "ui/panels/inputs_panel.h"

#include "core/io/state_folder.h"
#include "core/model/text.h"
#include "core/run/generated_inputs.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"
#include "ui/panels/sizes_field.h"

#include <QFileDialog>
#include <QMenu>
#include <QRegularExpressionValidator>
#include <QTreeWidget>
#include <QVBoxLayout>

namespace graft {

InputsPanel::InputsPanel() : m_table(new QTreeWidget), m_sizes(new QLineEdit), m_seed(new QLineEdit) {
    m_table->setObjectName("inputs");
    m_table->setAccessibleName("Inputs of the run");
    m_table->setHeaderLabels({"Input", "Type", "From"});
    m_table->setRootIsDecorated(false);
    m_table->setColumnWidth(0, 200);
    m_table->setColumnWidth(1, 260);
    m_sizes->setObjectName("sizes");
    m_sizes->setAccessibleName("Sizes");
    m_sizes->setToolTip("Sizes for generated inputs, such as batch=4, seq=128");
    m_seed->setAccessibleName("Seed");
    m_seed->setFixedWidth(56);
    m_seed->setValidator(new QRegularExpressionValidator(QRegularExpression("\\d{0,18}"), m_seed));

    auto* file = new QPushButton("File…");
    file->setObjectName("inputFile");
    file->setToolTip("Read the selected input from a .npy or .pb file");
    auto* all = new QPushButton("All inputs");
    auto* menu = new QMenu(all);
    menu->addAction("From a folder of input_K.pb files…", this, [this] { chooseSet(true); });
    menu->addAction("From a .npz file…", this, [this] { chooseSet(false); });
    menu->addAction("Generated", this, [this] {
        change([](RunController::Choices& choices) { choices = {.dims = choices.dims, .seed = choices.seed}; });
    });
    all->setMenu(menu);

    auto* row = new QHBoxLayout;
    row->setContentsMargins(12, 6, 12, 0);
    for (QWidget* widget :
         std::initializer_list<QWidget*>{file, all, new QLabel("  Sizes"), m_sizes, new QLabel("Seed"), m_seed})
        row->addWidget(widget);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(row);
    column->addWidget(m_table);

    connect(file, &QPushButton::clicked, this, &InputsPanel::chooseFile);
    connect(m_table, &QTreeWidget::activated, this, &InputsPanel::chooseFile);
    connect(m_sizes, &QLineEdit::editingFinished, this, &InputsPanel::takeSizes);
    connect(m_seed, &QLineEdit::editingFinished, this, [this] {
        if (m_seed->isModified())
            change([this](RunController::Choices& choices) { choices.seed = m_seed->text().toULongLong(); });
    });
}

void InputsPanel::attach(Workspace& workspace) {
    watch(workspace.document(), &Document::analysed, [this] { refresh(); });
}

void InputsPanel::change(const std::function<void(RunController::Choices&)>& edit) {
    if (!workspace())
        return;
    RunController::Choices choices = workspace()->run().inputs();
    edit(choices);
    workspace()->run().setInputs(std::move(choices));
    refresh();
}

void InputsPanel::chooseFile() {
    const int row = m_table->currentIndex().row();
    if (row < 0 || !workspace())
        return;
    const ValueId input = m_inputs[static_cast<std::size_t>(row)];
    const QString path =
        QFileDialog::getOpenFileName(this, "Input from a file", pathText(workspace()->document().path().parent_path()),
                                     "Tensors (*.npy *.pb);;All files (*)");
    if (!path.isEmpty())
        change([&](RunController::Choices& choices) { choices.files[input] = toPath(path); });
}

void InputsPanel::chooseSet(bool folder) {
    const QString start = pathText(workspace()->document().path().parent_path());
    const QString path =
        folder ? QFileDialog::getExistingDirectory(this, "Inputs from a folder", start)
               : QFileDialog::getOpenFileName(this, "Inputs from an archive", start, "NumPy archives (*.npz)");
    if (!path.isEmpty())
        change([&](RunController::Choices& choices) {
            choices = {.set = toPath(path), .dims = choices.dims, .seed = choices.seed};
        });
}

void InputsPanel::takeSizes() {
    if (!m_sizes->isModified() || !workspace())
        return;
    try {
        const DimValues dims = parseSizes(workspace()->model(), m_sizes->text());
        change([&dims](RunController::Choices& choices) { choices.dims = dims; });
    } catch (const Error& error) {
        restyle(*m_sizes, "refused", true);
        Q_EMIT workspace()->notice(shown(error.what()), true);
    }
}

void InputsPanel::refresh() {
    const int current = m_table->currentIndex().row();
    m_table->clear();
    m_inputs.clear();
    setEnabled(workspace() != nullptr);
    if (!workspace())
        return;
    const Model& model = workspace()->model();
    const RunController::Choices& choices = workspace()->run().inputs();
    m_inputs = requiredInputs(model);
    for (const ValueId id : m_inputs) {
        const auto file = choices.files.find(id);
        const QString source = file != choices.files.end() ? pathText(file->second)
                               : choices.set.empty()       ? "Generated"
                                                           : pathText(choices.set);
        auto* item = new QTreeWidgetItem(
            m_table, {shown(model.value(id).name), shown(typeText(workspace()->shapes().type(id))), source});
        for (int column = 0; column < m_table->columnCount(); ++column)
            item->setToolTip(column, asHtml(item->text(column)));
    }
    m_table->setCurrentItem(m_table->topLevelItem(std::max(0, std::min(current, m_table->topLevelItemCount() - 1))));
    const DimValues defaults = withDefaultSizes(model, {});
    DimValues chosen = choices.dims;
    std::erase_if(chosen, [&defaults](const auto& entry) { return !defaults.contains(entry.first); });
    m_sizes->setEnabled(!defaults.empty());
    m_sizes->setPlaceholderText(defaults.empty() ? "All are fixed" : sizesText(defaults));
    m_sizes->setText(sizesText(chosen));
    restyle(*m_sizes, "refused", false);
    m_seed->setText(QString::number(choices.seed));
}

} // namespace graft
