#include "ui/tensor/tensor_view.h"

#include "core/model/text.h"
#include "ui/look/display_text.h"
#include "ui/look/plot.h"
#include "ui/look/row_table.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"
#include "ui/tensor/element_grid.h"
#include "ui/tensor/picture_view.h"

#include <QSpinBox>
#include <QStackedLayout>
#include <QStandardItemModel>

namespace graft {

TensorView::TensorView(bool isNarrow, QWidget* menu)
    : m_isNarrow(isNarrow),
      m_mode(new Choice),
      m_item(new QSpinBox),
      m_slice(new QLineEdit),
      m_pages(new QStackedLayout),
      m_grid(new ElementGrid),
      m_picture(new PictureView),
      m_plot(new Plot("Plot of the value")),
      m_top(new RowTable("Largest elements")),
      m_strip(new Plot("Histogram")),
      m_caption(new ElidedLabel({}, Qt::ElideRight)),
      m_statistics(plainLabel({})) {
    m_mode->setObjectName("valueMode");
    m_mode->setAccessibleName("Show as");
    m_mode->setMinimumContentsLength(11);
    m_mode->addItems({tensorModeNames.begin(), tensorModeNames.end()});
    m_item->setAccessibleName("Item of the sequence");
    m_item->setPrefix("Item ");
    m_item->setSpecialValueText("All items");
    m_item->setKeyboardTracking(false);
    m_item->setMinimum(-1);
    m_slice->setObjectName("valueSlice");
    m_slice->setAccessibleName("Slice");
    m_slice->setToolTip("A slice as in NumPy: 0, 3 or ..., :10 or 0, ::2");
    m_caption->setProperty("role", "dim");
    m_statistics->setObjectName("valueStatistics");
    m_statistics->setTextFormat(Qt::RichText);
    m_statistics->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
    m_statistics->setToolTip("Click one to go to that element");
    m_strip->setFixedHeight(62);
    for (QWidget* page : std::initializer_list<QWidget*>{m_grid, m_picture, m_plot, m_top})
        m_pages->addWidget(page);

    auto* row = new QHBoxLayout;
    row->setContentsMargins(12, 0, 12, 0);
    row->setSpacing(6);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_mode, m_item, m_slice, menu})
        row->addWidget(widget);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 4);
    column->setSpacing(4);
    column->addLayout(row);
    column->addLayout(m_pages, 1);
    for (QLabel* label : {m_caption, m_statistics})
        label->setContentsMargins(12, 0, 12, 0);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_caption, m_strip, m_statistics})
        column->addWidget(widget);

    m_picture->onClick = [this](std::size_t element) { jumpTo(element); };
    connect(m_mode, &QComboBox::activated, this, [this](int index) {
        m_chosenMode = static_cast<TensorMode>(index);
        prepare();
    });
    connect(m_item, &QSpinBox::valueChanged, this, &TensorView::prepare);
    connect(m_slice, &QLineEdit::textEdited, this, &TensorView::prepare);
    connect(m_statistics, &QLabel::linkActivated, this, [this](const QString& link) { jumpTo(link.toULongLong()); });
}

const Datum& TensorView::item() const {
    const Datum& datum = m_value.datum;
    return datum.kind == Datum::Kind::Sequence && m_item->value() >= 0 ? datum.items[m_item->value()] : datum;
}

Datum TensorView::shownPart() const {
    if (item().kind != Datum::Kind::Tensor)
        return item();
    Datum part{.tensor = m_depiction->part};
    part.tensor.dims = m_depiction->slice.numpyDims();
    return part;
}

void TensorView::clear() {
    m_job.abandon();
    m_value = {.datum = {.kind = Datum::Kind::EmptyOptional}};
    display(share(Depiction()), {}, {});
}

void TensorView::show(const StoredValue& value) {
    m_value = value;
    const QSignalBlocker quiet(m_item);
    m_item->setVisible(value.datum.kind == Datum::Kind::Sequence);
    m_item->setMaximum(static_cast<int>(value.datum.items.size()) - 1);
    // A slice stays from value to value, as long as it fits.
    try {
        [[maybe_unused]] const Slice fitting(item().tensor.dims, m_slice->text().toStdString());
    } catch (const Error&) {
        m_slice->clear();
    }
    prepare();
}

void TensorView::setLabels(const std::filesystem::path& path) {
    if (std::exchange(m_labels, path) != path && m_value.summary) {
        m_chosenMode = TensorMode::Top;
        prepare();
    }
}

void TensorView::prepare() {
    if (!m_value.summary)
        return;
    const bool isTensor = item().kind == Datum::Kind::Tensor;
    const Tensor tensor = isTensor ? item().tensor : listingOf(item());
    m_slice->setEnabled(isTensor && !tensor.dims.empty());
    m_slice->setPlaceholderText(
        m_slice->isEnabled() ? "Slice, such as " + QString(tensor.dims.size() > 1 ? "0, :8" : ":8") : "");
    Slice slice;
    try {
        slice = Slice(tensor.dims, isTensor ? m_slice->text().toStdString() : "");
    } catch (const Error& error) {
        restyle(*m_slice, "refused", true);
        m_caption->setText(shown(error.what()));
        m_caption->show();
        return;
    }
    if (m_slice->property("refused").toBool())
        restyle(*m_slice, "refused", false);
    const Tensor shape{tensor.type, slice.dims()};
    const TensorMode mode = m_chosenMode && suits(*m_chosenMode, shape) ? *m_chosenMode
                            : m_isNarrow                                ? glanceMode(shape)
                                                                        : TensorMode::Table;
    for (int k = 0; k < m_mode->count(); ++k)
        static_cast<QStandardItemModel*>(m_mode->model())
            ->item(k)
            ->setEnabled(suits(static_cast<TensorMode>(k), shape));
    m_mode->setCurrentIndex(std::to_underlying(mode));

    const Shared<ValueSummary> known = &item() == &m_value.datum ? m_value.summary : nullptr;
    if (known && slice.isAll() && mode == TensorMode::Table) {
        m_job.abandon();
        return display(share(Depiction(tensor, slice, mode, &known->statistics, {})), {}, {});
    }
    using Result = std::tuple<Shared<Depiction>, QStringList, QString>;
    m_job.start(
        [=, labels = m_labels](const Progress& progress) -> Result {
            const auto depiction =
                share(Depiction(tensor, slice, mode, known ? &known->statistics : nullptr, progress));
            try {
                return {depiction, mode == TensorMode::Top && !labels.empty() ? readLabels(labels) : QStringList(), {}};
            } catch (const Error& error) {
                return {depiction, {}, shown(error.what())};
            }
        },
        [this](const Result& result) { std::apply(std::bind_front(&TensorView::display, this), result); },
        [this](const std::exception& error) { display(share(Depiction()), {}, shown(error.what())); });
}

void TensorView::display(Shared<Depiction> depiction, const QStringList& labels, const QString& trouble) {
    m_depiction = std::move(depiction);
    const TensorMode mode = m_depiction->mode;
    const Datum::Kind kind = item().kind;
    m_grid->show(m_depiction->part, m_depiction->slice,
                 kind == Datum::Kind::Tensor ? QStringList()
                 : kind == Datum::Kind::Map  ? QStringList{"Key", "Value"}
                                             : QStringList{"Item"});
    m_picture->show(m_depiction);
    showPlots();
    showLargest(labels);
    showStatistics();
    m_pages->setCurrentWidget(mode == TensorMode::Table       ? m_grid
                              : mode == TensorMode::Top       ? m_top
                              : m_depiction->pictures.empty() ? static_cast<QWidget*>(m_plot)
                                                              : m_picture);
    m_strip->setVisible(m_isNarrow && !m_depiction->pictures.empty() && !m_depiction->histogram.counts.empty());
    const std::size_t classes = TableShape(item().tensor.dims).columns;
    m_caption->setText(!trouble.isEmpty() ? trouble
                       : !labels.isEmpty() && std::cmp_not_equal(labels.size(), classes)
                           ? shown(formatted("The file has {}, and the last axis {}.", counted(labels.size(), "label"),
                                             counted(classes, "element")))
                           : m_depiction->caption);
    m_caption->setToolTip(asHtml(m_caption->text()));
    m_caption->setVisible(!m_caption->text().isEmpty());
}

void TensorView::showPlots() {
    const Shared<Depiction> depiction = m_depiction;
    const Histogram& histogram = depiction->histogram;
    const auto edge = [depiction](std::size_t bin) {
        return shown(
            briefNumber(depiction->histogram.lowest + static_cast<double>(bin) * depiction->histogram.binWidth));
    };
    Plot::Content content{
        .series = {{.colour = Theme::current().accent, .values = histogram.counts}},
        .isBars = true,
        .first = shown(briefNumber(depiction->statistics.lowest)),
        .last = shown(briefNumber(depiction->statistics.highest)),
        .textAt = [=](std::size_t bin) {
            return QString("%1 to %2: %3")
                .arg(edge(bin), edge(bin + 1),
                     shown(counted(static_cast<std::uint64_t>(depiction->histogram.counts[bin]), "element")));
        }};
    m_strip->show(content);
    if (depiction->mode == TensorMode::Line) {
        Plot::Series line{.colour = Theme::current().accent};
        for (const Reduced::Cell& cell : depiction->cells.cells) {
            line.values.push_back(cell.highest);
            line.lows.push_back(cell.lowest);
        }
        const std::size_t block = depiction->cells.blockColumns;
        content = {.series = {std::move(line)},
                   .first = shown(indexText(depiction->slice.indexOf(0))),
                   .last = shown(indexText(depiction->slice.indexOf(depiction->part.count() - 1))),
                   .textAt = [=](std::size_t k) { return depiction->textOf(k * block); },
                   .onClick = [=, this](std::size_t k) { jumpTo(k * block); }};
    }
    m_plot->show(std::move(content));
}

void TensorView::showLargest(const QStringList& labels) {
    std::vector<RowTable::Column> columns{{"Index", labels.isEmpty() ? 0 : 100}, {"Value", 100}};
    if (!labels.isEmpty())
        columns.push_back({"Label"});
    m_top->show(columns, m_depiction->largest.size(),
                [depiction = m_depiction, labels,
                 across = TableShape(item().tensor.dims).across](std::size_t row, int column) -> RowTable::Cell {
                    const std::size_t element = depiction->largest[row];
                    const Dims index = depiction->slice.indexOf(element);
                    if (column == 1)
                        return {shown(depiction->part.textAt(element)), depiction->part.numberAt(element)};
                    return {column == 0 ? shown(indexText(index)) : labels.value(index[across])};
                });
}

void TensorView::showStatistics() {
    const Statistics& statistics = m_depiction->statistics;
    const Tensor& part = m_depiction->part;
    const bool isFloat = elementType(part.type).kind == ElementType::Kind::Float;
    QStringList figures;
    const auto add = [&](const char* name, const std::string& text, std::optional<std::size_t> element = {},
                         bool isBad = false) {
        const Theme& theme = Theme::current();
        const QString figure = shown(text).toHtmlEscaped().replace('-', QChar(0x2212));
        figures.append(QString("<span style='color:%1'>%2</span>&nbsp;").arg(theme.dim.name(), name) +
                       (element && item().kind == Datum::Kind::Tensor
                            ? QString("<a href='%1' style='color:%2; text-decoration:none'>%3</a>")
                                  .arg(*element)
                                  .arg((isBad ? theme.error : theme.accent).name(), figure)
                            : figure));
    };
    if (statistics.hasRange()) {
        add("min", isFloat ? briefNumber(statistics.lowest) : statistics.min, statistics.lowestAt);
        add("mean", briefNumber(statistics.mean));
        add("max", isFloat ? briefNumber(statistics.highest) : statistics.max, statistics.highestAt);
        add("std", briefNumber(statistics.deviation));
        add("zeros", std::to_string(statistics.zeros));
    }
    if (isFloat) {
        add("NaN", std::to_string(statistics.nans),
            statistics.nans > 0 ? std::optional(statistics.nanAt) : std::nullopt, true);
        add("Inf", std::to_string(statistics.infinities),
            statistics.infinities > 0 ? std::optional(statistics.infinityAt) : std::nullopt, true);
    }
    m_statistics->setText(figures.join("&nbsp;&nbsp; "));
    m_statistics->setVisible(!figures.isEmpty());
}

void TensorView::jumpTo(std::size_t element) {
    m_chosenMode = TensorMode::Table;
    m_mode->setCurrentIndex(std::to_underlying(TensorMode::Table));
    for (QWidget* widget : std::initializer_list<QWidget*>{m_caption, m_strip})
        widget->hide();
    m_pages->setCurrentWidget(m_grid);
    layout()->activate();
    m_grid->goTo(element);
    m_grid->setFocus();
}

} // namespace graft
