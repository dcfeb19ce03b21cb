#pragma once

#include <QWidget>

class QVBoxLayout;

namespace graft {

/// What the window shows while no model is open.
class StartPage : public QWidget {
    Q_OBJECT

public:
    StartPage();

Q_SIGNALS:
    void openRequested();
    void sampleRequested();
    void fileChosen(const QString& path);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QVBoxLayout* m_column;
    QWidget* m_recent = nullptr;
};

} // namespace graft
