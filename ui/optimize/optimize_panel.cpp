#include "ui/optimize/optimize_panel.h"

#include "core/base/text.h"
#include "core/io/state_folder.h"
#include "core/quantize/quantize_report.h"
#include "ui/answers/sample_loading.h"
#include "ui/look/display_text.h"
#include "ui/look/row_table.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"
#include "ui/optimize/layer_list.h"
#include "ui/optimize/trade_off_plot.h"
#include "ui/report/report_dialogs.h"
#include "ui/workspace/revealing.h"

#include <QHeaderView>
#include <QScrollArea>
#include <QTabWidget>
#include <QVBoxLayout>

namespace graft {
namespace {

QComboBox* choiceAmong(std::span<const std::string_view> titles, const char* objectName, const QString& name) {
    auto* choice = new Choice;
    for (const std::string_view title : titles)
        choice->addItem(toDisplayText(title));
    choice->setObjectName(objectName);
    choice->setAccessibleName(name);
    choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    return choice;
}

QPushButton* buttonWithHelp(const QString& text, const char* objectName, const QString& help) {
    auto* button = new QPushButton(text);
    button->setObjectName(objectName);
    button->setToolTip(help);
    return button;
}

QHBoxLayout* rowOfWidgets(std::initializer_list<QWidget*> widgets) {
    auto* row = new QHBoxLayout;
    for (QWidget* widget : widgets)
        row->addWidget(widget);
    return row;
}

} // namespace

OptimizePanel::OptimizePanel()
    : m_width(choiceAmong(widthNames, "quantizeWidth", "Quantize to")),
      m_dialect(choiceAmong(dialectTitles, "quantizeTarget", "Quantize for")),
      m_loss(new QLineEdit),
      m_samples(new QLineEdit),
      m_versions(new RowTable("Versions")),
      m_plot(new TradeOffPlot),
      m_details(new QTabWidget),
      m_layers(new LayerList),
      m_changed(new RowTable("Samples whose answer changed")),
      m_report(plainLabel({})),
      m_findings(plainLabel({})),
      m_export(buttonWithHelp("Export a report…", "exportOptimizeReport",
                              "Write the versions and the layers as an HTML page")),
      m_apply(
          buttonWithHelp("Apply to the model", "applyVersion", "Make the chosen version the model, in one undo step")) {
    // Its mode widens the column. Its own minimum would do that in all modes, whenever a layout is restored.
    setMinimumWidth(200);
    m_findings->setObjectName("optimizeFindings");
    m_report->setAlignment(Qt::AlignTop);
    m_report->setMargin(8);
    m_report->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* reportArea = new QScrollArea;
    reportArea->setWidgetResizable(true);
    reportArea->setWidget(m_report);
    m_details->setDocumentMode(true);
    m_details->addTab(m_layers, "Layers");
    m_details->addTab(m_changed, "Changed samples");
    m_details->addTab(reportArea, "Report");

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(12, 8, 12, 8);
    column->addLayout(requestRows());
    column->addWidget(m_versions);
    column->addWidget(m_plot, 400);
    column->addWidget(m_details, 1000);
    column->addWidget(m_findings);
    column->addLayout(actionRow());
    column->addStretch(1);

    const auto choose = [this](std::size_t version) { workspace()->optimizing().choose(version); };
    m_versions->onChosen = choose;
    m_plot->onChosen = choose;
    m_layers->onTicked = [this](std::size_t layer) { workspace()->optimizing().toggleFloat(layer); };
    m_layers->onChosen = [this](NodeId id) {
        if (workspace()->model().has(id))
            reveal(*workspace(), id);
    };
}

QLayout* OptimizePanel::requestRows() {
    m_loss->setObjectName("quantizeLoss");
    m_loss->setAccessibleName("Allowed loss");
    m_loss->setPlaceholderText("usual");
    m_loss->setToolTip("Such as 1%. It is the share of changed answers, the rise in perplexity, or 1 minus the cosine");
    m_loss->setMaximumWidth(70);
    m_samples->setObjectName("quantizeSamples");
    m_samples->setAccessibleName("The table or folder of samples");
    m_samples->setPlaceholderText("A table or a folder of about 100");
    QPushButton* table =
        buttonWithHelp("Table…", "quantizeTable", "A .csv, .tsv or .jsonl file with a file or text column");
    QPushButton* folder = buttonWithHelp("Folder…", "quantizeFolder", "A folder of pictures or sounds");
    QPushButton* quantize =
        buttonWithHelp("Quantize", "quantize", "Make and measure versions. The model stays as it is");
    connect(table, &QPushButton::clicked, this, [this] { chooseSamples(false); });
    connect(folder, &QPushButton::clicked, this, [this] { chooseSamples(true); });
    connect(quantize, &QPushButton::clicked, this, &OptimizePanel::start);
    for (const QLineEdit* field : {m_samples, m_loss})
        connect(field, &QLineEdit::returnPressed, this, &OptimizePanel::start);

    QHBoxLayout* choices =
        rowOfWidgets({new QLabel("To"), m_width, new QLabel("for"), m_dialect, new QLabel("Allowed loss"), m_loss});
    choices->addStretch(1);
    choices->addWidget(quantize);
    auto* rows = new QVBoxLayout;
    rows->addLayout(rowOfWidgets({new QLabel("Samples"), m_samples, table, folder}));
    rows->addLayout(choices);
    return rows;
}

QLayout* OptimizePanel::actionRow() {
    connect(m_export, &QPushButton::clicked, this, [this] { exportQuantizeReport(*workspace(), this); });
    connect(m_apply, &QPushButton::clicked, this, &OptimizePanel::apply);
    QHBoxLayout* row = rowOfWidgets({m_export, m_apply});
    row->insertStretch(0, 1);
    return row;
}

void OptimizePanel::attach(Workspace& workspace) {
    showRequest();
    watch(workspace.optimizing(), &Optimizing::started, [this] {
        showRequest();
        Q_EMIT wantsToBeSeen();
    });
    watch(workspace.optimizing(), &Optimizing::changed, [this] { refresh(); });
    watch(workspace.document(), &Document::changed, [this] { showFindings(); });
}

void OptimizePanel::showRequest() {
    const Optimizing::Request& request = workspace()->optimizing().request();
    m_width->setCurrentIndex(std::to_underlying(request.width));
    m_dialect->setCurrentIndex(std::to_underlying(request.dialect));
    m_samples->setText(pathText(request.samples));
    m_loss->setText(request.maxLoss ? QString::number(100 * *request.maxLoss) + "%" : QString());
}

void OptimizePanel::chooseSamples(bool isFolder) {
    if (const QString path = askForSamples(*workspace(), isFolder, this); !path.isEmpty())
        m_samples->setText(path);
}

void OptimizePanel::start() {
    Optimizing::Request request{static_cast<Width>(m_width->currentIndex()),
                                static_cast<Dialect>(m_dialect->currentIndex()), toPath(m_samples->text().trimmed())};
    try {
        if (!m_loss->text().trimmed().isEmpty())
            request.maxLoss = parseLoss(m_loss->text().toStdString());
    } catch (const Error& error) {
        Q_EMIT workspace()->notice(toDisplayText(error.what()), true);
        return;
    }
    workspace()->optimizing().start(request);
}

void OptimizePanel::apply() {
    const Optimizing& optimizing = workspace()->optimizing();
    workspace()->commands().startAs(optimizing.chosenCommand(), optimizing.chosenScript());
}

void OptimizePanel::refresh() {
    setEnabled(workspace() != nullptr);
    const Optimizing* optimizing = workspace() ? &workspace()->optimizing() : nullptr;
    const Shared<QuantizeFindings> findings = optimizing ? optimizing->findings() : nullptr;
    for (QWidget* part : std::initializer_list<QWidget*>{m_versions, m_details, m_export, m_apply})
        part->setVisible(findings != nullptr);
    m_plot->show(findings.get(), findings ? optimizing->chosen() : 0);
    m_layers->show(findings.get(), findings ? optimizing->shownForms() : Forms());
    if (findings != m_shown)
        showVersions(findings);
    showChangedSamples(findings);
    if (findings) {
        m_versions->choose(optimizing->chosen());
        m_report->setText(joined(findings->versions[optimizing->chosen()].sentences, "\n", printable).c_str());
    }
    showFindings();
}

void OptimizePanel::showVersions(const Shared<QuantizeFindings>& findings) {
    constexpr int maxRowsInView = 6;
    m_shown = findings;
    if (!findings)
        return m_versions->show({}, 0, {});
    const std::vector<QuantizeFindings::Column> figures = findings->columns();
    std::vector<RowTable::Column> columns{{"Version"}};
    for (const QuantizeFindings::Column& figure : figures) {
        const QString title = toDisplayText(figure.title);
        columns.push_back({title, std::max(fontMetrics().horizontalAdvance(title) + 26, 68)});
    }
    m_versions->show(columns, findings->versions.size(),
                     [findings, figures](std::size_t row, int column) -> RowTable::Cell {
                         const ModelVersion& version = findings->versions[row].version;
                         if (column == 0)
                             return {toDisplayText(version.title)};
                         const QuantizeFindings::Column& figure = figures[column - 1];
                         const bool isLoss = &figure == &figures.back();
                         return {toDisplayText(figure.textFor(version)), figure.numberFor(version),
                                 isLoss && !version.holdsLoss() ? Theme::current().symbol : QColor()};
                     });
    const int rows = std::min(static_cast<int>(findings->versions.size()), maxRowsInView);
    m_versions->setFixedHeight(m_versions->header()->sizeHint().height() + rows * m_versions->sizeHintForRow(0) + 4);
}

void OptimizePanel::showChangedSamples(const Shared<QuantizeFindings>& findings) {
    const ModelVersion* version = findings ? &findings->versions[workspace()->optimizing().chosen()].version : nullptr;
    const auto changed =
        share(version && version->judgement ? version->judgement->changed : std::vector<ChangedSample>());
    m_details->setTabText(m_details->indexOf(m_changed), QString("Changed samples %1").arg(changed->size()));
    m_changed->show({{"Sample"}, {"Before", 190}, {"After", 190}}, changed->size(),
                    [changed](std::size_t row, int column) -> RowTable::Cell {
                        const ChangedSample& each = (*changed)[row];
                        return {toDisplayText(std::array{each.content(), each.before, each.after}.at(column))};
                    });
    m_changed->onChosen = [this, changed](std::size_t row) {
        const InputSpec& inputs = (*changed)[row].sample.inputs;
        loadSample(*workspace(), inputs.texts, inputs.files, inputs.set);
    };
}

void OptimizePanel::showFindings() {
    if (!workspace())
        return m_findings->clear();
    Optimizing& optimizing = workspace()->optimizing();
    const Shared<QuantizeFindings>& findings = optimizing.findings();
    const bool isBusy = optimizing.isMeasuring();
    m_apply->setEnabled(findings && !isBusy && !optimizing.isStale() && optimizing.chosen() > 0);
    m_layers->setEnabled(!optimizing.isStale());
    QString text = "Choose samples like those that the model will see. Half calibrate it, and half judge the result. "
                   "Without any, Graft does what needs none and cannot check the answers.";
    const char* role = "dim";
    if (isBusy) {
        text = findings ? "Measuring that version…" : "Calibrating and measuring…";
    } else if (!optimizing.failure().isEmpty()) {
        text = optimizing.failure();
        role = "error";
    } else if (findings && optimizing.isStale()) {
        text = optimizing.isApplied() ? "This version is now the model. Save it under a new name, or undo."
                                      : "The model has been edited since. Quantize again to apply a version.";
    } else if (findings) {
        const DescribedVersion& chosen = findings->versions[optimizing.chosen()];
        text = toDisplayText(chosen.sentences.front());
        if (!chosen.kernels.empty())
            text += " " + toDisplayText(chosen.kernels) + ".";
        if (!chosen.version.judgement)
            text += " The answers were not checked.";
        if (!chosen.version.holdsLoss())
            text.prepend("This version loses more than is allowed. ");
        role = chosen.version.holdsLoss() ? "" : "warning";
    }
    m_findings->setText(text);
    restyle(*m_findings, "role", role);
}

} // namespace graft
