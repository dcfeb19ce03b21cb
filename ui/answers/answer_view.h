#pragma once

#include "core/document/tryout_engine.h"

#include <QWidget>

class QLabel;

namespace graft {

class AnswerPicture;
class ScoreBars;

/// An answer of any kind, as bars, text, or a picture.
class AnswerView : public QWidget {
public:
    AnswerView();

    /// Null shows nothing.
    void show(const Shared<TryoutReport>& report);

private:
    Shared<TryoutReport> m_report;
    AnswerPicture* m_picture;
    ScoreBars* m_bars;
    QLabel* m_text;
};

/// "Next token".
QString answerTitle(AnswerKind kind);

} // namespace graft
