#include "ui/look/name_picker.h"

#include "core/base/words.h"
#include "core/formula/formula.h"
#include "ui/look/two_sided_delegate.h"

#include <QAbstractItemView>
#include <QAction>
#include <QCompleter>
#include <QKeyEvent>
#include <QLineEdit>
#include <QRegularExpression>
#include <QStandardItemModel>

namespace graft {

NamePicker::NamePicker(QLineEdit& field, Scope scope, Source source)
    : QObject(&field),
      m_field(field),
      m_scope(scope),
      m_source(std::move(source)),
      m_rows(new QStandardItemModel(this)),
      m_completer(new QCompleter(m_rows, this)) {
    constexpr int rowsInView = 10;
    m_completer->setWidget(&field);
    m_completer->setCompletionMode(QCompleter::UnfilteredPopupCompletion);
    m_completer->setMaxVisibleItems(rowsInView);
    QAbstractItemView* list = m_completer->popup();
    list->setObjectName("names");
    list->setProperty("role", "popup");
    list->setTextElideMode(Qt::ElideMiddle);
    list->setItemDelegate(new TwoSidedDelegate(list));
    connect(&field, &QLineEdit::textEdited, this, &NamePicker::offerForTyped);
    connect(m_completer, qOverload<const QString&>(&QCompleter::highlighted), this, &NamePicker::take);
}

void NamePicker::addArrow() {
    QAction* arrow = m_field.addAction(QIcon(":/icons/down.svg"), QLineEdit::TrailingPosition);
    arrow->setToolTip("Choose from a list (Down)");
    connect(arrow, &QAction::triggered, this, &NamePicker::offerAll);
    m_field.installEventFilter(this);
}

bool NamePicker::eventFilter(QObject*, QEvent* event) {
    const bool isDown = event->type() == QEvent::KeyPress && static_cast<QKeyEvent*>(event)->key() == Qt::Key_Down;
    if (!isDown || m_completer->popup()->isVisible())
        return false;
    offerAll();
    return true;
}

qsizetype NamePicker::startOfName() const {
    const QString typed = m_field.text().left(m_field.cursorPosition());
    if (m_scope == Scope::WholeText)
        return 0;
    if (m_scope == Scope::LastWord)
        return typed.lastIndexOf(' ') + 1;
    if (typed.count('"') % 2 == 1)
        return typed.lastIndexOf('"');
    static const QRegularExpression lastName(R"(([A-Za-z_][\w.]*)?$)");
    return lastName.match(typed).capturedStart();
}

void NamePicker::offerAll() {
    m_field.setFocus();
    m_before.clear();
    m_after.clear();
    if (m_scope == Scope::InExpression) {
        m_before = m_field.text().left(m_field.hasSelectedText() ? m_field.selectionStart() : startOfName());
        m_after = m_field.text().mid(m_field.hasSelectedText() ? m_field.selectionEnd() : m_field.cursorPosition());
    } else if (m_scope == Scope::LastWord && !m_field.text().trimmed().isEmpty()) {
        m_before = m_field.text().trimmed() + " ";
    }
    offer(m_source.names());
}

void NamePicker::offerForTyped() {
    const qsizetype start = startOfName();
    const qsizetype end = m_scope == Scope::WholeText ? m_field.text().size() : m_field.cursorPosition();
    m_before = m_field.text().left(start);
    m_after = m_field.text().mid(end);
    QString typed = m_field.text().mid(start, end - start);
    if (m_scope == Scope::InExpression)
        typed.remove('"');
    // One letter of an expression is as likely to start a function.
    const qsizetype shortest = m_scope == Scope::InExpression ? 2 : 1;
    QStringList found = typed.size() < shortest ? QStringList() : m_source.names().filter(typed, Qt::CaseInsensitive);
    if (found.contains(typed))
        found.clear();
    std::ranges::stable_partition(
        found, [&typed](const QString& name) { return name.startsWith(typed, Qt::CaseInsensitive); });
    offer(found);
}

void NamePicker::offer(const QStringList& names) {
    constexpr qsizetype maxOffered = 200;
    m_completer->popup()->hide();
    m_rows->clear();
    for (const QString& name : names.mid(0, maxOffered)) {
        auto* row = new QStandardItem(name);
        if (m_source.detailOf)
            row->setData(m_source.detailOf(name), TwoSidedDelegate::Detail);
        m_rows->appendRow(row);
    }
    if (names.size() > maxOffered) {
        auto* note = new QStandardItem(QString("%1 more. Type to narrow them down.").arg(names.size() - maxOffered));
        note->setFlags(Qt::NoItemFlags);
        m_rows->appendRow(note);
    }
    if (names.isEmpty())
        return;
    const QSignalBlocker quiet(m_completer);
    m_completer->complete();
    // So that Enter takes what was typed, unless an arrow key chose a name.
    m_completer->popup()->setCurrentIndex({});
}

void NamePicker::take(const QString& name) {
    if (name.isEmpty() || !m_completer->popup()->isVisible())
        return;
    QString written = name;
    if (m_scope == Scope::LastWord)
        written = QString::fromStdString(joinWords({name.toStdString()}));
    else if (m_scope == Scope::InExpression && !isSizeName(name.toStdString()))
        written = '"' + name + '"';
    m_field.setText(m_before + written + m_after);
    m_field.setCursorPosition(static_cast<int>(m_before.size() + written.size()));
}

} // namespace graft
