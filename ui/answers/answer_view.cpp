#include "ui/answers/answer_view.h"

#include "core/base/text.h"
#include "ui/answers/answer_pictures.h"
#include "ui/answers/score_bars.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QDialog>
#include <QPainter>
#include <QVBoxLayout>

namespace graft {

/// The photo with its boxes, or the picture of a sound.
class AnswerPicture : public QWidget {
public:
    /// A click on a small one opens a large one.
    explicit AnswerPicture(bool isSmall) : m_isSmall(isSmall) {
        setObjectName("answerPicture");
        setAccessibleName("Picture of the answer");
        if (!isSmall)
            return;
        setCursor(Qt::PointingHandCursor);
        setToolTip("Click to see it larger");
    }

    void show(const Shared<TryoutReport>& report) {
        constexpr QSize soundSize(900, 450);
        m_report = report;
        m_image = {};
        if (report && report->answer.kind == AnswerKind::Sound)
            m_image = soundPicture(report->answer.sound, soundSize);
        else if (report && !report->photo.dims.empty())
            m_image = imageOfPixels(report->photo);
        m_scaled = {};
        setVisible(!m_image.isNull());
        fitHeight();
        update();
    }

protected:
    void resizeEvent(QResizeEvent*) override { fitHeight(); }

    void paintEvent(QPaintEvent*) override {
        if (m_image.isNull())
            return;
        QRect area({}, m_image.size().scaled(size(), Qt::KeepAspectRatio));
        area.moveCenter(rect().center());
        if (const QSize pixels = area.size() * devicePixelRatioF(); m_scaled.size() != pixels)
            m_scaled = m_image.scaled(pixels, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
        QPainter painter(this);
        paintPhotoAnswer(painter, area, m_scaled, m_report->answer);
    }

    void mouseReleaseEvent(QMouseEvent*) override {
        if (!m_isSmall)
            return;
        auto* dialog = new QDialog(window());
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        dialog->setWindowTitle(answerTitle(m_report->answer.kind));
        auto* large = new AnswerPicture(false);
        (new QVBoxLayout(dialog))->addWidget(large);
        large->show(m_report);
        dialog->resize(m_image.size().scaled(window()->size() * 0.8, Qt::KeepAspectRatio));
        dialog->show();
    }

private:
    /// A photo that nothing is drawn on is only a reminder, and leaves the room to the answer.
    void fitHeight() {
        constexpr int reminderHeight = 110;
        if (!m_isSmall || m_image.isNull())
            return;
        const bool isAnswer = m_report->answer.picture || m_report->answer.kind == AnswerKind::Sound;
        setFixedHeight(
            m_image.size().scaled(width(), isAnswer ? width() : reminderHeight, Qt::KeepAspectRatio).height());
    }

    bool m_isSmall;
    Shared<TryoutReport> m_report;
    QImage m_image;
    QImage m_scaled;
};

namespace {

QList<ScoreBars::Row> barsOf(const Answer& answer) {
    constexpr qsizetype maxRows = 30;
    QList<ScoreBars::Row> rows;
    for (const Detection& box : answer.boxes)
        rows.append(
            {toDisplayText(box.candidate.title()), box.candidate.probability, colourOfClass(box.candidate.index)});
    if (answer.kind == AnswerKind::TokenLabels)
        return rows;
    const bool ranksTokens = answer.kind == AnswerKind::NextToken || answer.kind == AnswerKind::MaskedTokens;
    for (const auto& [place, ranking] : std::views::enumerate(answer.rankings)) {
        const std::string prefix = answer.rankings.size() > 1 ? formatted("{}: ", place + 1) : "";
        for (const Candidate& each : ranking.top)
            rows.append({toDisplayText(prefix + (ranksTokens ? visibleToken(each.label) : each.title())),
                         each.probability, answer.kind == AnswerKind::Masks ? colourOfClass(each.index) : QColor()});
    }
    return rows.mid(0, maxRows);
}

/// Each token in the color of its label, with the label after it. "O" is what taggers call no entity.
QString labelledTokensHtml(const Answer& answer) {
    QStringList parts;
    for (const Ranking& token : answer.rankings) {
        const Candidate& best = token.top.front();
        const QString text = toDisplayText(token.subject).toHtmlEscaped();
        if (best.label == "O")
            parts.append(text);
        else
            parts.append(
                QString("<span style='background:%1; color:black'>&nbsp;%2&nbsp;<small>%3</small>&nbsp;</span>")
                    .arg(colourOfClass(best.index).name(), text,
                         toDisplayText(best.title()).toHtmlEscaped().replace('-', QChar(0x2011))));
    }
    return parts.join(' ');
}

} // namespace

QString answerTitle(AnswerKind kind) {
    constexpr std::array titles{"No answer",  "Classes", "Next token", "Masked tokens", "Token labels", "Span of text",
                                "Transcript", "Boxes",   "Masks",      "Sound",         "Embedding"};
    return titles.at(std::to_underlying(kind));
}

AnswerView::AnswerView() : m_picture(new AnswerPicture(true)), m_bars(new ScoreBars), m_text(plainLabel({})) {
    m_text->setObjectName("answerText");
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(m_picture);
    column->addWidget(m_bars);
    column->addWidget(m_text);
    hide();
}

void AnswerView::show(const Shared<TryoutReport>& report) {
    setVisible(report != nullptr);
    if (std::exchange(m_report, report) == report || !report)
        return;
    const Answer& answer = report->answer;
    m_picture->show(report);
    m_bars->show(barsOf(answer));
    const bool labelsTokens = answer.kind == AnswerKind::TokenLabels;
    m_text->setTextFormat(labelsTokens ? Qt::RichText : Qt::PlainText);
    if (labelsTokens)
        m_text->setText(labelledTokensHtml(answer));
    else if (answer.kind == AnswerKind::None)
        m_text->setText("Nothing tells what the outputs mean. Choose a kind of answer, or see them in Debug.");
    else
        m_text->setText(QString::fromStdString(answer.brief()));
    m_text->setVisible(m_bars->rows().isEmpty());
}

} // namespace graft
