#include "ui/answers/eval_panel.h"

#include "core/base/text.h"
#include "core/io/state_folder.h"
#include "core/jobs/eval_report.h"
#include "ui/answers/sample_loading.h"
#include "ui/look/display_text.h"
#include "ui/look/row_table.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QFileDialog>
#include <QVBoxLayout>

namespace graft {
namespace {

QString figuresHtml(const EvalResult& result) {
    const std::vector<FigureColumn> columns = figureColumnsOf(result);
    const auto cell = [](const QString& text, const QColor& colour) {
        return QString("<td style='padding-right:20px; color:%1'>%2</td>").arg(colour.name(), text.toHtmlEscaped());
    };
    const Theme& theme = Theme::current();
    QString html = "<table><tr><td></td>";
    for (const FigureColumn& column : columns)
        html += cell(column.title, theme.dim);
    for (const ModelScores& model : result.models) {
        html += "</tr><tr>" + cell(toDisplayText(model.path), theme.dim);
        for (const FigureColumn& column : columns) {
            const bool isAgainstItself = column.isAgainstFirst && &model == &result.models.front();
            html += cell(isAgainstItself ? QString() : toDisplayText(column.textFor(model)), theme.text);
        }
    }
    return html + "</tr></table>";
}

} // namespace

EvalPanel::EvalPanel()
    : m_samples(new QLineEdit),
      m_against(new Choice),
      m_figures(plainLabel({})),
      m_findings(plainLabel({})),
      m_table(new RowTable("Samples to look at")) {
    setProperty("wantedHeight", 340);
    m_samples->setObjectName("evalSamples");
    m_samples->setAccessibleName("The table or folder of samples");
    m_samples->setPlaceholderText("A table or a folder of samples");
    m_against->setObjectName("evalAgainst");
    m_against->setAccessibleName("Hold it against");
    m_against->addItems({"By itself", "With the original", "With another model…"});
    m_against->setMinimumContentsLength(16);
    m_figures->setObjectName("evalFigures");
    m_figures->setTextFormat(Qt::RichText);
    m_findings->setObjectName("evalFindings");
    auto* table = new QPushButton("Table…");
    table->setToolTip("A .csv, .tsv or .jsonl file with a file or text column, and perhaps a label column");
    auto* folder = new QPushButton("Folder…");
    folder->setToolTip("A folder of pictures or sounds, perhaps with a subfolder for each class");
    auto* evaluate = new QPushButton("Evaluate");
    evaluate->setObjectName("evaluate");
    evaluate->setToolTip("Run all samples, and measure accuracy, perplexity and agreement");

    auto* row = new QHBoxLayout;
    row->setContentsMargins(12, 6, 12, 0);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_samples, table, folder, m_against, evaluate})
        row->addWidget(widget);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(row);
    for (QLabel* label : {m_figures, m_findings}) {
        label->setContentsMargins(12, 0, 12, 0);
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
        column->addWidget(label);
    }
    column->addWidget(m_table, 1000);
    column->addStretch(1);
    connect(table, &QPushButton::clicked, this, [this] { chooseSamples(false); });
    connect(folder, &QPushButton::clicked, this, [this] { chooseSamples(true); });
    connect(evaluate, &QPushButton::clicked, this, &EvalPanel::start);
    connect(m_against, &QComboBox::activated, this, [this] { m_hasChosenAgainst = true; });
    connect(m_samples, &QLineEdit::returnPressed, this, &EvalPanel::start);
}

void EvalPanel::attach(Workspace& workspace) {
    const Evaluating& evaluating = workspace.evaluating();
    const auto showRequest = [this, &evaluating] {
        m_samples->setText(pathText(evaluating.request().samples));
        m_against->setCurrentIndex(std::to_underlying(evaluating.request().against));
    };
    const auto followEdits = [this, &evaluating] {
        if (!m_hasChosenAgainst)
            m_against->setCurrentIndex(std::to_underlying(evaluating.usualAgainst()));
    };
    showRequest();
    followEdits();
    watch(workspace.document(), &Document::historyChanged, followEdits);
    watch(evaluating, &Evaluating::started, [this, showRequest] {
        showRequest();
        refresh();
        Q_EMIT wantsToBeSeen();
    });
    watch(evaluating, &Evaluating::finished, [this] { refresh(); });
    watch(workspace.document(), &Document::changed, [this] { showFindings(); });
}

void EvalPanel::chooseSamples(bool isFolder) {
    if (const QString path = askForSamples(*workspace(), isFolder, this); !path.isEmpty())
        m_samples->setText(path);
}

void EvalPanel::start() {
    if (m_samples->text().trimmed().isEmpty())
        chooseSamples(false);
    Evaluating::Request request{toPath(m_samples->text().trimmed()),
                                static_cast<Evaluating::Against>(m_against->currentIndex())};
    if (request.samples.empty())
        return;
    if (request.against == Evaluating::Against::File) {
        const std::filesystem::path& last = workspace()->evaluating().request().file;
        request.file = toPath(QFileDialog::getOpenFileName(this, "The model to hold this one against",
                                                           pathText(last.empty() ? workspace()->userFolder() : last),
                                                           "ONNX models (*.onnx *.onnxtxt);;All files (*)"));
        if (request.file.empty())
            return;
    }
    workspace()->evaluating().start(request);
}

void EvalPanel::refresh() {
    setEnabled(workspace() != nullptr);
    const Shared<EvalResult> result = workspace() ? workspace()->evaluating().result() : nullptr;
    m_figures->setVisible(result && !figureColumnsOf(*result).empty());
    m_table->setVisible(result && (!result->notable.empty() || !result->skipped.empty()));
    if (result) {
        m_figures->setText(figuresHtml(*result));
        showSamples(result);
    } else {
        m_table->show({}, 0, {});
    }
    showFindings();
}

void EvalPanel::showFindings() {
    if (!workspace())
        return m_findings->clear();
    Evaluating& evaluating = workspace()->evaluating();
    QStringList sentences{"Choose samples, or drop a table or a folder on the window."};
    const char* role = "dim";
    if (evaluating.job().busy()) {
        sentences = {"Evaluating…"};
    } else if (!evaluating.failure().isEmpty()) {
        sentences = {evaluating.failure()};
        role = "error";
    } else if (const Shared<EvalResult>& result = evaluating.result()) {
        sentences = {toDisplayText(evalSummary(*result))};
        for (const std::string& remark : result->remarks)
            sentences.append(toDisplayText(remark));
        if (!result->notable.empty())
            sentences.append("Click a sample to load it into the debugger.");
        if (evaluating.isStale())
            sentences.prepend("The model has been edited since.");
        if (evaluating.isStale() || !result->remarks.empty())
            role = "warning";
    }
    m_findings->setText(sentences.join(' '));
    restyle(*m_findings, "role", role);
}

void EvalPanel::showSamples(const Shared<EvalResult>& result) {
    constexpr int firstAnswerColumn = 3;
    const bool hasRival = result->models.size() > 1;
    std::vector<RowTable::Column> columns{{"Row", 56}, {hasRival ? "Changed" : "Wrong"}, {"Label", 150}};
    for (const ModelScores& model : result->models)
        columns.push_back({hasRival ? toDisplayText(model.path) : "Answer", 150});
    const auto rowCell = [](std::size_t row) {
        return RowTable::Cell{row > 0 ? QString::number(row) : "", static_cast<double>(row)};
    };
    // The samples that could not be used come after the others.
    m_table->show(columns, result->notable.size() + result->skipped.size(),
                  [result, rowCell](std::size_t row, int column) -> RowTable::Cell {
                      if (row >= result->notable.size()) {
                          const SkippedSample& skipped = result->skipped[row - result->notable.size()];
                          if (column == 0)
                              return rowCell(skipped.row);
                          return {column == 1 ? toDisplayText(skipped.message) : "", {}, Theme::current().error};
                      }
                      const NotableSample& sample = result->notable[row];
                      if (column == 0)
                          return rowCell(sample.row);
                      if (column == 1)
                          return {toDisplayText(sample.row > 0 ? sample.content() : sample.name)};
                      if (column < firstAnswerColumn)
                          return {toDisplayText(sample.className.empty() ? sample.label : sample.className)};
                      return {toDisplayText(sample.answers[column - firstAnswerColumn])};
                  });
    m_table->onChosen = [this, result](std::size_t row) {
        if (row >= result->notable.size())
            return;
        const NotableSample& sample = result->notable[row];
        loadSample(*workspace(), sample.texts, sample.files, sample.set);
    };
}

} // namespace graft
