#include "ui/optimize/layer_list.h"

#include "core/profile/timing.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

namespace graft {
namespace {

enum LayerColumn : std::uint8_t { NameColumn, HarmColumn, SavedColumn, FormColumn, TickColumn };
constexpr int layerRole = Qt::UserRole;
constexpr int barRole = Qt::UserRole + 1;

class HarmBars : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        constexpr double thickness = 7;
        QStyledItemDelegate::paint(painter, option, index);
        const double room = option.rect.width() - option.fontMetrics.horizontalAdvance("100.0 %") - 14;
        const QRectF bar(option.rect.left() + 4, option.rect.center().y() - thickness / 2,
                         std::max(room * index.data(barRole).toDouble(), 1.0), thickness);
        painter->fillRect(bar, Theme::current().symbol);
    }
};

std::size_t layerOf(const QTreeWidgetItem& item) {
    return item.data(NameColumn, layerRole).toULongLong();
}

} // namespace

LayerList::LayerList() {
    setObjectName("quantizedLayers");
    setAccessibleName("Where the error comes from");
    setHeaderLabels({"Layer", "Share of the error", "Time saved", "Form", "Keep in float"});
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    // Exporters' names are paths that start alike.
    setTextElideMode(Qt::ElideLeft);
    setItemDelegateForColumn(HarmColumn, new HarmBars(this));
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    header()->setSectionResizeMode(NameColumn, QHeaderView::Stretch);
    connect(this, &QTreeWidget::itemChanged, this, [this](const QTreeWidgetItem* item) { onTicked(layerOf(*item)); });
    connect(this, &QTreeWidget::itemClicked, this, [this](const QTreeWidgetItem* item, int column) {
        if (column != TickColumn)
            onChosen(m_layers[layerOf(*item)].node);
    });
}

void LayerList::fill(const QuantizeFindings& findings) {
    clear();
    m_layers = findings.layers;
    const std::vector<std::size_t> ranking = findings.ranking();
    const double worstHarm = std::max(m_layers[ranking.front()].harm, 1e-30);
    for (const std::size_t place : ranking) {
        const RankedLayer& layer = m_layers[place];
        const QString name = toDisplayText(layer.name);
        auto* item =
            new QTreeWidgetItem(this, {name, toDisplayText(percentText(layer.harm)), toDisplayText(layer.savedText())});
        item->setToolTip(NameColumn, asHtml(name));
        item->setData(NameColumn, layerRole, QVariant::fromValue<qulonglong>(place));
        item->setData(HarmColumn, barRole, layer.harm / worstHarm);
        item->setTextAlignment(HarmColumn, Qt::AlignRight | Qt::AlignVCenter);
        item->setTextAlignment(SavedColumn, Qt::AlignRight | Qt::AlignVCenter);
        item->setFlags(item->flags().setFlag(Qt::ItemIsUserCheckable, layer.firstForm != Form::Float));
    }
}

void LayerList::show(const QuantizeFindings* findings, const Forms& forms) {
    const QSignalBlocker quiet(this);
    setVisible(findings != nullptr);
    if (!findings) {
        clear();
        m_layers.clear();
        return;
    }
    if (m_layers != findings->layers)
        fill(*findings);
    for (int row = 0; row < topLevelItemCount(); ++row) {
        QTreeWidgetItem& item = *topLevelItem(row);
        const std::size_t layer = layerOf(item);
        item.setText(FormColumn, forms.empty() ? "" : toDisplayText(nameOf(forms[layer])));
        item.setCheckState(TickColumn, !forms.empty() && m_layers[layer].computesInFloatAs(forms[layer])
                                           ? Qt::Checked
                                           : Qt::Unchecked);
    }
}

} // namespace graft
