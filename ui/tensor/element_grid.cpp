#include "ui/tensor/element_grid.h"

#include "core/base/text.h"
#include "core/tensor/tensor_math.h"
#include "ui/look/display_text.h"
#include "ui/look/eliding.h"
#include "ui/look/theme.h"
#include "ui/tensor/axis_text.h"

#include <QClipboard>
#include <QScrollBar>
#include <QToolTip>

namespace graft {
namespace {

/// On each side of a cell's text.
constexpr int padding = 6;

/// The width of the text with each digit as wide as the widest, so that it holds for any number of that form.
int widthOfForm(const QFontMetrics& metrics, QString text) {
    const auto advance = [&metrics](QChar digit) { return metrics.horizontalAdvance(digit); };
    const QChar widest = std::ranges::max(QString("0123456789"), {}, advance);
    for (QChar& character : text)
        if (character.isDigit())
            character = widest;
    return metrics.horizontalAdvance(text);
}

/// Texts of which one is at least as long as that of any element with those statistics.
QStringList longestForms(int type, const Statistics& statistics) {
    const ElementType& element = elementType(type);
    if (element.kind == ElementType::Kind::Complex) {
        const QString part = element.bits == 64 ? "-8.88888888e+88" : "-8.8888888888888888e+888";
        return {part + part + "i"};
    }
    if (element.kind != ElementType::Kind::Float)
        return {"-8888", toDisplayText(statistics.min), toDisplayText(statistics.max)};
    const bool isDouble = type == dtype::float64;
    const double largestInFull = std::min(statistics.magnitude(), isDouble ? 0x1p53 : 1e9);
    return {"-0.00088888", isDouble ? "-8.8888e+888" : "-8.8888e+88",
            toDisplayText(formatted("-{:.1f}", largestInFull))};
}

} // namespace

ElementGrid::ElementGrid() : m_editor(new QLineEdit(viewport())) {
    setObjectName("valueTable");
    setAccessibleName("Elements");
    setFrameShape(NoFrame);
    m_editor->setAccessibleName("New element");
    m_editor->setStyleSheet("padding: 0; border-radius: 0");
    m_editor->hide();
    connect(m_editor, &QLineEdit::editingFinished, this, [this] {
        if (m_editor->isHidden())
            return;
        const bool hadFocus = m_editor->hasFocus();
        m_editor->hide();
        if (hadFocus)
            setFocus();
        if (const std::string text = m_editor->text().toStdString(); onEdit && text != m_tensor.textAt(m_current))
            onEdit(m_slice.indexOf(m_current), text);
    });
}

void ElementGrid::show(Tensor part, Slice slice, const Statistics& statistics, QStringList headings) {
    m_editor->hide();
    const bool isAlike = part.dims == m_tensor.dims;
    m_tensor = std::move(part);
    m_slice = std::move(slice);
    m_statistics = statistics;
    m_headings = std::move(headings);
    m_count = m_tensor.type == dtype::undefined ? 0 : m_tensor.count();
    arrange();
    if (!isAlike || m_current >= m_count)
        goTo(0);
}

int ElementGrid::widestElement() const {
    const QFontMetrics metrics = fontMetrics();
    int width = metrics.horizontalAdvance("-8888");
    if (m_tensor.type != dtype::string) {
        for (const QString& form : longestForms(m_tensor.type, m_statistics))
            width = std::max(width, widthOfForm(metrics, form));
        return width;
    }
    // Texts may be of any length, so a sample sets the width and longer ones are cut.
    constexpr std::size_t sampled = 300;
    constexpr int widestText = 400;
    for (std::size_t i = 0; i < m_count; i += m_count / sampled + 1)
        width = std::max(width, metrics.horizontalAdvance(toDisplayText(m_tensor.strings[i])));
    return std::min(width, widestText);
}

/// Beyond so many, a longer name is cut.
constexpr std::size_t maxMeasuredNames = 512;

int ElementGrid::widestRowHeading() const {
    if (!m_headings.isEmpty())
        return widthOfForm(fontMetrics(), QString::number(rows()));
    // A slice may run backwards along any axis.
    Dims largest = m_slice.indexOf(0);
    std::ranges::transform(largest, m_slice.indexOf(m_count - 1), largest.begin(), std::ranges::max);
    if (const std::size_t across = TableShape(m_tensor.dims).across; !m_wraps && across < largest.size())
        largest[across] = 0;
    int width = widthOfForm(fontMetrics(), toDisplayText(indexText(largest)));
    if (m_axisNames && !m_axisNames->empty())
        for (std::size_t row = 0; row < std::min(rows(), maxMeasuredNames); ++row)
            width = std::max(width, fontMetrics().horizontalAdvance(rowHeading(row)));
    return width;
}

void ElementGrid::setAxisNames(Shared<AxisNames> names) {
    m_axisNames = std::move(names);
    arrange();
    viewport()->update();
}

void ElementGrid::arrange() {
    constexpr int headingMargins = 18;
    constexpr int cellMargins = 2 * padding + 2;
    constexpr int narrowestList = 100;
    const TableShape table(m_tensor.dims);
    const bool hasNamedColumns = m_axisNames && m_axisNames->contains(table.across);
    m_wraps = table.rows == 1 && m_headings.isEmpty() && !hasNamedColumns;
    m_columns = std::max<std::size_t>(m_headings.isEmpty() ? table.columns : m_headings.size(), 1);
    m_headingWidth = 0;
    int width = widestElement();
    if (m_count > 0) {
        m_headingWidth = widestRowHeading() + headingMargins;
        for (const std::size_t column : {std::size_t{0}, m_columns - 1})
            width = std::max(width, widthOfForm(fontMetrics(), columnHeading(column)));
        for (std::size_t column = 0; hasNamedColumns && column < std::min(m_columns, maxMeasuredNames); ++column)
            width = std::max(width, fontMetrics().horizontalAdvance(columnHeading(column)));
    }
    m_cell = {width + cellMargins, fontMetrics().height() + 5};
    if (m_headings.size() == 1)
        m_cell.setWidth(std::max(viewport()->width() - m_headingWidth, narrowestList));
    if (m_wraps)
        m_columns = std::clamp<std::size_t>(m_count, 1, std::min(visibleColumns(), 10));
    const auto setRange = [](QScrollBar* bar, std::size_t all, int visible) {
        bar->setRange(0, static_cast<int>(std::min<std::size_t>(all, INT32_MAX)) - visible);
        bar->setPageStep(visible);
    };
    setRange(verticalScrollBar(), std::max<std::size_t>(rows(), visibleRows()), visibleRows());
    setRange(horizontalScrollBar(), std::max<std::size_t>(m_columns, visibleColumns()), visibleColumns());
    viewport()->update();
}

int ElementGrid::visibleRows() const {
    return std::max(1, viewport()->height() / m_cell.height() - 1);
}

int ElementGrid::visibleColumns() const {
    return std::max(1, (viewport()->width() - m_headingWidth) / m_cell.width());
}

/// For an element in or near the view.
QRect ElementGrid::rectOf(std::size_t element) const {
    const auto column = static_cast<int>(element % m_columns - horizontalScrollBar()->value());
    const auto row = static_cast<int>(element / m_columns - verticalScrollBar()->value());
    return {{m_headingWidth + column * m_cell.width(), (row + 1) * m_cell.height()}, m_cell};
}

std::size_t ElementGrid::elementAt(QPoint point) const {
    const auto along = [](double pixels, int size, const QScrollBar* bar, std::size_t all) {
        return static_cast<std::size_t>(
            std::clamp(bar->value() + std::floor(pixels / size), 0.0, static_cast<double>(all - 1)));
    };
    return std::min(m_count - 1,
                    along(point.y() - m_cell.height(), m_cell.height(), verticalScrollBar(), rows()) * m_columns +
                        along(point.x() - m_headingWidth, m_cell.width(), horizontalScrollBar(), m_columns));
}

bool ElementGrid::isSelected(std::size_t element) const {
    const auto within = [](std::size_t at, std::size_t a, std::size_t b) {
        return std::min(a, b) <= at && at <= std::max(a, b);
    };
    return m_wraps ? within(element, m_anchor, m_current)
                   : within(element / m_columns, m_anchor / m_columns, m_current / m_columns) &&
                         within(element % m_columns, m_anchor % m_columns, m_current % m_columns);
}

QString ElementGrid::rowHeading(std::size_t row) const {
    if (!m_headings.isEmpty())
        return QString::number(row);
    QStringList indexes;
    for (const auto& [axis, index] : std::views::enumerate(m_slice.indexOf(row * m_columns)))
        indexes.append(!m_wraps && std::cmp_equal(axis, TableShape(m_tensor.dims).across)
                           ? ":"
                           : indexName(m_axisNames, axis, index));
    return "[" + indexes.join(", ") + "]";
}

QString ElementGrid::columnHeading(std::size_t column) const {
    const std::size_t across = TableShape(m_tensor.dims).across;
    if (!m_headings.isEmpty() || across == m_tensor.dims.size())
        return m_headings.value(static_cast<qsizetype>(column));
    const std::int64_t index = m_slice.indexOf(column)[across];
    return m_wraps && rows() > 1
               ? QString::asprintf("%+lld", static_cast<long long>(index - m_slice.indexOf(0)[across]))
               : indexName(m_axisNames, across, index);
}

QString ElementGrid::fitted(const QString& text, const QRect& cell) const {
    const int room = std::min(cell.width(), viewport()->width() - cell.left()) - 2 * padding;
    const QString cut = elided(QFontMetricsF(font()), text, Qt::ElideRight, room + 1);
    // A number is whole or not there at all.
    return cut == text || m_tensor.type == dtype::string ? cut : QString("…");
}

QString ElementGrid::drawnText(std::size_t element) const {
    return fitted(toDisplayText(briefElement(m_tensor, element)), rectOf(element));
}

void ElementGrid::paintEvent(QPaintEvent*) {
    const Theme& theme = Theme::current();
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme.panel);
    painter.setPen(theme.dim);
    if (m_count == 0) {
        painter.drawText(viewport()->rect(), Qt::AlignCenter, "It has no elements.");
        return;
    }
    const bool isFloat = elementType(m_tensor.type).kind == ElementType::Kind::Float;
    const int alignment = Qt::AlignVCenter | (m_tensor.type == dtype::string ? Qt::AlignLeft : Qt::AlignRight);
    // The last column may be partly out of view, and its text goes into the part that is not.
    const auto write = [&](const QRect& cell, const QString& text, const QColor& colour, int flags) {
        QRect inView = cell;
        inView.setRight(std::min(cell.right(), viewport()->rect().right()));
        painter.setPen(colour);
        painter.drawText(inView.adjusted(padding, 0, -padding, 0), flags | Qt::TextDontClip, text);
    };
    const std::size_t top = verticalScrollBar()->value();
    const std::size_t left = horizontalScrollBar()->value();
    for (std::size_t row = top; row < std::min(rows(), top + visibleRows() + 1); ++row) {
        write({0, rectOf(row * m_columns).top(), m_headingWidth, m_cell.height()}, rowHeading(row), theme.dim,
              Qt::AlignRight | Qt::AlignVCenter);
        for (std::size_t column = left; column < std::min(m_columns, left + visibleColumns() + 1); ++column) {
            const std::size_t at = row * m_columns + column;
            const QRect cell = rectOf(at);
            if (row == top)
                write(cell.translated(0, -m_cell.height()), fitted(columnHeading(column), cell), theme.dim, alignment);
            if (at >= m_count)
                continue;
            painter.fillRect(cell, theme.border);
            painter.fillRect(cell.adjusted(0, 0, -1, -1), isSelected(at) ? theme.selection : theme.panel);
            write(cell, drawnText(at), isFloat && !std::isfinite(m_tensor.numberAt(at)) ? theme.error : theme.text,
                  alignment);
            painter.setPen(theme.accent);
            if (at == m_current && hasFocus())
                painter.drawRect(cell.adjusted(0, 0, -2, -2));
        }
    }
}

void ElementGrid::goTo(std::size_t element, bool extends) {
    m_current = std::min(element, std::max<std::size_t>(m_count, 1) - 1);
    m_anchor = extends ? m_anchor : m_current;
    const auto follow = [](QScrollBar* bar, std::size_t place, int visible) {
        const auto at = static_cast<int>(std::min<std::size_t>(place, INT32_MAX));
        bar->setValue(std::clamp(bar->value(), at - visible + 1, at));
    };
    follow(verticalScrollBar(), m_current / m_columns, visibleRows());
    follow(horizontalScrollBar(), m_current % m_columns, visibleColumns());
    setAccessibleDescription(m_count == 0 ? QString() : toDisplayText(m_tensor.textAt(m_current)));
    viewport()->update();
}

void ElementGrid::copy(bool all) {
    constexpr std::size_t maxCopied = 1'000'000;
    if (m_count == 0)
        return;
    const std::size_t width = m_wraps ? m_count : m_columns;
    const std::size_t from = all ? 0 : m_anchor;
    const std::size_t to = all ? m_count - 1 : m_current;
    const auto [top, bottom] = std::minmax({from / width, to / width});
    const auto [left, right] = std::minmax({from % width, to % width});
    const Dims dims{static_cast<std::int64_t>(bottom - top + 1), static_cast<std::int64_t>(right - left + 1)};
    if (std::cmp_greater(dims[0] * dims[1], maxCopied))
        return onRefusal(toDisplayText(
            formatted("The clipboard takes up to {}. Export takes any number.", counted(maxCopied, "element"))));
    std::string text;
    writeCsv(stridedTensor(m_tensor, static_cast<std::int64_t>(top * width + left), dims,
                           {static_cast<std::int64_t>(width), 1}),
             dims[1] == 1 ? '\n' : '\t', [&text](std::string_view piece) { text += piece; });
    text.pop_back();
    QApplication::clipboard()->setText(QString::fromStdString(text));
}

void ElementGrid::beginEditing(const QString& typed) {
    if (!onEdit || m_count == 0)
        return;
    goTo(m_current);
    // The editor has every digit of a float, which is more than the cell shows.
    constexpr int roomToType = 30;
    const int exactWidth = fontMetrics().horizontalAdvance(toDisplayText(m_tensor.textAt(m_current)));
    QRect place = rectOf(m_current);
    place.setWidth(std::min(std::max(place.width(), exactWidth) + roomToType, viewport()->width()));
    place.moveRight(std::min(place.right(), viewport()->rect().right()));
    m_editor->setGeometry(place);
    m_editor->setText(typed.isEmpty() ? QString::fromStdString(m_tensor.textAt(m_current)) : typed);
    if (typed.isEmpty())
        m_editor->selectAll();
    m_editor->show();
    m_editor->setFocus();
}

bool ElementGrid::event(QEvent* event) {
    if (event->type() == QEvent::FontChange)
        arrange();
    if (event->type() == QEvent::FocusIn || event->type() == QEvent::FocusOut)
        viewport()->update();
    return QAbstractScrollArea::event(event);
}

bool ElementGrid::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip || m_count == 0)
        return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const std::size_t at = elementAt(help->pos());
    QToolTip::showText(help->globalPos(),
                       asHtml(toDisplayText((m_headings.isEmpty() ? indexText(m_slice.indexOf(at)) + "  " : "") +
                                            m_tensor.textAt(at))),
                       this, rectOf(at));
    return true;
}

void ElementGrid::resizeEvent(QResizeEvent*) {
    arrange();
}

void ElementGrid::scrollContentsBy(int, int) {
    m_editor->hide();
    viewport()->update();
}

void ElementGrid::mousePressEvent(QMouseEvent* event) {
    setFocus();
    if (m_count > 0 && event->button() == Qt::LeftButton)
        goTo(elementAt(event->pos()), event->modifiers().testFlag(Qt::ShiftModifier));
}

void ElementGrid::mouseMoveEvent(QMouseEvent* event) {
    if (m_count > 0 && event->buttons().testFlag(Qt::LeftButton))
        goTo(elementAt(event->pos()), true);
}

void ElementGrid::mouseDoubleClickEvent(QMouseEvent*) {
    beginEditing({});
}

void ElementGrid::keyPressEvent(QKeyEvent* event) {
    // What the editor leaves unused comes here.
    if (!m_editor->isHidden() || event->key() == Qt::Key_Escape) {
        if (event->key() == Qt::Key_Escape) {
            m_editor->hide();
            setFocus();
        }
        return;
    }
    const bool extends = event->modifiers().testFlag(Qt::ShiftModifier);
    const bool isFar = event->modifiers().testFlag(Qt::ControlModifier);
    const std::size_t column = m_current % m_columns;
    const std::size_t page = visibleRows() * m_columns;
    const std::map<int, std::size_t> targets{
        {Qt::Key_Left, m_current - (m_current > 0 ? 1 : 0)},
        {Qt::Key_Right, m_current + 1},
        {Qt::Key_Up, m_current < m_columns ? m_current : m_current - m_columns},
        {Qt::Key_Down, m_current + m_columns < m_count ? m_current + m_columns : m_current},
        {Qt::Key_PageUp, m_current < page ? column : m_current - page},
        {Qt::Key_PageDown, m_current + page},
        {Qt::Key_Home, isFar ? 0 : m_current - column},
        {Qt::Key_End, isFar ? m_count : m_current - column + m_columns - 1}};
    if (const auto target = targets.find(event->key()); target != targets.end()) {
        goTo(target->second, extends);
    } else if (event->matches(QKeySequence::Copy)) {
        copy();
    } else if (event->matches(QKeySequence::SelectAll)) {
        m_anchor = std::max<std::size_t>(m_count, 1) - 1;
        goTo(0, true);
    } else if (event->key() == Qt::Key_F2) {
        beginEditing({});
    } else if (!isFar && !event->text().isEmpty() && event->text().front().isPrint()) {
        beginEditing(event->text());
    } else {
        event->ignore();
    }
}

} // namespace graft
