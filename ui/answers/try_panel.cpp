#include "ui/answers/try_panel.h"

#include "core/base/text.h"
#include "core/io/state_folder.h"
#include "core/samples/file_routing.h"
#include "core/samples/text_input.h"
#include "ui/answers/answer_pictures.h"
#include "ui/answers/answer_view.h"
#include "ui/answers/companion_dialog.h"
#include "ui/answers/generation_view.h"
#include "ui/commands/file_choice.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"

#include <QFileDialog>
#include <QKeyEvent>
#include <QPlainTextEdit>
#include <QScrollArea>
#include <QScrollBar>
#include <QVBoxLayout>

namespace graft {
namespace {

QWidget* rowOfWidgets(QWidget* stretched, std::initializer_list<QWidget*> others) {
    auto* holder = new QWidget;
    auto* row = new QHBoxLayout(holder);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(stretched, 1);
    for (QWidget* widget : others)
        row->addWidget(widget);
    return holder;
}

/// What a model can be given.
struct SampleForms {
    bool takesText = false;
    bool takesFile = false;
    /// The companion that tells how. Empty if there is none.
    QString companion;

    SampleForms(const Model& model, const Companions& companions, bool isPair) {
        const bool hasPreprocessor = companions.has("preprocessor_config.json");
        if (isPair) {
            takesFile = hasPreprocessor;
            takesText = !takesFile;
        } else {
            takesText = static_cast<bool>(tokenInputOf(model));
            takesFile = !pictureInputsOf(model).empty() || !soundInputsOf(model).empty() || !takesText;
        }
        if (takesText && Tokenizer::isAmong(companions))
            companion = "tokenizer.json";
        else if (companions.isFromUltralytics())
            companion = "metadata";
        else if (hasPreprocessor)
            companion = "preprocessor";
    }
};

} // namespace

TryPanel::TryPanel()
    : m_heading(new ElidedLabel({}, Qt::ElideRight)),
      m_addText(linkButton("Add a second text",
                           [this] {
                               m_texts[1]->show();
                               m_texts[1]->setFocus();
                               m_addText->hide();
                           })),
      m_fileName(new ElidedLabel),
      m_addFile(linkButton("Compare with a second file…", [this] { chooseFile(true); })),
      m_summary(plainLabel({}, "dim")),
      m_failure(plainLabel({}, "error")),
      m_kind(new Choice),
      m_again(linkButton("Run again", [this] { workspace()->tryout().answer(); })),
      m_save(linkButton("Save…", [this] { saveToFile(); })),
      m_answer(new AnswerView) {
    setProperty("wantedHeight", 540);
    m_texts = {textField("tryText", "Type a text"), textField("trySecondText", "A second text")};
    restyle(*m_heading, "role", "dim");
    m_summary->setObjectName("trySummary");
    m_failure->setObjectName("tryFailure");
    m_failure->setTextInteractionFlags(Qt::TextSelectableByMouse);
    // A long path must not widen the panel.
    m_failure->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_failure->setWordWrap(true);
    m_kind->setObjectName("answerKind");
    m_kind->setAccessibleName("Kind of answer");
    m_kind->setToolTip("What is read from the outputs");
    m_kind->addItem("Automatic");
    for (std::size_t kind = 1; kind < answerKindNames.size(); ++kind)
        m_kind->addItem(answerTitle(static_cast<AnswerKind>(kind)));
    auto* choose = new QPushButton("Choose…");
    choose->setObjectName("tryFile");
    choose->setToolTip("A picture or a sound for the model. Dropping one on the window does the same.");
    QPushButton* settings = linkButton("Settings…", [this] { editCompanionSettings(*workspace(), window()); });
    settings->setObjectName("trySettings");
    settings->setToolTip("See and overrule what is taken from the files beside the model");
    m_fileRow = rowOfWidgets(m_fileName, {choose});
    m_answerRow = rowOfWidgets(m_kind, {m_save});

    auto* content = new QWidget;
    auto* column = new QVBoxLayout(content);
    column->setContentsMargins(12, 0, 12, 8);
    for (QWidget* widget : std::initializer_list<QWidget*>{rowOfWidgets(m_heading, {settings}), m_fileRow, m_texts[0],
                                                           m_texts[1], m_addText, m_summary, m_failure, m_again,
                                                           m_answerRow, m_answer, m_addFile, new GenerationView})
        column->addWidget(widget);
    column->addStretch();
    auto* scroll = m_scroll = new QScrollArea;
    scroll->setWidget(content);
    scroll->setWidgetResizable(true);
    scroll->setFocusPolicy(Qt::NoFocus);
    scroll->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    auto* frame = new QVBoxLayout(this);
    frame->setContentsMargins(0, 0, 0, 0);
    frame->addWidget(scroll);

    m_typing.setSingleShot(true);
    m_typing.setInterval(std::chrono::milliseconds(500));
    connect(&m_typing, &QTimer::timeout, this, &TryPanel::takeTexts);
    connect(choose, &QPushButton::clicked, this, [this] { chooseFile(false); });
    connect(m_kind, &QComboBox::activated, this, &TryPanel::chooseKind);
}

QPlainTextEdit* TryPanel::textField(const char* name, const QString& hint) {
    constexpr int lines = 3;
    auto* field = new QPlainTextEdit;
    field->setObjectName(name);
    field->setAccessibleName(hint);
    field->setPlaceholderText(hint);
    field->setTabChangesFocus(true);
    // A file that is dropped here is for the window, and not a text.
    field->setAcceptDrops(false);
    field->setFixedHeight(lines * field->fontMetrics().lineSpacing() + 18);
    field->installEventFilter(this);
    connect(field, &QPlainTextEdit::textChanged, &m_typing, qOverload<>(&QTimer::start));
    return field;
}

/// Enter runs the model at once. Shift+Enter starts a new line.
bool TryPanel::eventFilter(QObject*, QEvent* event) {
    if (event->type() != QEvent::KeyPress)
        return false;
    const auto* key = static_cast<QKeyEvent*>(event);
    if (key->key() != Qt::Key_Return && key->key() != Qt::Key_Enter)
        return false;
    if (key->modifiers().testFlag(Qt::ShiftModifier))
        return false;
    takeTexts();
    return true;
}

void TryPanel::attach(Workspace& workspace) {
    watch(workspace.runSetup(), &RunSetup::computationChanged, [this] { showSample(); });
    watch(workspace.document(), &Document::analysed, [this] { showSample(); });
    watch(workspace.tryout(), &Tryout::changed, [this] { showAnswer(); });
    // The text grows at the end of the panel, which must then be in view.
    watch(*m_scroll->verticalScrollBar(), &QScrollBar::rangeChanged, [this, &workspace](int, int end) {
        if (!workspace.tryout().growingText().isEmpty())
            m_scroll->verticalScrollBar()->setValue(end);
    });
    watch(workspace.tryout(), &Tryout::sampleGiven, [this] { Q_EMIT wantsToBeSeen(); });
}

void TryPanel::refresh() {
    m_typing.stop();
    setEnabled(workspace() != nullptr);
    m_texts[1]->hide();
    showSample();
    showAnswer();
}

void TryPanel::showSample() {
    if (!workspace())
        return;
    const RunSettings& settings = workspace()->runSetup().settings();
    const InputChoices& choices = settings.inputs();
    const SampleForms forms(workspace()->model(), workspace()->runSetup().sampleSpec().companions(),
                            workspace()->tryout().isPair());
    m_heading->setText(forms.companion.isEmpty() ? "Input" : "Input · " + forms.companion);
    for (const auto& [index, field] : std::views::enumerate(m_texts)) {
        const QString text =
            index < std::ssize(choices.texts) ? QString::fromStdString(choices.texts[index]) : QString();
        const bool isBlankAlike = text.isEmpty() && field->toPlainText().trimmed().isEmpty();
        if (m_typing.isActive() || field->toPlainText() == text || isBlankAlike)
            continue;
        const QSignalBlocker quiet(field);
        field->setPlainText(text);
    }
    m_texts[0]->setVisible(forms.takesText);
    m_texts[1]->setVisible(forms.takesText && (choices.texts.size() > 1 || !m_texts[1]->isHidden()));
    m_fileRow->setVisible(forms.takesFile);
    setFocusProxy(forms.takesText ? static_cast<QWidget*>(m_texts[0]) : m_fileRow->findChild<QPushButton*>());
    const std::string names =
        joined(choices.files, " and ", [](const std::filesystem::path& file) { return file.filename().string(); });
    m_fileName->setText(names.empty() ? "Drop a file here" : toDisplayText(names));
    m_fileName->setToolTip(asHtml(m_fileName->text()));
    const auto chosen = settings.companions.settings.find("answer");
    const auto kind =
        std::ranges::find(answerKindNames, chosen == settings.companions.settings.end() ? "" : chosen->second);
    m_kind->setCurrentIndex(kind == answerKindNames.end() ? 0 : static_cast<int>(kind - answerKindNames.begin()));
    showAnswer();
}

void TryPanel::showAnswer() {
    const Shared<TryoutReport> report = workspace() ? workspace()->tryout().report() : nullptr;
    m_answer->show(report);
    if (!workspace())
        return;
    Tryout& tryout = workspace()->tryout();
    const InputChoices& choices = workspace()->runSetup().settings().inputs();
    const AnswerKind kind = report ? report->answer.kind : AnswerKind::None;
    const bool isBusy = tryout.job().busy();

    QStringList summary;
    if (isBusy && !report && tryout.growingText().isEmpty())
        summary.append("Running…");
    if (report) {
        summary.append(toDisplayText(report->sampleSummary));
        for (const std::string& note : report->notes)
            summary.append(toDisplayText(note));
    }
    if (choices.pass)
        summary.append(QString("The debugger has the pass for token %1.").arg(choices.pass->number));
    m_summary->setText(summary.join(' ').trimmed());
    m_summary->setVisible(!m_summary->text().isEmpty());
    m_failure->setText(tryout.failure());
    m_failure->setVisible(!tryout.failure().isEmpty());

    const bool hasSample = !choices.texts.empty() || !choices.files.empty();
    const bool hasResult = report || tryout.generated() || !tryout.failure().isEmpty();
    m_again->setText(hasResult ? "Out of date. Run again" : "Run");
    m_again->setVisible(!isBusy && (hasResult ? tryout.isStale() : hasSample));
    m_answerRow->setVisible(report || m_kind->currentIndex() > 0);
    m_kind->setItemText(0, report && m_kind->currentIndex() == 0 ? answerTitle(kind) + " (automatic)" : "Automatic");
    m_save->setVisible(report && (report->answer.picture || kind == AnswerKind::Sound));
    m_addFile->setVisible(kind == AnswerKind::Embedding && !choices.files.empty());
    const bool takesOneText = kind == AnswerKind::NextToken || tryout.generated() || tryout.isGenerating();
    m_addText->setVisible(!m_texts[0]->isHidden() && m_texts[1]->isHidden() && !choices.texts.empty() && !takesOneText);
}

void TryPanel::takeTexts() {
    m_typing.stop();
    if (!workspace())
        return;
    std::vector<std::string> texts;
    for (const QPlainTextEdit* field : m_texts) {
        if (field->toPlainText().trimmed().isEmpty())
            break;
        texts.push_back(field->toPlainText().toStdString());
    }
    // The second text is kept in its field while the first is typed anew.
    if (texts.empty() && !m_texts[1]->toPlainText().trimmed().isEmpty())
        return;
    workspace()->tryout().setSample(std::move(texts), workspace()->runSetup().settings().inputs().files);
}

void TryPanel::chooseFile(bool isSecond) {
    const InputChoices choices = workspace()->runSetup().settings().inputs();
    const QString path = QFileDialog::getOpenFileName(
        this, "A picture or a sound",
        pathText(choices.files.empty() ? workspace()->userFolder() : choices.files.front().parent_path()),
        "Pictures and sounds (*.png *.jpg *.jpeg *.tif *.tiff *.bmp *.gif *.webp *.wav *.flac *.ogg *.mp3);;All files "
        "(*)");
    if (path.isEmpty() || !workspace())
        return;
    std::vector<std::filesystem::path> files(std::from_range, choices.files | std::views::take(isSecond ? 1 : 0));
    files.push_back(toPath(path));
    workspace()->tryout().setSample(choices.texts, std::move(files));
}

void TryPanel::chooseKind(int index) {
    workspace()->runSetup().changeComputation([index](RunSettings& settings) {
        if (index == 0)
            settings.companions.settings.erase("answer");
        else
            settings.companions.settings["answer"] = answerKindNames.at(index);
    });
    workspace()->tryout().answer();
}

void TryPanel::saveToFile() {
    const Shared<TryoutReport> report = workspace()->tryout().report();
    const bool isSound = report->answer.kind == AnswerKind::Sound;
    const std::filesystem::path path = askForFile(
        window(), "Save the answer", fileNamedAfter(*workspace(), "answer", isSound ? ".wav" : ".png"),
        isSound ? "WAV (*.wav);;FLAC (*.flac);;Ogg Vorbis (*.ogg);;Waveform and spectrogram (*.png)" : "PNG (*.png)");
    if (path.empty())
        return;
    writeInBackground(*workspace(), [report, path](const Progress&) {
        saveAnswer(report->answer, path);
        return formatted("The answer is in {}.", path.string());
    });
}

} // namespace graft
