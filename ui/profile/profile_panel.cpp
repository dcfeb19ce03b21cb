#include "ui/profile/profile_panel.h"

#include "core/base/text.h"
#include "ui/debug/run_options_dialog.h"
#include "ui/look/display_text.h"
#include "ui/look/plot.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"
#include "ui/profile/profile_commands.h"
#include "ui/profile/profile_table.h"
#include "ui/profile/roofline.h"
#include "ui/profile/timeline.h"
#include "ui/report/report_dialogs.h"
#include "ui/workspace/revealing.h"

#include <QBoxLayout>
#include <QSplitter>
#include <QStackedWidget>

namespace graft {

namespace {

enum Listing : std::uint8_t { ByNode, ByOpType, ByGroup, ByPartition };
constexpr int sweepPage = 2;

Choice* choiceOf(const char* name, const QString& help, const QStringList& items, int letters) {
    auto* choice = new Choice;
    choice->setObjectName(name);
    choice->setAccessibleName(help);
    choice->setToolTip(help);
    choice->addItems(items);
    choice->setMinimumContentsLength(letters);
    return choice;
}

} // namespace

ProfilePanel::ProfilePanel()
    : m_engine(choiceOf("engine", "Whose kernels run the heavy ops, here and in the debugger",
                        {"ONNX Runtime", "oneDNN", "oneDNN bfloat16"}, 12)),
      m_keep(new QPushButton("Keep")),
      m_listing(choiceOf("profileListing", "What the table lists", {"Nodes", "Op types", "Groups", "Partitions"}, 7)),
      m_view(choiceOf("profileView", "What the picture shows", {"Timeline", "Roofline", "Sweep"}, 6)),
      m_report(linkButton("Report…", [this] { exportProfileReport(*workspace(), window()); })),
      m_clear(linkButton("Clear", [this] { workspace()->profiling().clear(); })),
      m_summary(plainLabel({})),
      m_table(new ProfileTable),
      m_pages(new QStackedWidget),
      m_charts{new Timeline, new Roofline},
      m_latencies(new Plot("Latency")),
      m_rates(new Plot("Throughput")) {
    setProperty("wantedHeight", 340);
    m_summary->setObjectName("profileSummary");
    m_summary->setContentsMargins(12, 0, 12, 0);
    m_summary->setAlignment(Qt::AlignTop);
    for (KernelChart* chart : m_charts) {
        m_pages->addWidget(chart);
        chart->onChosen = [this](const ProfiledKernel& kernel) {
            if (!kernel.parts.empty())
                reveal(*workspace(), kernel.nodes().front());
        };
    }
    m_pages->addWidget(makeSweepPage());
    auto* results = new QSplitter;
    m_results = results;
    results->addWidget(m_table);
    results->addWidget(m_pages);
    results->setSizes({7000, 3000});
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(makeControls());
    column->addWidget(m_summary);
    column->addWidget(results, 1000);
    column->addStretch(1);

    m_table->onChosen = [this](std::size_t row) { goTo(ProfileRow(m_table->row(row))); };
    connect(m_listing, &QComboBox::currentIndexChanged, this, &ProfilePanel::showRows);
    connect(m_view, &QComboBox::currentIndexChanged, this, [this](int index) {
        m_pages->setCurrentIndex(index);
        m_table->setVisible(index != sweepPage);
    });
}

QLayout* ProfilePanel::makeControls() {
    auto* start = new QPushButton("Profile");
    start->setObjectName("startProfile");
    start->setToolTip("Run the model as it is edited, on the chosen inputs (F8)");
    m_keep->setObjectName("keepProfile");
    m_keep->setToolTip("Show what later profiles change from this one (Shift+F8)");
    connect(start, &QPushButton::clicked, this, [this] { workspace()->profiling().start(); });
    connect(m_keep, &QPushButton::clicked, this, [this] { workspace()->profiling().keep(); });
    connect(m_engine, &QComboBox::activated, this,
            [this](int index) { chooseEngine(*workspace(), static_cast<Engine::Kind>(index)); });
    auto* row = new QHBoxLayout;
    row->setContentsMargins(12, 6, 12, 0);
    for (QWidget* widget : std::initializer_list<QWidget*>{
             start, m_engine, m_keep, linkButton("Options…", [this] { editRunOptions(*workspace(), window()); })})
        row->addWidget(widget);
    row->addStretch();
    for (QWidget* widget : std::initializer_list<QWidget*>{m_listing, m_view, m_report, m_clear})
        row->addWidget(widget);
    return row;
}

QWidget* ProfilePanel::makeSweepPage() {
    auto* page = new QWidget;
    m_sweepHint = linkButton("Sweep a dimension…", [this] { askToSweep(*workspace(), window()); });
    auto* row = new QHBoxLayout(page);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(m_latencies);
    row->addWidget(m_rates);
    row->addWidget(m_sweepHint, 0, Qt::AlignCenter);
    return page;
}

void ProfilePanel::attach(Workspace& workspace) {
    Profiling& profiling = workspace.profiling();
    watch(profiling, &Profiling::started, [this] {
        showSummary();
        Q_EMIT wantsToBeSeen();
    });
    watch(profiling, &Profiling::profiled, [this] {
        m_view->setCurrentIndex(m_view->currentIndex() % sweepPage);
        // The slowest are the news, and not whatever was selected before. The rows follow this signal.
        QTimer::singleShot(0, m_table, &QAbstractItemView::scrollToTop);
    });
    watch(profiling, &Profiling::swept, [this] { m_view->setCurrentIndex(sweepPage); });
    watch(profiling, &Profiling::changed, [this] { refresh(); });
    watch(workspace.document(), &Document::changed, [this] { showSummary(); });
    watch(workspace.runSetup(), &RunSetup::changed, [this] { showEngine(); });
    watch(workspace.view(), &GraphView::graphChanged, [this] { showRows(); });
    watch(workspace.highlights(), &Highlights::selectionChanged, [this] { showSelection(); });
}

void ProfilePanel::refresh() {
    setEnabled(workspace() != nullptr);
    const Shared<Profile> profile = workspace() ? workspace()->profiling().profile() : nullptr;
    const bool hasAny = profile || (workspace() && workspace()->profiling().sweep());
    for (QWidget* widget : std::initializer_list<QWidget*>{m_listing, m_view})
        widget->setVisible(profile != nullptr);
    m_clear->setVisible(hasAny);
    m_report->setVisible(profile != nullptr);
    m_results->setVisible(hasAny);
    m_keep->setEnabled(profile && !workspace()->profiling().isKept());
    for (KernelChart* chart : m_charts)
        chart->show(profile);
    showSweep();
    showRows();
    showEngine();
}

void ProfilePanel::showEngine() {
    m_engine->setCurrentIndex(workspace() ? std::to_underlying(workspace()->runSetup().settings().runtime.engine.kind)
                                          : 0);
    showSummary();
}

void ProfilePanel::showSummary() {
    if (!workspace())
        return m_summary->clear();
    Profiling& profiling = workspace()->profiling();
    std::vector<std::string> sentences;
    if (profiling.isStale())
        sentences.emplace_back("The model has been edited since.");
    if (!profiling.baselineRefusal().empty())
        sentences.push_back(profiling.baselineRefusal());
    if (profiling.profile())
        sentences.append_range(summaryOf(*profiling.profile(), profiling.baseline().get()));
    else if (!profiling.sweep())
        sentences.emplace_back(
            "Profile runs the model as it is edited, and shows the time of each node here and on the graph.");
    if (profiling.isKept())
        sentences.emplace_back("Kept: edit the model or choose another engine, and profile again.");
    if (const Engine& engine = workspace()->runSetup().settings().runtime.engine;
        engine.kind != Engine::Kind::Ort && !engine.nodes.empty())
        sentences.push_back(formatted("oneDNN is chosen for {} only.", counted(engine.nodes.size(), "node")));
    if (profiling.job().busy())
        m_summary->setText("Profiling…");
    else if (!profiling.failure().isEmpty())
        m_summary->setText(profiling.failure());
    else
        m_summary->setText(QString::fromStdString(printable(joined(sentences, " "))));
    const char* role = profiling.profile() ? "" : "dim";
    if (!profiling.failure().isEmpty())
        role = "error";
    else if (profiling.isStale() || !profiling.baselineRefusal().empty())
        role = "warning";
    restyle(*m_summary, "role", role);
}

void ProfilePanel::showRows() {
    const Shared<Profile> profile = workspace() ? workspace()->profiling().profile() : nullptr;
    m_table->setVisible(profile && m_view->currentIndex() != sweepPage);
    if (!profile)
        return m_table->list({}, {}, 0);
    const Shared<Baseline> baseline = workspace()->profiling().baseline();
    const Scene* scene = workspace()->scene();
    std::vector<ProfileRow> rows;
    if (m_listing->currentIndex() == ByOpType)
        rows = rowsByOpType(*profile, baseline.get());
    else if (m_listing->currentIndex() == ByNode)
        rows = rowsByNode(*profile, workspace()->graph(), baseline.get());
    else if (m_listing->currentIndex() == ByPartition)
        rows = rowsOfPartitions(*profile);
    else if (scene)
        rows = rowsByGroup(*profile, scene->lens().grouping(), baseline.get());
    if (workspace()->graph() == profile->model.main())
        rows.append_range(rowsOfRuntime(*profile));
    m_table->list(m_listing->currentText().chopped(1), std::move(rows), profile->kernelMs);
    showSelection();
}

void ProfilePanel::showSweep() {
    const Shared<SizeSweep> sweep = workspace() ? workspace()->profiling().sweep() : nullptr;
    m_latencies->setVisible(sweep != nullptr);
    m_rates->setVisible(sweep != nullptr);
    m_sweepHint->setVisible(!sweep);
    m_sweepHint->setEnabled(workspace() && !inputSymbols(workspace()->model()).empty());
    if (!sweep)
        return;
    if (!workspace()->profiling().profile())
        m_view->setCurrentIndex(sweepPage);
    Plot::Content content{.isBars = true, .textAt = [sweep](std::size_t index) {
                              return toDisplayText(
                                  formatted("{}={}: {}, {:.1f} per second", sweep->dimension, sweep->sizes[index],
                                            durationText(sweep->latencies[index].median), sweep->perSecond(index)));
                          }};
    Plot::Series latencies{toDisplayText("Latency by " + sweep->dimension), Theme::current().accent};
    Plot::Series rates{"Throughput", Theme::current().value};
    for (std::size_t index = 0; index < sweep->sizes.size(); ++index) {
        latencies.values.push_back(sweep->latencies[index].median);
        rates.values.push_back(sweep->perSecond(index));
        content.labels.append(QString::number(sweep->sizes[index]));
    }
    for (const auto& [plot, series, unit] :
         {std::tuple(m_latencies, &latencies, " ms"), std::tuple(m_rates, &rates, "/s")}) {
        content.series = {*series};
        content.unit = unit;
        plot->show(content);
    }
}

void ProfilePanel::showSelection() {
    if (!workspace()->profiling().profile())
        return;
    const std::vector<NodeId> nodes = workspace()->selectedNodes();
    for (KernelChart* chart : m_charts)
        chart->select(nodes);
    const GroupId group = m_listing->currentIndex() == ByGroup ? workspace()->selection().single().group() : GroupId{};
    const auto timeOf = [this](NodeId id) { return workspace()->profiling().profile()->nodes[id].time.median; };
    m_table->chooseRowOf(group, nodes.empty() ? NodeId{} : std::ranges::max(nodes, {}, timeOf));
}

void ProfilePanel::goTo(const ProfileRow& row) {
    if (row.group)
        reveal(*workspace(), row.group);
    else if (row.nodes.size() == 1)
        reveal(*workspace(), row.nodes.front());
    else
        revealNodes(*workspace(), row.nodes);
}

} // namespace graft
