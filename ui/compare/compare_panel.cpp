#include "ui/compare/compare_panel.h"
#include "core/tensor/number_text.h"

#include "core/base/text.h"
#include "core/io/state_folder.h"
#include "ui/look/display_text.h"
#include "ui/look/plot.h"
#include "ui/look/row_table.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"
#include "ui/report/report_dialogs.h"
#include "ui/workspace/colouring.h"
#include "ui/workspace/revealing.h"

#include <QFileDialog>
#include <QSplitter>

namespace graft {

namespace {

using Against = Comparer::Against;
using Cell = RowTable::Cell;

const std::vector<RowTable::Column> figureColumns{
    {"Error", 76, "The largest difference of two elements"},
    {"Cosine", 80, "The cosine similarity: 1 for values that differ only in scale"},
    {"SQNR", 76, "Signal to noise: the higher, the more alike"}};

Cell figureOf(const Discrepancy& found, int column) {
    const QColor colour = found.isBeyondTolerance ? QColor() : Theme::current().dim;
    if (column == 0)
        return {toDisplayText(briefNumber(found.error, 3)), found.error, colour};
    return column == 1 ? Cell{QString::number(found.cosine, 'f', 6), found.cosine, colour}
                       : Cell{toDisplayText(sqnrText(found.sqnr)), found.sqnr, colour};
}

Cell agreementOf(const Agreement& agreement) {
    const double share =
        static_cast<double>(agreement.agreeing) / static_cast<double>(std::max<std::size_t>(agreement.rows, 1));
    return {agreement.rows == 0 ? QString() : QString("%1 %").arg(100 * share, 0, 'g', 3), share};
}

} // namespace

void startComparison(Workspace& workspace, Comparer::Request request, QWidget* parent) {
    if (request.against == Against::Recording && request.file.empty()) {
        request.file =
            toPath(QFileDialog::getOpenFileName(parent, "The tensors that were recorded from PyTorch",
                                                pathText(workspace.userFolder()), "Recordings (*.npz *.safetensors)"));
        if (request.file.empty())
            return;
    }
    if (request.against == Against::File && request.file.empty()) {
        request.file =
            toPath(QFileDialog::getOpenFileName(parent, "The model to compare with", pathText(workspace.userFolder()),
                                                "ONNX models (*.onnx *.onnxtxt);;All files (*)"));
        if (request.file.empty())
            return;
    }
    workspace.comparer().start(request);
}

ComparePanel::ComparePanel()
    : m_against(new Choice),
      m_structure(new QPushButton("Structure")),
      m_absolute(new QLineEdit),
      m_relative(new QLineEdit),
      m_listing(new Choice),
      m_report(linkButton("Report…", [this] { exportComparisonReport(*workspace(), window()); })),
      m_clear(linkButton("Clear", [this] { workspace()->comparer().clear(); })),
      m_findings(plainLabel({})),
      m_table(new RowTable("Differences")),
      m_plot(new Plot("SQNR along the graph")) {
    setProperty("wantedHeight", 340);
    m_against->setObjectName("compareAgainst");
    m_against->setAccessibleName("Compare with");
    m_against->addItems({"With the original", "With another model…", "With optimization on", "Without quantization",
                         "With oneDNN", "With bfloat16", "With PyTorch…", "With the provider"});
    m_against->setMinimumContentsLength(18);
    m_listing->setObjectName("compareListing");
    m_listing->setAccessibleName("What to list");
    m_listing->addItems({"Q/DQ pairs", "Values"});
    m_listing->setMinimumContentsLength(9);
    auto* numbers = new QPushButton("Numbers");
    numbers->setObjectName("compareNumbers");
    numbers->setToolTip("Run both on the chosen inputs, and find the first value that differs");
    m_structure->setObjectName("compareStructure");
    m_structure->setToolTip("List the nodes, attributes and weights that differ");
    for (const auto& [field, name, help] : {std::tuple(m_absolute, "atol", "The absolute tolerance"),
                                            std::tuple(m_relative, "rtol", "The tolerance relative to each element")}) {
        field->setPlaceholderText(name);
        field->setAccessibleName(help);
        field->setToolTip(help + QString("; by default it goes by the element type"));
        field->setFixedWidth(64);
    }
    m_findings->setObjectName("findings");
    m_findings->setContentsMargins(12, 0, 12, 0);
    m_findings->setAlignment(Qt::AlignTop);

    auto* row = new QHBoxLayout;
    row->setContentsMargins(12, 6, 12, 0);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_against, numbers, m_structure, m_absolute, m_relative})
        row->addWidget(widget);
    row->addStretch();
    row->addWidget(m_listing);
    row->addWidget(m_report);
    row->addWidget(m_clear);
    auto* results = new QSplitter;
    m_results = results;
    results->addWidget(m_table);
    results->addWidget(m_plot);
    results->setSizes({7500, 2500});
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(row);
    column->addWidget(m_findings);
    column->addWidget(results, 1000);
    column->addStretch(1);

    connect(numbers, &QPushButton::clicked, this, [this] { start(false); });
    connect(m_structure, &QPushButton::clicked, this, [this] { start(true); });
    connect(m_listing, &QComboBox::activated, this, &ComparePanel::refresh);
    connect(m_against, &QComboBox::currentIndexChanged, this,
            [this](int index) { m_structure->setEnabled(static_cast<Against>(index) <= Against::File); });
}

void ComparePanel::start(bool ofStructure) {
    Comparer::Request request{.against = static_cast<Against>(m_against->currentIndex()), .ofStructure = ofStructure};
    for (const auto& [field, tolerance] :
         {std::pair(m_absolute, &request.tolerance.absolute), std::pair(m_relative, &request.tolerance.relative)}) {
        *tolerance = parseNumber<double>(field->text().toStdString());
        if (!field->text().trimmed().isEmpty() && !(tolerance->value_or(-1) >= 0))
            return Q_EMIT workspace()->notice("A tolerance must be a number that is not negative, such as 1e-3.", true);
    }
    // With a result at hand the other button is for the same file. Clear, or the menu, leads to another.
    if (const Comparer& last = workspace()->comparer();
        last.request().ofStructure != ofStructure && (last.numbers() || last.structure()))
        request.file = last.request().file;
    startComparison(*workspace(), request, window());
}

void ComparePanel::attach(Workspace& workspace) {
    watch(workspace.comparer(), &Comparer::started, [this, &workspace] {
        m_against->setCurrentIndex(std::to_underlying(workspace.comparer().request().against));
        showFindings();
        Q_EMIT wantsToBeSeen();
    });
    watch(workspace.comparer(), &Comparer::finished, [this] { refresh(); });
    watch(workspace.document(), &Document::changed, [this] { showFindings(); });
}

void ComparePanel::refresh() {
    setEnabled(workspace() != nullptr);
    const Shared<Comparison> numbers = workspace() ? workspace()->comparer().numbers() : nullptr;
    const Shared<ModelDiff> diff = workspace() ? workspace()->comparer().structure() : nullptr;
    const bool hasPairs = numbers && !numbers->pairs.empty();
    m_listing->setVisible(hasPairs);
    m_clear->setVisible(numbers || diff);
    m_report->setVisible(numbers || diff);
    m_results->setVisible(numbers || (diff && !diff->changes.empty()));
    m_plot->setVisible(numbers && std::ranges::any_of(numbers->values, [](const ComparedValue& each) {
                           return std::isfinite(each.worst.sqnr);
                       }));
    if (numbers) {
        showPlot(numbers);
        if (hasPairs && m_listing->currentIndex() == 0)
            showPairs(numbers);
        else
            showValues(numbers);
    } else if (diff) {
        showChanges(diff);
    } else {
        m_table->show({}, 0, {});
        m_plot->show({});
    }
    showFindings();
}

void ComparePanel::showFindings() {
    if (!workspace())
        return m_findings->clear();
    Comparer& comparer = workspace()->comparer();
    std::vector<std::string> sentences;
    if (comparer.numbers()) {
        sentences = comparer.numbers()->warnings;
        sentences.append_range(comparer.numbers()->findings(comparer.model()));
    } else if (comparer.structure()) {
        sentences = {comparer.structure()->summary()};
    }
    if (!sentences.empty() && comparer.request().against == Against::File)
        sentences.insert(sentences.begin(), formatted("With {}:", comparer.request().file.filename().string()));
    const bool isStale = !sentences.empty() && comparer.isStale();
    QStringList texts{isStale ? "The model has been edited since." : ""};
    for (const std::string& sentence : sentences)
        texts.append(toDisplayText(sentence));
    QString text = texts.join(' ').trimmed();
    const char* role = isStale ? "warning" : "";
    if (!comparer.failure().isEmpty()) {
        text = comparer.failure();
        role = "error";
    } else if (sentences.empty()) {
        text = "Numbers runs both models and names the first value that differs. "
               "Structure lists the nodes, attributes and weights that differ.";
        role = "dim";
    }
    m_findings->setText(comparer.job().busy() ? "Comparing…" : text);
    restyle(*m_findings, "role", role);
}

void ComparePanel::showValues(const Shared<Comparison>& comparison) {
    std::vector<RowTable::Column> columns{{comparison->isAgainstModules ? "Module" : "Value"}};
    columns.append_range(figureColumns);
    columns.push_back(
        {"Own error", 80, "What the node adds when both models give it the same inputs. The rest is inherited."});
    columns.push_back({"Top-1", 58, "Of an output: in how many rows the largest element is the same one"});
    if (comparison->sets > 1)
        columns.append_range(std::array<RowTable::Column, 2>{
            {{"Mean error", 92, "Over all sets of inputs"}, {"Mean SQNR", 92, "Over the sets that differed"}}});
    m_table->show(columns, comparison->values.size(),
                  [comparison, model = workspace()->comparer().model()](std::size_t row, int column) -> Cell {
                      const ComparedValue& each = comparison->values[row];
                      const bool isFirst = row == comparison->firstDivergence;
                      switch (column) {
                      case 0:
                          return {(isFirst ? "▸ " : "") +
                                      toDisplayText(model.node(each.node).opType() + "  " +
                                                    (comparison->isAgainstModules ? each.counterpart
                                                                                  : model.value(each.value).name)),
                                  {},
                                  isFirst ? Theme::current().error : QColor()};
                      case 4:
                          return each.own ? figureOf(*each.own, 0) : Cell{{}, -1};
                      case 5:
                          return agreementOf(each.topOne);
                      case 6:
                          return figureOf(each.mean(), 0);
                      case 7:
                          return figureOf(each.mean(), 2);
                      default:
                          return figureOf(each.worst, column - 1);
                      }
                  });
    m_table->onChosen = [this, comparison](std::size_t row) {
        m_plot->mark(row);
        reveal(*workspace(), comparison->values[row].node);
    };
    if (comparison->firstDivergence)
        m_table->choose(*comparison->firstDivergence);
}

void ComparePanel::showPairs(const Shared<Comparison>& comparison) {
    std::vector<RowTable::Column> columns{{"The outputs with only the pair on"}};
    columns.append_range(figureColumns);
    columns.push_back({"Top-1", 58, "In how many rows of the first output the largest element is the same one"});
    m_table->show(columns, comparison->pairs.size(),
                  [comparison, model = workspace()->comparer().model()](std::size_t row, int column) -> Cell {
                      const PairEffect& effect = comparison->pairs[row];
                      if (column == 0)
                          return {toDisplayText(model.value(model.node(effect.quantise).input(0)).name)};
                      return column == 4 ? agreementOf(effect.topOne) : figureOf(effect.onOutputs, column - 1);
                  });
    m_table->onChosen = [this, comparison](std::size_t row) { reveal(*workspace(), comparison->pairs[row].quantise); };
}

void ComparePanel::showPlot(const Shared<Comparison>& comparison) {
    Plot::Series whole{"SQNR", Theme::current().accent};
    Plot::Series own{"own", Theme::current().symbol};
    for (const ComparedValue& each : comparison->values) {
        whole.values.push_back(each.worst.sqnr);
        own.values.push_back(each.own ? each.own->sqnr : NAN);
    }
    m_plot->show({.series = {std::move(whole), std::move(own)},
                  .first = "first",
                  .last = "last",
                  .unit = " dB",
                  .marked = comparison->firstDivergence,
                  .textAt =
                      [comparison, model = workspace()->comparer().model()](std::size_t row) {
                          const ComparedValue& each = comparison->values[row];
                          return toDisplayText(model.value(each.value).name + "  " + sqnrText(each.worst.sqnr));
                      },
                  .onClick =
                      [this, comparison](std::size_t row) {
                          if (m_listing->isHidden() || m_listing->currentIndex() == 1)
                              m_table->choose(row);
                          m_plot->mark(row);
                          reveal(*workspace(), comparison->values[row].node);
                      }});
}

void ComparePanel::showChanges(const Shared<ModelDiff>& diff) {
    m_table->show({{"Change", 100}, {"Of", 240}, {"How"}}, diff->changes.size(),
                  [diff](std::size_t row, int column) -> Cell {
                      const Change& change = diff->changes[row];
                      const auto kind = std::to_underlying(change.kind);
                      if (column == 0)
                          return {toDisplayText(Change::kindNames[kind]), {}, changeColour(change.kind)};
                      return {toDisplayText(column == 1 ? change.title() : joined(change.details, "; "))};
                  });
    m_table->onChosen = [this, diff](std::size_t row) {
        const Change& change = diff->changes[row];
        if (change.node)
            reveal(*workspace(), change.node);
        else
            reveal(*workspace(), change.value);
    };
}

} // namespace graft
