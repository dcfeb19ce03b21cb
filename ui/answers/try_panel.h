#pragma once

#include "ui/workspace/panel.h"

#include <QTimer>

class QComboBox;
class QLabel;
class QPlainTextEdit;
class QPushButton;
class QScrollArea;

namespace graft {

class AnswerView;

/// A sentence, a photo or a sound, and what the model makes of it.
class TryPanel : public Panel {
public:
    TryPanel();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QPlainTextEdit* textField(const char* name, const QString& hint);
    void showSample();
    void showAnswer();
    void takeTexts();
    void chooseFile(bool isSecond);
    void chooseKind(int index);
    void saveToFile();

    QScrollArea* m_scroll = nullptr;
    QLabel* m_heading;
    std::array<QPlainTextEdit*, 2> m_texts{};
    QPushButton* m_addText;
    QWidget* m_fileRow;
    QLabel* m_fileName;
    QPushButton* m_addFile;
    QLabel* m_summary;
    QLabel* m_failure;
    QWidget* m_answerRow;
    QComboBox* m_kind;
    QPushButton* m_again;
    QPushButton* m_save;
    AnswerView* m_answer;
    /// The model runs when the typing pauses.
    QTimer m_typing;
};

} // namespace graft
