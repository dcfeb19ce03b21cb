#include "ui/tensor/tensor_view.h"

#include "core/base/text.h"
#include "ui/look/display_text.h"
#include "ui/look/plot.h"
#include "ui/look/row_table.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"
#include "ui/tensor/axis_text.h"
#include "ui/tensor/element_grid.h"
#include "ui/tensor/picture_view.h"
#include "ui/tensor/tensor_plots.h"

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
      m_caption(plainLabel({}, "dim")),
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
    m_caption->setObjectName("valueCaption");
    m_top->setTextElideMode(Qt::ElideRight);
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
    connect(m_item, &QSpinBox::valueChanged, this, &TensorView::takePart);
    connect(m_slice, &QLineEdit::textEdited, this, &TensorView::takePart);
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

void TensorView::show(const StoredValue& value, const Part& part, LabelFiles labels,
                      std::function<AxisNames()> findTokens) {
    m_value = value;
    m_labels = std::move(labels);
    m_findTokens = std::move(findTokens);
    nameAxes();
    const QSignalBlocker quiet(m_item);
    m_item->setVisible(value.datum.kind == Datum::Kind::Sequence);
    m_item->setMaximum(static_cast<int>(value.datum.items.size()) - 1);
    m_item->setValue(part.item);
    if (m_slice->text() != part.slice)
        m_slice->setText(part.slice);
    try {
        [[maybe_unused]] const Slice fitting(item().tensor.dims, m_slice->text().toStdString());
    } catch (const Error&) {
        m_slice->clear();
    }
    prepare();
}

void TensorView::setLabels(LabelFiles labels) {
    if (labels == m_labels)
        return;
    if (!labels.chosen.empty())
        m_chosenMode = TensorMode::Top;
    m_labels = std::move(labels);
    nameAxes();
    prepare();
}

void TensorView::nameAxes() {
    m_naming.abandon();
    if (m_axisNames)
        showAxisNames(nullptr);
    if (m_value.datum.kind != Datum::Kind::Tensor || (!m_findTokens && m_labels == LabelFiles()))
        return;
    const auto find = [findTokens = m_findTokens, files = m_labels, dims = m_value.datum.tensor.dims](const Progress&) {
        AxisNames names = findTokens ? findTokens() : AxisNames();
        if (const std::optional<ClassLabels> classes = findLabels(files, dims).labels) {
            std::vector<std::string>& along = names[classes->axis];
            along.assign(dims[classes->axis], {});
            for (const auto& [index, name] : classes->names)
                along.at(index) = name;
        }
        return names;
    };
    // If the tokenizer fails, the run has told so already.
    m_naming.start(
        find,
        [this](AxisNames names) {
            if (!names.empty())
                showAxisNames(share(std::move(names)));
        },
        [](const std::exception&) {});
}

void TensorView::showAxisNames(Shared<AxisNames> names) {
    m_axisNames = std::move(names);
    m_grid->setAxisNames(m_axisNames);
    m_picture->setAxisNames(m_axisNames);
    showLargest(m_classLabels);
}

void TensorView::takePart() {
    if (onPartChosen)
        onPartChosen({m_slice->text(), m_item->value()});
    prepare();
}

void TensorView::prepare() {
    if (!m_value.summary)
        return;
    const bool isTensor = item().kind == Datum::Kind::Tensor;
    const Tensor tensor = isTensor ? item().tensor : listingOf(item());
    m_slice->setEnabled(isTensor && !tensor.dims.empty());
    const QString example = tensor.dims.size() > 1 ? "0, :8" : ":8";
    const QString hint = m_isNarrow ? "Slice" : "Slice, such as " + example;
    m_slice->setPlaceholderText(m_slice->isEnabled() ? hint : "");
    Slice slice;
    try {
        slice = Slice(tensor.dims, isTensor ? m_slice->text().toStdString() : "");
    } catch (const Error& error) {
        restyle(*m_slice, "refused", true);
        m_caption->setText(toDisplayText(error.what()));
        m_caption->show();
        return;
    }
    if (m_slice->property("refused").toBool())
        restyle(*m_slice, "refused", false);
    const Tensor shape{tensor.type, slice.dims()};
    TensorMode mode = m_isNarrow ? glanceMode(shape) : TensorMode::Table;
    if (m_chosenMode && suits(*m_chosenMode, shape))
        mode = *m_chosenMode;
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
    struct Result {
        Shared<Depiction> depiction;
        FoundLabels found;
    };
    m_job.start(
        [=, labels = m_labels](const Progress& progress) {
            return Result{share(Depiction(tensor, slice, mode, known ? &known->statistics : nullptr, progress)),
                          mode == TensorMode::Top ? findLabels(labels, tensor.dims) : FoundLabels()};
        },
        [this](const Result& result) {
            display(result.depiction, result.found.labels, toDisplayText(result.found.note));
        },
        [this](const std::exception& error) { display(share(Depiction()), {}, toDisplayText(error.what())); });
}

void TensorView::display(Shared<Depiction> depiction, const std::optional<ClassLabels>& labels, const QString& note) {
    m_depiction = std::move(depiction);
    const TensorMode mode = m_depiction->mode;
    const Datum::Kind kind = item().kind;
    QStringList headings;
    if (kind == Datum::Kind::Map)
        headings = {"Key", "Value"};
    else if (kind != Datum::Kind::Tensor)
        headings = {"Item"};
    m_grid->show(m_depiction->part, m_depiction->slice, m_depiction->statistics, headings);
    m_picture->show(m_depiction);
    showPlots();
    m_classLabels = labels;
    showLargest(labels);
    showStatistics();
    if (mode == TensorMode::Table)
        m_pages->setCurrentWidget(m_grid);
    else if (mode == TensorMode::Top)
        m_pages->setCurrentWidget(m_top);
    else if (m_depiction->pictures.empty())
        m_pages->setCurrentWidget(m_plot);
    else
        m_pages->setCurrentWidget(m_picture);
    m_strip->setVisible(m_isNarrow && !m_depiction->pictures.empty() && !m_depiction->histogram.counts.empty());
    m_caption->setText(note.isEmpty() ? m_depiction->caption : note);
    m_caption->setVisible(!m_caption->text().isEmpty());
}

void TensorView::showPlots() {
    const Plot::Content histogram = histogramPlot(m_depiction);
    m_strip->show(histogram);
    if (m_depiction->mode == TensorMode::Line)
        m_plot->show(linePlot(m_depiction, std::bind_front(&TensorView::jumpTo, this)));
    else
        m_plot->show(histogram);
}

void TensorView::showLargest(const std::optional<ClassLabels>& labels) {
    enum Column : std::uint8_t { Index, Value, Label };
    constexpr int narrowestColumn = 60;
    std::vector<RowTable::Column> columns{{"Index", narrowestColumn}, {"Value", narrowestColumn}};
    if (labels || m_axisNames)
        columns.push_back({"Label"});
    const auto cellAt = [depiction = m_depiction, labels, names = m_axisNames](std::size_t row,
                                                                               int column) -> RowTable::Cell {
        const std::size_t element = depiction->largest[row];
        const Dims index = depiction->slice.indexOf(element);
        if (column == Index)
            return {toDisplayText(indexText(index)), static_cast<double>(element)};
        // Values sort by their rank, which is exact for integers that a double would round.
        if (column == Value)
            return {toDisplayText(depiction->part.textAt(element)), -static_cast<double>(row)};
        if (names)
            return {namesAt(names, index)};
        if (!labels || !labels->names.contains(index[labels->axis]))
            return {};
        return {toDisplayText(labels->names.at(index[labels->axis]))};
    };
    m_top->show(columns, m_depiction->largest.size(), cellAt);
}

void TensorView::showStatistics() {
    const Statistics& statistics = m_depiction->statistics;
    const Tensor& part = m_depiction->part;
    const bool isFloat = elementType(part.type).kind == ElementType::Kind::Float;
    QStringList figures;
    const auto add = [&](const char* name, const std::string& text, std::optional<std::size_t> element = {},
                         bool isBad = false) {
        const Theme& theme = Theme::current();
        QString figure = toDisplayText(text).toHtmlEscaped().replace('-', QChar(0x2212));
        if (element && item().kind == Datum::Kind::Tensor) {
            const QColor& colour = isBad ? theme.error : theme.accent;
            figure = QString("<a href='%1' style='color:%2; text-decoration:none'>%3</a>")
                         .arg(*element)
                         .arg(colour.name(), figure);
        }
        figures.append(QString("<span style='color:%1'>%2</span>&nbsp;").arg(theme.dim.name(), name) + figure);
    };
    if (statistics.hasRange()) {
        add("min", statistics.min, statistics.lowestAt);
        add("mean", statistics.meanText);
        add("max", statistics.max, statistics.highestAt);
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
