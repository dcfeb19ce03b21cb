#include "ui/debug/inputs_panel.h"

#include "core/base/text.h"
#include "core/io/state_folder.h"
#include "core/samples/generated_inputs.h"
#include "core/samples/sample_stream.h"
#include "ui/debug/run_options_dialog.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"
#include "ui/panels/sizes_field.h"

#include <QFileDialog>
#include <QHeaderView>
#include <QInputDialog>
#include <QMenu>
#include <QRegularExpressionValidator>
#include <QShortcut>
#include <QStyledItemDelegate>
#include <QTreeWidget>
#include <QVBoxLayout>

namespace graft {

namespace {

constexpr int sourceColumn = 2;
constexpr int resultColumn = 3;

/// Edits the typed values behind a row, whatever the row shows.
class TypingDelegate : public QStyledItemDelegate {
public:
    TypingDelegate(QObject* parent, std::function<void(int, const QString&)> take)
        : QStyledItemDelegate(parent), m_take(std::move(take)) {}

    void setEditorData(QWidget* editor, const QModelIndex& index) const override {
        auto* field = static_cast<QLineEdit*>(editor);
        field->setMaxLength(INT32_MAX);
        field->setText(index.data(Qt::UserRole).toString());
        field->setPlaceholderText("0.5, true, or [[1, 2]]");
    }
    void setModelData(QWidget* editor, QAbstractItemModel*, const QModelIndex& index) const override {
        if (const auto* field = static_cast<QLineEdit*>(editor); field->isModified())
            QTimer::singleShot(0, this, [this, row = index.row(), text = field->text()] { m_take(row, text); });
    }

private:
    std::function<void(int, const QString&)> m_take;
};

/// Typing on a row starts its values, as in a spreadsheet.
class InputsTable : public QTreeWidget {
public:
    void keyboardSearch(const QString& typed) override {
        if (!currentItem() || typed.trimmed().isEmpty() || !typed.front().isPrint())
            return;
        editItem(currentItem(), sourceColumn);
        if (auto* field = qobject_cast<QLineEdit*>(indexWidget(currentIndex().siblingAtColumn(sourceColumn))))
            field->insert(typed);
    }
};

} // namespace

/// What the inputs came to, without their data.
struct InputsPanel::Trial {
    std::map<ValueId, QString> results;
    /// For those that were not given.
    std::map<ValueId, QString> origins;
    QStringList adaptations;
};

InputsPanel::InputsPanel()
    : m_sets(new Choice),
      m_table(new InputsTable),
      m_sizes(new QLineEdit),
      m_seed(new QLineEdit),
      m_refusal(plainLabel({}, "error")),
      m_notes(plainLabel({}, "dim")) {
    m_sets->setObjectName("inputSets");
    m_sets->setAccessibleName("Set of inputs");
    m_sets->setToolTip("The sets of inputs that are remembered for this model");
    m_sets->setMinimumContentsLength(8);
    m_refusal->setObjectName("inputRefusal");
    m_refusal->setContentsMargins(12, 0, 12, 6);
    m_notes->setObjectName("inputNotes");
    m_notes->setContentsMargins(12, 0, 12, 6);
    m_table->setEditTriggers(QAbstractItemView::NoEditTriggers);
    m_table->setItemDelegateForColumn(sourceColumn, new TypingDelegate(this, [this](int row, const QString& text) {
                                          if (std::cmp_less(row, m_inputs.size()))
                                              change([&, id = m_inputs[row]](InputChoices& choices) {
                                                  if (text.trimmed().isEmpty())
                                                      choices.given.erase(id);
                                                  else
                                                      choices.give(workspace()->model(), id,
                                                                   {.text = text.toStdString()});
                                              });
                                      }));
    m_table->setObjectName("inputs");
    m_table->setAccessibleName("Inputs of the run");
    m_table->setHeaderLabels({"Input", "Type", "From", "Result"});
    m_table->setRootIsDecorated(false);
    m_table->header()->setSectionResizeMode(QHeaderView::Stretch);
    m_table->setTextElideMode(Qt::ElideMiddle);
    m_sizes->setObjectName("sizes");
    m_sizes->setAccessibleName("Sizes");
    m_sizes->setToolTip("Sizes for generated inputs, such as batch=4, seq=128");
    m_seed->setAccessibleName("Seed");
    m_seed->setFixedWidth(56);
    m_seed->setValidator(new QRegularExpressionValidator(QRegularExpression("\\d{0,18}"), m_seed));

    auto* file = new QPushButton("File…");
    file->setObjectName("inputFile");
    file->setToolTip("Read the selected input from a .npy, .npz, .pb, .csv, image or sound file");
    auto* values = new QPushButton("Values…");
    values->setObjectName("inputValues");
    values->setToolTip("Type the elements of the selected input (Enter or F2); nothing makes it generated again");
    auto* sets = new QPushButton("Input sets");
    sets->setObjectName("inputSetMenu");
    sets->setToolTip("All inputs at once, and other sets of them");
    sets->setMenu(setsMenu());
    auto* options = new QPushButton("Options…");
    options->setToolTip("Images, threads, optimization and memory");

    auto* row = new QHBoxLayout;
    row->setContentsMargins(12, 6, 12, 0);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_sets, sets, file, values, new QLabel("Sizes"), m_sizes,
                                                           new QLabel("Seed"), m_seed, options})
        row->addWidget(widget);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(row);
    column->addWidget(m_table, 1);
    column->addWidget(m_refusal);
    column->addWidget(m_notes);

    connect(file, &QPushButton::clicked, this, &InputsPanel::chooseFile);
    connect(values, &QPushButton::clicked, this, &InputsPanel::typeValues);
    connect(m_table, &QTreeWidget::activated, this, &InputsPanel::typeValues);
    new QShortcut(Qt::Key_F2, m_table, this, &InputsPanel::typeValues, Qt::WidgetShortcut);
    connect(options, &QPushButton::clicked, this, [this] { editRunOptions(*workspace(), window()); });
    connect(m_sets, &QComboBox::activated, this, [this](int index) {
        workspace()->runSetup().changeComputation([index](RunSettings& settings) { settings.chosenSet = index; });
    });
    connect(m_sizes, &QLineEdit::editingFinished, this, &InputsPanel::takeSizes);
    connect(m_seed, &QLineEdit::editingFinished, this, [this] {
        if (m_seed->isModified())
            change([this](InputChoices& choices) { choices.seed = m_seed->text().toULongLong(); });
    });
}

QMenu* InputsPanel::setsMenu() {
    auto* menu = new QMenu(this);
    menu->addAction("All from a folder of input_K.pb files…", this, [this] { chooseSource(true); });
    menu->addAction("All from a .npz file…", this, [this] { chooseSource(false); });
    menu->addAction("All generated", this, [this] {
        change([this](InputChoices& choices) {
            choices.setSample(workspace()->model(), {}, {});
            choices.given.clear();
        });
    });
    menu->addSeparator();
    menu->addAction("New set…", this, [this] { nameSet(true); });
    menu->addAction("Rename this set…", this, [this] { nameSet(false); });
    QAction* remove = menu->addAction("Remove this set", this, [this] {
        workspace()->runSetup().changeComputation([](RunSettings& settings) {
            settings.inputSets.erase(settings.inputSets.begin() + std::exchange(settings.chosenSet, 0));
        });
    });
    connect(menu, &QMenu::aboutToShow, this, [this, remove] { remove->setEnabled(m_sets->count() > 1); });
    return menu;
}

void InputsPanel::attach(Workspace& workspace) {
    watch(workspace.document(), &Document::analysed, [this] { refresh(); });
    watch(workspace.runSetup(), &RunSetup::changed, [this] { refresh(); });
}

void InputsPanel::showEvent(QShowEvent*) {
    tryInputs();
}

void InputsPanel::change(const std::function<void(InputChoices&)>& edit) {
    if (workspace())
        workspace()->runSetup().changeComputation([&edit](RunSettings& settings) { edit(settings.inputs()); });
}

void InputsPanel::nameSet(bool isNew) {
    const QString name =
        QInputDialog::getText(this, isNew ? "A new set of inputs" : "Rename this set", "Name", QLineEdit::Normal,
                              isNew ? QString("Set %1").arg(m_sets->count() + 1) : m_sets->currentText())
            .trimmed();
    if (name.isEmpty() || !workspace())
        return;
    workspace()->runSetup().changeSettings([&](RunSettings& settings) {
        if (isNew) {
            settings.inputSets.push_back(settings.inputs());
            settings.chosenSet = settings.inputSets.size() - 1;
        }
        settings.inputs().name = name.toStdString();
    });
}

void InputsPanel::typeValues() {
    if (m_table->currentItem())
        m_table->editItem(m_table->currentItem(), sourceColumn);
}

void InputsPanel::tryInputs() {
    m_trial.abandon();
    m_refusal->hide();
    m_notes->hide();
    if (!workspace() || !isVisible())
        return;
    m_trial.start(
        [work = workspace()->document().editor().shapeWork(),
         spec = workspace()->runSetup().inputSpec()](const Progress& progress) {
            const Inputs inputs = makeInputs(work.model, work.run(progress), firstSample(spec));
            Trial trial;
            for (const auto& [id, datum] : inputs.data)
                trial.results[id] = toDisplayText(describe(datum));
            for (const ValueId id : inputs.generated)
                trial.origins[id] = "Made up";
            for (const auto& [id, description] : inputs.derived)
                trial.origins[id] = toDisplayText("Derived: " + description);
            for (const std::string& adaptation : inputs.adaptations)
                trial.adaptations.append(toDisplayText(adaptation));
            return trial;
        },
        [this](const Trial& trial) { showTrial(trial); },
        [this](const std::exception& error) {
            m_refusal->setText(toDisplayText(error.what()));
            m_refusal->show();
        });
}

void InputsPanel::showTrial(const Trial& trial) {
    for (const auto& [row, id] : std::views::enumerate(m_inputs)) {
        QTreeWidgetItem& item = *m_table->topLevelItem(static_cast<int>(row));
        if (const auto result = trial.results.find(id); result != trial.results.end())
            item.setText(resultColumn, result->second);
        if (const auto origin = trial.origins.find(id); origin != trial.origins.end()) {
            item.setText(sourceColumn, origin->second);
            item.setToolTip(sourceColumn, asHtml(origin->second));
        }
    }
    constexpr qsizetype maxLines = 3;
    m_notes->setText(trial.adaptations.mid(0, maxLines).join('\n') + (trial.adaptations.size() > maxLines ? " …" : ""));
    m_notes->setToolTip(asHtml(trial.adaptations.join('\n')));
    m_notes->setVisible(!trial.adaptations.isEmpty());
}

void InputsPanel::chooseFile() {
    const int row = m_table->currentIndex().row();
    if (row < 0 || !workspace())
        return;
    const ValueId input = m_inputs[static_cast<std::size_t>(row)];
    const QString path =
        QFileDialog::getOpenFileName(this, "Input from a file", pathText(workspace()->document().path().parent_path()),
                                     "Tensors, images and sounds (*.npy *.npz *.pb *.csv *.tsv *.png *.jpg *.jpeg "
                                     "*.jfif *.tif *.tiff *.bmp *.gif *.webp "
                                     "*.ppm *.pgm *.wav *.flac *.ogg *.mp3);;All files (*)");
    if (!path.isEmpty())
        change([&](InputChoices& choices) { choices.give(workspace()->model(), input, {.file = toPath(path)}); });
}

void InputsPanel::chooseSource(bool folder) {
    const QString start = pathText(workspace()->document().path().parent_path());
    const QString path =
        folder ? QFileDialog::getExistingDirectory(this, "Inputs from a folder", start)
               : QFileDialog::getOpenFileName(this, "Inputs from an archive", start, "NumPy archives (*.npz)");
    if (!path.isEmpty())
        change([&](InputChoices& choices) {
            choices.setSample(workspace()->model(), {}, {});
            choices.set = toPath(path);
            choices.given.clear();
        });
}

void InputsPanel::takeSizes() {
    if (!m_sizes->isModified() || !workspace())
        return;
    try {
        const DimValues dims = parseSizes(workspace()->model(), m_sizes->text());
        change([&dims](InputChoices& choices) { choices.dims = dims; });
    } catch (const Error& error) {
        restyle(*m_sizes, "refused", true);
        Q_EMIT workspace()->notice(toDisplayText(error.what()), true);
    }
}

void InputsPanel::refresh() {
    const int current = m_table->currentIndex().row();
    m_table->clear();
    m_inputs.clear();
    tryInputs();
    setEnabled(workspace() != nullptr);
    if (!workspace())
        return;
    const Model& model = workspace()->model();
    const RunSettings& settings = workspace()->runSetup().settings();
    const InputChoices& choices = settings.inputs();
    m_sets->clear();
    for (const InputChoices& set : settings.inputSets)
        m_sets->addItem(toDisplayText(set.name));
    m_sets->setCurrentIndex(static_cast<int>(settings.chosenSet));
    m_inputs = requiredInputs(model);
    for (const ValueId id : m_inputs) {
        const GivenInput given = choices.given.contains(id) ? choices.given.at(id) : GivenInput{choices.set};
        QString source = given.file.empty() ? toDisplayText(given.text) : pathText(given.file);
        if (source.isEmpty())
            source = choices.texts.empty() && choices.files.empty() ? "Not given" : "The sample in Try";
        auto* item = new QTreeWidgetItem(m_table, {toDisplayText(model.value(id).name),
                                                   toDisplayText(typeText(workspace()->shapes().type(id))), source});
        item->setFlags(item->flags() | Qt::ItemIsEditable);
        item->setData(sourceColumn, Qt::UserRole, QString::fromStdString(given.text));
        for (int column = 0; column < resultColumn; ++column)
            item->setToolTip(column, asHtml(item->text(column)));
    }
    m_table->setCurrentItem(m_table->topLevelItem(std::max(0, std::min(current, m_table->topLevelItemCount() - 1))));
    const DimValues defaults = withDefaultSizes(model, {});
    DimValues chosen = choices.dims;
    std::erase_if(chosen, [&defaults](const auto& entry) { return !defaults.contains(entry.first); });
    m_sizes->setEnabled(!defaults.empty());
    m_sizes->setPlaceholderText(defaults.empty() ? "All are fixed" : typedSizes(defaults));
    m_sizes->setText(typedSizes(chosen));
    restyle(*m_sizes, "refused", false);
    m_seed->setText(QString::number(choices.seed));
}

} // namespace graft
