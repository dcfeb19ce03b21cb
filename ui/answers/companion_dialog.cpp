#include "ui/answers/companion_dialog.h"

#include "core/base/text.h"
#include "core/companions/setting_reader.h"
#include "core/io/state_folder.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QHeaderView>
#include <QTableWidget>

namespace graft {
namespace {

class CompanionDialog : public QDialog {
public:
    CompanionDialog(Workspace& workspace, QWidget* parent)
        : QDialog(parent),
          m_workspace(workspace),
          m_settings(workspace.runSetup().settings().companions.settings),
          m_table(new QTableWidget(0, ColumnCount)),
          m_adder(new Choice),
          m_refusal(plainLabel({}, "error")) {
        setObjectName("companionDialog");
        setWindowTitle("How samples are read and answered");
        const CompanionChoices& choices = workspace.runSetup().settings().companions;
        auto* form = new QFormLayout(this);
        m_folder = addPathRow(*form, "Companions", choices.folder,
                              "Beside the model, or one folder up; \"none\" for none", true);
        m_labels = addPathRow(*form, "Labels", choices.labels, "Those of the companions", false);

        m_table->setObjectName("companionSettings");
        m_table->setAccessibleName("Settings");
        m_table->setHorizontalHeaderLabels({"Setting", "Value", "From"});
        m_table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
        m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
        m_table->horizontalHeader()->setSectionResizeMode(Value, QHeaderView::Stretch);
        m_table->verticalHeader()->hide();
        m_table->setEditTriggers(QAbstractItemView::AllEditTriggers);
        for (const auto& [name, value] : m_settings)
            addRow({name, value, "your settings"});
        for (const TakenSetting& setting : workspace.tryout().taken())
            if (!m_settings.contains(setting.name) && setting.source != "your settings")
                addRow(setting);
        form->addRow(m_table);
        form->addRow("Add a setting", settingAdder());
        const char* hint = m_table->rowCount() == 0
                               ? "The settings that are taken from the files appear here once you have tried a sample."
                               : "Type over a value to overrule it. Clear it to go back to what the files say.";
        form->addRow(plainLabel(hint, "dim"));
        form->addRow(m_refusal);
        m_refusal->hide();

        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
        form->addRow(buttons);
        connect(buttons, &QDialogButtonBox::accepted, this, &CompanionDialog::apply);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        connect(m_table, &QTableWidget::cellChanged, this, &CompanionDialog::takeCell);
        resize(720, 560);
    }

private:
    enum Column : std::uint8_t { Name, Value, Source, ColumnCount };

    QLineEdit* addPathRow(QFormLayout& form, const QString& name, const std::filesystem::path& path,
                          const QString& hint, bool isFolder) {
        auto* field = new QLineEdit(pathText(path));
        field->setObjectName(name);
        field->setAccessibleName(name);
        field->setPlaceholderText(hint);
        auto* choose = new QPushButton("Choose…");
        choose->setAutoDefault(false);
        connect(choose, &QPushButton::clicked, this, [=, this] {
            const QString start = pathText(m_workspace.userFolder());
            const QString chosen = isFolder ? QFileDialog::getExistingDirectory(this, name, start)
                                            : QFileDialog::getOpenFileName(this, name, start);
            if (!chosen.isEmpty())
                field->setText(chosen);
        });
        auto* row = new QHBoxLayout;
        row->addWidget(field, 1);
        row->addWidget(choose);
        form.addRow(name, row);
        return field;
    }

    QWidget* settingAdder() {
        m_adder->setObjectName("addSetting");
        m_adder->setEditable(true);
        m_adder->setInsertPolicy(QComboBox::NoInsert);
        for (const std::string_view name : settingNames())
            m_adder->addItem(toDisplayText(name));
        m_adder->setCurrentIndex(-1);
        auto* add = new QPushButton("Add");
        add->setAutoDefault(false);
        connect(add, &QPushButton::clicked, this, &CompanionDialog::addTypedSetting);
        auto* holder = new QWidget;
        auto* row = new QHBoxLayout(holder);
        row->setContentsMargins(0, 0, 0, 0);
        row->addWidget(m_adder, 1);
        row->addWidget(add);
        return holder;
    }

    /// The field holds a name, or NAME=VALUE as the command line takes it.
    void addTypedSetting() {
        const QString typed = m_adder->currentText();
        const QString name = typed.section('=', 0, 0).trimmed();
        if (name.isEmpty())
            return;
        m_adder->clearEditText();
        const QList<QTableWidgetItem*> listed = m_table->findItems(name, Qt::MatchExactly);
        const int row = listed.isEmpty() ? addRow({.name = name.toStdString()}) : listed.front()->row();
        if (typed.contains('='))
            m_table->item(row, Value)->setText(typed.section('=', 1));
        m_table->setFocus();
        m_table->setCurrentCell(row, Value);
    }

    int addRow(const TakenSetting& setting) {
        const QSignalBlocker quiet(m_table);
        const int row = m_table->rowCount();
        m_table->insertRow(row);
        // The labels and a few others are only told. What stands in brackets is a count of entries.
        const bool isFixed =
            setting.value.starts_with('(') ||
            (!settingNames().contains(setting.name) && !setting.source.empty() && !m_settings.contains(setting.name));
        for (const auto& [column, text] :
             std::views::enumerate(std::array{setting.name, setting.value, setting.source})) {
            auto* item = new QTableWidgetItem(QString::fromStdString(text));
            if (column != Value || isFixed)
                item->setFlags(Qt::ItemIsEnabled);
            m_table->setItem(row, static_cast<int>(column), item);
        }
        return row;
    }

    void takeCell(int row, int column) {
        if (column != Value)
            return;
        const std::string name = m_table->item(row, Name)->text().toStdString();
        const std::string value = m_table->item(row, Value)->text().trimmed().toStdString();
        if (value.empty())
            m_settings.erase(name);
        else
            m_settings[name] = value;
        m_table->item(row, Source)->setText(value.empty() ? "" : "your settings");
    }

    void apply() {
        if (m_adder->currentText().contains('='))
            addTypedSetting();
        // This ends the typing in a cell.
        m_table->setCurrentItem(nullptr);
        const CompanionChoices choices{toPath(m_folder->text().trimmed()), m_settings,
                                       toPath(m_labels->text().trimmed())};
        try {
            [[maybe_unused]] const Companions fitting(m_workspace.model(), m_workspace.document().path(), choices);
        } catch (const Error& error) {
            m_refusal->setText(toDisplayText(error.what()));
            m_refusal->show();
            return;
        }
        m_workspace.runSetup().changeComputation([&choices](RunSettings& settings) { settings.companions = choices; });
        m_workspace.tryout().answer();
        accept();
    }

    Workspace& m_workspace;
    std::map<std::string, std::string> m_settings;
    QLineEdit* m_folder = nullptr;
    QLineEdit* m_labels = nullptr;
    QTableWidget* m_table;
    QComboBox* m_adder;
    QLabel* m_refusal;
};

} // namespace

void editCompanionSettings(Workspace& workspace, QWidget* parent) {
    CompanionDialog(workspace, parent).exec();
}

} // namespace graft
