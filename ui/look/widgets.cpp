#include "ui/look/widgets.h"

#include "ui/look/display_text.h"
#include "ui/look/eliding.h"

#include <QKeyEvent>
#include <QPainter>
#include <QStyle>

namespace graft {

QLabel* plainLabel(const QString& text, const char* role) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setWordWrap(true);
    label->setProperty("role", role);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    // A long word must not widen the panel.
    label->setMinimumWidth(1);
    return label;
}

QPushButton* linkButton(const QString& text, const std::function<void()>& onClick) {
    auto* button = new QPushButton(asLabel(text));
    button->setProperty("role", "link");
    button->setCursor(Qt::PointingHandCursor);
    QObject::connect(button, &QPushButton::clicked, button, onClick);
    return button;
}

void restyle(QWidget& widget, const char* property, const QVariant& value) {
    widget.setProperty(property, value);
    widget.style()->unpolish(&widget);
    widget.style()->polish(&widget);
}

int ask(QWidget* parent, QMessageBox::Icon icon, const QString& headline, const QString& detail,
        const QStringList& buttons) {
    QMessageBox box(icon, "Graft", {}, QMessageBox::NoButton, parent);
    box.setTextFormat(Qt::PlainText);
    box.setText(headline);
    box.setInformativeText(detail);
    QList<QAbstractButton*> added;
    for (const QString& text : buttons)
        added.append(box.addButton(text, QMessageBox::ActionRole));
    box.setDefaultButton(qobject_cast<QPushButton*>(added.front()));
    box.setEscapeButton(added.back());
    box.exec();
    return static_cast<int>(box.clickedButton() ? added.indexOf(box.clickedButton()) : added.size() - 1);
}

ElidedLabel::ElidedLabel(const QString& text, Qt::TextElideMode mode) : m_mode(mode) {
    setTextFormat(Qt::PlainText);
    setText(text);
    if (!text.isEmpty())
        setToolTip(asHtml(text));
}

QSize ElidedLabel::minimumSizeHint() const {
    return {std::min(sizeHint().width(), 40), sizeHint().height()};
}

void ElidedLabel::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    const QRect area = contentsRect();
    painter.drawText(area, static_cast<int>(alignment()),
                     elided(QFontMetricsF(font()), text(), m_mode, area.width() + 1));
}

Field::Field(const QString& name, const QString& text, std::function<bool(const std::string&)> commit)
    : m_accepted(text) {
    setObjectName(name);
    setAccessibleName(name);
    setMaxLength(INT32_MAX);
    setText(text);
    setCursorPosition(0);
    connect(this, &QLineEdit::editingFinished, this, [this, commit = std::move(commit)] {
        if (this->text() == m_accepted)
            return;
        const QString before = std::exchange(m_accepted, this->text());
        const bool accepted = commit(m_accepted.toStdString());
        m_accepted = accepted ? m_accepted : before;
        restyle(*this, "refused", !accepted);
    });
}

bool Field::event(QEvent* event) {
    // With no typing to take back, undo and redo are the model's.
    if (event->type() == QEvent::ShortcutOverride && text() == m_accepted) {
        const auto* key = static_cast<QKeyEvent*>(event);
        if (key->modifiers().testFlag(Qt::ControlModifier) && (key->key() == Qt::Key_Z || key->key() == Qt::Key_Y))
            return false;
    }
    return QLineEdit::event(event);
}

void Field::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Escape || text() == m_accepted) {
        QLineEdit::keyPressEvent(event);
        return;
    }
    setText(m_accepted);
    restyle(*this, "refused", false);
}

Choice::Choice() {
    setFocusPolicy(Qt::StrongFocus);
    setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    setMaxVisibleItems(20);
}

void Choice::wheelEvent(QWheelEvent* event) {
    event->ignore();
}

} // namespace graft
