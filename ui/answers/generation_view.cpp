#include "ui/answers/generation_view.h"

#include "core/jobs/generate_job.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QSpinBox>
#include <QVBoxLayout>

namespace graft {
namespace {

QString flowingHtml(const QString& text) {
    return text.toHtmlEscaped().replace('\n', "<br>");
}

} // namespace

GenerationView::GenerationView()
    : m_button(new QPushButton),
      m_count(new QSpinBox),
      m_text(plainLabel({}, "field")),
      m_summary(plainLabel({}, "dim")) {
    constexpr int usualCount = 20;
    constexpr int maxCount = 100'000;
    m_button->setObjectName("generate");
    m_button->setToolTip("Make one token after another. It stops at a breakpoint.");
    m_count->setObjectName("tokenCount");
    m_count->setAccessibleName("How many tokens to generate");
    m_count->setRange(1, maxCount);
    m_count->setValue(usualCount);
    m_count->setSuffix(" tokens");
    m_text->setObjectName("generatedText");
    m_text->setTextFormat(Qt::RichText);
    m_text->setTextInteractionFlags(Qt::TextBrowserInteraction);
    // A long run of letters must not widen the panel.
    m_text->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_text->setWordWrap(true);
    m_summary->setObjectName("generationSummary");

    auto* row = new QHBoxLayout;
    row->addWidget(m_button);
    row->addWidget(m_count);
    row->addStretch();
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(row);
    column->addWidget(m_text);
    column->addWidget(m_summary);
    connect(m_button, &QPushButton::clicked, this, &GenerationView::toggle);
    connect(m_text, &QLabel::linkActivated, this, [this](const QString& number) {
        workspace()->tryout().generate(number.toULongLong(), number.toULongLong());
    });
}

void GenerationView::attach(Workspace& workspace) {
    m_isPair = workspace.tryout().isPair();
    watch(workspace.tryout(), &Tryout::changed, [this] { refresh(); });
    watch(workspace.runSetup(), &RunSetup::computationChanged,
          [this, &workspace] { m_isPair = workspace.tryout().isPair(); });
}

void GenerationView::toggle() {
    Tryout& tryout = workspace()->tryout();
    if (tryout.isGenerating())
        tryout.stop();
    else
        tryout.generate(m_isPair ? 0 : m_count->value());
}

QString GenerationView::textHtml() const {
    constexpr qsizetype promptShown = 60;
    const Tryout& tryout = workspace()->tryout();
    const Theme& theme = Theme::current();
    const std::vector<std::string>& texts = workspace()->runSetup().settings().inputs().texts;
    QString prompt = m_isPair || texts.empty() ? QString() : QString::fromStdString(texts.front());
    if (prompt.size() > promptShown)
        prompt = "…" + prompt.right(promptShown);
    QString html = QString("<span style='color:%1'>%2</span>").arg(theme.dim.name(), flowingHtml(prompt));
    if (!tryout.generated())
        return html + flowingHtml(tryout.growingText());

    const Shared<GenerationPass>& pass = workspace()->runSetup().settings().inputs().pass;
    for (const auto& [index, piece] : std::views::enumerate(tryout.generated()->pieces)) {
        const bool isStepped = pass && std::cmp_equal(pass->number, index + 1);
        html += QString("<a href='%1' style='color:%2; text-decoration:%3'>%4</a>")
                    .arg(QString::number(index + 1), (isStepped ? theme.symbol : theme.text).name(),
                         isStepped ? "underline" : "none", flowingHtml(QString::fromStdString(piece)));
    }
    return html;
}

void GenerationView::refresh() {
    if (!workspace())
        return hide();
    const Tryout& tryout = workspace()->tryout();
    const bool hasSample = !workspace()->runSetup().settings().inputs().texts.empty() ||
                           !workspace()->runSetup().settings().inputs().files.empty();
    setVisible(hasSample && (m_isPair || (tryout.report() && tryout.report()->canGenerate)));
    m_button->setText(tryout.isGenerating() ? "Stop" : "Generate");
    m_count->setVisible(!m_isPair);
    m_text->setVisible(tryout.generated() || !tryout.growingText().isEmpty());
    m_text->setText(textHtml());

    QString summary;
    if (const Shared<TryoutReport>& report = tryout.generated(); report && report->generation) {
        const Generation& generation = *report->generation;
        summary = toDisplayText(generation.pass ? generation.breakReason : generationSummary(generation));
        if (!m_isPair || isDecoderOfPair(workspace()->model()))
            summary += " Click a token to step through the pass that made it.";
    }
    m_summary->setText(summary);
    m_summary->setVisible(!summary.isEmpty());
}

} // namespace graft
