#pragma once

#include <QObject>
#include <QStringList>

#include <functional>

class QCompleter;
class QLineEdit;
class QStandardItemModel;

namespace graft {

/// Offers, in a list under a field, the names that hold what is being typed. It belongs to the field.
class NamePicker : public QObject {
public:
    /// Which part of the field's text is one name.
    enum class Scope : std::uint8_t {
        WholeText,
        /// The last word of a command line. A name is quoted as it needs.
        LastWord,
        /// The name before the cursor in an expression. It is quoted too.
        InExpression,
    };

    struct Source {
        std::function<QStringList()> names;
        /// What stands on the right of a name, such as its shape. It may be null.
        std::function<QString(const QString& name)> detailOf;
    };

    NamePicker(QLineEdit& field, Scope scope, Source source);

    /// Gives the field an arrow that lists all names. So does the Down key then.
    void addArrow();
    void offerAll();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    /// Where the name that is being typed starts.
    qsizetype startOfName() const;
    void offerForTyped();
    void offer(const QStringList& names);
    void take(const QString& name);

    QLineEdit& m_field;
    Scope m_scope;
    Source m_source;
    QStandardItemModel* m_rows;
    QCompleter* m_completer;
    /// The text on both sides of the name that the list is for.
    QString m_before;
    QString m_after;
};

} // namespace graft
