#include "ui/profile/placement_panel.h"

#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "ui/look/display_text.h"
#include "ui/look/row_table.h"
#include "ui/look/widgets.h"
#include "ui/workspace/revealing.h"
#include "ui/workspace/target_fixes.h"

#include <QVBoxLayout>

namespace graft {
namespace {

enum PlacementListing : std::uint8_t { OfFallbacks, OfPartitions, OfCopies };

RowTable::Cell textCell(const std::string& text) {
    return {toDisplayText(text)};
}

RowTable::Cell countCell(std::size_t count) {
    return {QString::number(count), static_cast<double>(count)};
}

} // namespace

PlacementPanel::PlacementPanel()
    : m_place(new QPushButton("Place")),
      m_fix(new QPushButton("Apply the fixes")),
      m_listing(new Choice),
      m_clear(linkButton("Clear", [this] { workspace()->placing().clear(); })),
      m_summary(plainLabel({})),
      m_table(new RowTable("Placement")) {
    setProperty("wantedHeight", 300);
    m_place->setObjectName("place");
    m_place->setToolTip("Load the model on the provider that the toolbar names, and see which nodes it takes");
    m_fix->setObjectName("fixPlacement");
    m_fix->setToolTip("As one step, which is verified by running the model before and after");
    m_listing->setObjectName("placementListing");
    m_listing->setAccessibleName("What to list");
    m_listing->addItems({"Fell back", "Partitions", "Copies"});
    m_listing->setMinimumContentsLength(9);
    m_summary->setObjectName("placementSummary");
    m_summary->setContentsMargins(12, 0, 12, 0);
    m_summary->setAlignment(Qt::AlignTop);

    auto* row = new QHBoxLayout;
    row->setContentsMargins(12, 6, 12, 0);
    row->addWidget(m_place);
    row->addWidget(m_fix);
    row->addStretch();
    row->addWidget(m_listing);
    row->addWidget(m_clear);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(row);
    column->addWidget(m_summary);
    column->addWidget(m_table, 1000);
    column->addStretch(1);

    connect(m_place, &QPushButton::clicked, this, [this] { workspace()->placing().start(); });
    connect(m_fix, &QPushButton::clicked, this,
            [this] { applyTargetFixes(*workspace(), workspace()->placing().placement()->provider); });
    connect(m_listing, &QComboBox::currentIndexChanged, this, &PlacementPanel::refresh);
}

void PlacementPanel::attach(Workspace& workspace) {
    watch(workspace.placing(), &Placing::started, [this] { Q_EMIT wantsToBeSeen(); });
    watch(workspace.placing(), &Placing::changed, [this] { refresh(); });
}

void PlacementPanel::refresh() {
    const Shared<Placement> placement = workspace() ? workspace()->placing().placement() : nullptr;
    const auto hasFix = [&placement](NodeId id) { return placement->nodes[id].fix.command != nullptr; };
    m_place->setEnabled(workspace() != nullptr);
    m_fix->setVisible(placement && std::ranges::any_of(placement->placedNodes(), hasFix));
    for (QWidget* widget : std::initializer_list<QWidget*>{m_listing, m_clear, m_table})
        widget->setVisible(placement != nullptr);
    showSummary();
    if (!placement)
        return;
    if (m_listing->currentIndex() == OfPartitions)
        listPartitions(placement);
    else if (m_listing->currentIndex() == OfCopies)
        listCopies(placement);
    else
        listFallbacks(placement);
}

void PlacementPanel::showSummary() {
    QString text;
    const char* role = "dim";
    Placing* placing = workspace() ? &workspace()->placing() : nullptr;
    if (placing && placing->placement()) {
        text = toDisplayText(placing->placement()->summary());
        role = "";
        if (placing->isStale()) {
            text += " The model or the provider has changed since.";
            role = "warning";
        }
    } else if (placing && !placing->failure().isEmpty()) {
        text = placing->failure();
        role = "error";
    } else if (placing) {
        text = placing->job().busy()
                   ? "Placing…"
                   : "Choose a runtime and a provider in the toolbar, and see which nodes that takes.";
    }
    m_summary->setText(text);
    restyle(*m_summary, "role", role);
}

void PlacementPanel::listFallbacks(const Shared<Placement>& placement) {
    std::vector<NodeId> nodes = placement->placedNodes();
    std::erase_if(nodes, [&placement](NodeId id) {
        return !placement->fellBack(id) || callsLocalFunction(placement->model, id);
    });
    m_table->onChosen = [this, nodes](std::size_t row) {
        if (workspace()->model().has(nodes[row]))
            reveal(*workspace(), nodes[row]);
    };
    m_table->show(
        {{"Node", 200}, {"Op", 110}, {"On", 60}, {"Why", 0}, {"Fix", 170, "What \"Apply the fixes\" does about it"}},
        nodes.size(), [placement, nodes](std::size_t row, int column) {
            const NodeId id = nodes[row];
            const NodePlacement& place = placement->nodes[id];
            // The value that a reason quotes would push the cause out of its column, and the canvas shows it.
            const std::string cause = place.reason.substr(0, place.reason.find(": \""));
            const std::array texts{nodeReference(placement->model, id), placement->model.node(id).opType(),
                                   place.provider, cause, place.fix.label};
            return textCell(texts.at(column));
        });
}

void PlacementPanel::listPartitions(const Shared<Placement>& placement) {
    m_table->onChosen = [this, placement](std::size_t row) {
        const std::vector<NodeId>& nodes = placement->partitions[row].nodes;
        if (!nodes.empty() && workspace()->model().has(nodes.front()))
            reveal(*workspace(), nodes.front());
    };
    m_table->show({{"Partition", 80}, {"Nodes", 70}, {"On", 100}, {"From", 0}, {"To", 300}},
                  placement->partitions.size(), [placement](std::size_t row, int column) {
                      const Partition& partition = placement->partitions[row];
                      const auto nameOf = [&placement](NodeId id) {
                          return textCell(nodeReference(placement->model, id));
                      };
                      std::array<RowTable::Cell, 5> cells{countCell(row + 1), countCell(partition.nodes.size()),
                                                          textCell(partition.provider)};
                      if (!partition.nodes.empty()) {
                          cells[3] = nameOf(partition.nodes.front());
                          cells[4] = nameOf(partition.nodes.back());
                      }
                      return cells.at(column);
                  });
}

void PlacementPanel::listCopies(const Shared<Placement>& placement) {
    m_table->onChosen = [this, placement](std::size_t row) {
        if (const ValueId value = placement->copies[row].value; workspace()->model().has(value))
            reveal(*workspace(), value);
    };
    m_table->show(
        {{"Value", 0}, {"From", 100}, {"To", 100}}, placement->copies.size(), [placement](std::size_t row, int column) {
            const CopiedValue& copy = placement->copies[row];
            return textCell(std::array{placement->model.value(copy.value).name, copy.from, copy.to}.at(column));
        });
}

} // namespace graft
