#pragma once

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>

namespace graft {

// Small widgets that several panels share. `role` picks a rule of the style sheet.

/// Plain text that wraps.
QLabel* plainLabel(const QString& text, const char* role = nullptr);
QPushButton* linkButton(const QString& text, const std::function<void()>& onClick);
/// Sets a property that the style sheet looks at.
void restyle(QWidget& widget, const char* property, const QVariant& value);

/// Shows plain text and returns the index of the chosen button; the last one is also the way out.
int ask(QWidget* parent, QMessageBox::Icon icon, const QString& headline, const QString& detail,
        const QStringList& buttons);

/// One line of plain text that gives way to its neighbours by eliding.
class ElidedLabel : public QLabel {
public:
    explicit ElidedLabel(const QString& text = {}, Qt::TextElideMode mode = Qt::ElideMiddle);
    QSize minimumSizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Qt::TextElideMode m_mode;
};

/// Hands over its text on Enter or on losing the focus, if the user changed it. Escape takes the change back.
class Field : public QLineEdit {
public:
    /// `commit` returns whether the text was accepted.
    Field(const QString& name, const QString& text, std::function<bool(const std::string&)> commit);

protected:
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QString m_accepted;
};

/// A combo box that the wheel passes over, so that scrolling a panel edits nothing.
class Choice : public QComboBox {
public:
    Choice();

protected:
    void wheelEvent(QWheelEvent* event) override;
};

} // namespace graft
