#include "ui/commands/word_completer.h"

#include "core/base/words.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QLineEdit>
#include <QStringListModel>

namespace graft {

void completeWords(QLineEdit& field, bool hasWords, std::function<QStringList(bool)> names) {
    auto* list = new QStringListModel(&field);
    auto* completer = new QCompleter(list, &field);
    completer->setWidget(&field);
    completer->setCompletionMode(QCompleter::UnfilteredPopupCompletion);
    completer->popup()->setProperty("role", "popup");
    completer->popup()->setTextElideMode(Qt::ElideMiddle);
    const auto start = [&field, hasWords] { return hasWords ? field.text().lastIndexOf(' ') + 1 : 0; };
    QObject::connect(&field, &QLineEdit::textEdited, completer, [=, &field, names = std::move(names)] {
        constexpr qsizetype maxOffered = 200;
        const QString typed = field.text().mid(start());
        const QStringList found =
            typed.isEmpty() ? QStringList() : names(start() == 0).filter(typed, Qt::CaseInsensitive);
        list->setStringList(found.contains(typed) ? QStringList() : found.mid(0, maxOffered));
        if (list->rowCount() == 0) {
            completer->popup()->hide();
            return;
        }
        completer->complete();
        // So that Enter takes what was typed, unless an arrow key chose a name.
        completer->popup()->setCurrentIndex({});
    });
    QObject::connect(completer, qOverload<const QString&>(&QCompleter::highlighted), &field,
                     [=, &field](const QString& name) {
                         if (!name.isEmpty() && completer->popup()->isVisible())
                             field.setText(field.text().left(start()) +
                                           (hasWords ? QString::fromStdString(joinWords({name.toStdString()})) : name));
                     });
}

} // namespace graft
