#include "ui/debug/run_options_dialog.h"

#include "core/base/text.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QPlainTextEdit>
#include <QSpinBox>

namespace graft {

namespace {

class RunOptionsDialog : public QDialog {
public:
    RunOptionsDialog(RunSetup& setup, RuntimeFactory runtimes, QWidget* parent)
        : QDialog(parent), m_runtimes(std::move(runtimes)), m_form(new QFormLayout(this)) {
        setObjectName("runOptions");
        setWindowTitle("Run options");
        addRuntime(setup.settings());
        addProfile(setup.settings());
        addImage(setup.settings().inputs().image);
        QLabel* refusal = plainLabel({}, "error");
        refusal->hide();
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
        m_form->addRow(refusal);
        m_form->addRow(buttons);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        connect(buttons, &QDialogButtonBox::accepted, this, [this, &setup, refusal] {
            try {
                setup.changeComputation([this](RunSettings& settings) {
                    for (const auto& take : m_takers)
                        take(settings);
                });
                accept();
            } catch (const Error& error) {
                refusal->setText(toDisplayText(error.what()));
                refusal->show();
                adjustSize();
            }
        });
    }

private:
    template <class Widget>
    Widget* addRow(const QString& name, Widget* widget, const QString& help) {
        widget->setObjectName(name);
        widget->setToolTip(help);
        m_form->addRow(name, widget);
        return widget;
    }

    static Choice* choiceOf(std::span<const std::string_view> names, std::string_view chosen) {
        auto* choice = new Choice;
        for (const std::string_view name : names)
            choice->addItem(toDisplayText(name));
        choice->setCurrentText(toDisplayText(chosen));
        return choice;
    }

    QPlainTextEdit* addAssignments(const QString& name, const QString& help, const QString& example,
                                   const std::map<std::string, std::string>& entries) {
        auto* field = addRow(name, new QPlainTextEdit, help + ", one KEY=VALUE a line");
        field->setPlaceholderText(example);
        field->setPlainText(QString::fromStdString(
            joined(entries, "\n", [](const auto& entry) { return entry.first + "=" + entry.second; })));
        field->setTabChangesFocus(true);
        field->setFixedHeight(48);
        field->setMinimumWidth(300);
        return field;
    }

    void addRuntime(const RunSettings& now) {
        constexpr int megabyte = 1'000'000;
        const auto& levels = RuntimeOptions::optimisationNames;
        m_form->addRow(plainLabel("ONNX RUNTIME", "section"));
        auto* level = addRow(
            "Optimization", choiceOf(levels, levels[std::to_underlying(now.runtime.optimisation)]),
            "For a run without debugging, and for comparing with the optimized model. Steps are never optimized.");
        auto* provider = addRow("Execution provider", new Choice,
                                "Those that the chosen runtime has. The CPU's runs what another cannot.");
        provider->addItem(now.runtime.provider.empty() ? "CPU" : toDisplayText(now.runtime.provider));
        m_providers.start(
            [runtimes = m_runtimes](const Progress& progress) { return runtimes()->facts(progress).providers; },
            [provider](const std::vector<std::string>& names) {
                for (const std::string& name : names)
                    if (provider->findText(toDisplayText(name)) < 0)
                        provider->addItem(toDisplayText(name));
            },
            [provider](const std::exception& error) { provider->setToolTip(asHtml(error.what())); });
        auto* providerOptions = addAssignments("Provider options", "That provider's own options", "device_type=GPU",
                                               now.runtime.providerOptions);
        auto* threads = addRow("Threads", new QSpinBox, "For each kernel");
        threads->setRange(0, RuntimeOptions::maxThreads);
        threads->setSpecialValueText("One for each core");
        threads->setValue(now.runtime.threads);
        auto* session = addAssignments("Session options", "The runtime's configuration entries",
                                       "session.x64quantprecision=1", now.runtime.session);
        auto* memory = addRow("Memory for values", new QSpinBox,
                              "Beyond it values go to files, or are dropped and computed again");
        memory->setRange(0, megabyte);
        memory->setSuffix(" MB");
        memory->setValue(static_cast<int>(now.budget / megabyte));
        m_takers.emplace_back([=](RunSettings& settings) {
            settings.runtime = {.optimisation = RuntimeOptions::levelNamed(level->currentText().toStdString()),
                                .threads = threads->value(),
                                .provider =
                                    provider->currentText() == "CPU" ? "" : provider->currentText().toStdString(),
                                .engine = settings.runtime.engine};
            for (const QString& line : session->toPlainText().split('\n'))
                if (!line.trimmed().isEmpty())
                    settings.runtime.addSessionOption(line.toStdString());
            for (const QString& line : providerOptions->toPlainText().split('\n'))
                if (!line.trimmed().isEmpty())
                    settings.runtime.addProviderOption(line.toStdString());
            settings.budget = std::uint64_t{megabyte} * memory->value();
        });
    }

    void addProfile(const RunSettings& now) {
        const auto& levels = RuntimeOptions::optimisationNames;
        m_form->addRow(plainLabel("PROFILES", "section"));
        auto* level = addRow("Profile at the level", choiceOf(levels, levels[std::to_underlying(now.profileLevel)]),
                             "The runtime's optimization; programs get \"all\" unless they ask for another");
        auto* warmUp = addRow("Warm-up runs", new QSpinBox, "Before the timed ones");
        auto* repeats = addRow("Timed runs", new QSpinBox, "0 is as many as fit into two seconds, from 10 to 1,000");
        repeats->setSpecialValueText("As many as fit into 2 s");
        for (const auto& [field, number] : {std::pair(warmUp, now.warmUp), std::pair(repeats, now.repeats)}) {
            field->setRange(0, ProfileOptions::maxRepeats);
            field->setValue(number);
        }
        m_takers.emplace_back([=](RunSettings& settings) {
            settings.profileLevel = RuntimeOptions::levelNamed(level->currentText().toStdString());
            settings.warmUp = warmUp->value();
            settings.repeats = repeats->value();
        });
    }

    void addImage(const ImageOptions& now) {
        struct Row {
            const char* name;
            const char* help;
            std::span<const std::string_view> choices;
        };

        const std::map<std::string, Row> rows{
            {"fit",
             {"Resize", "Where the picture's sides have another ratio than the input's", ImageOptions::fitNames}},
            {"layout", {"Layout", "Where the channels are; auto goes by the input's shape", ImageOptions::layoutNames}},
            {"background",
             {"Background", "What shows through transparent parts; auto is white unless the drawing is",
              ImageOptions::backgroundNames}},
            {"channels", {"Channel order", "OpenCV and Caffe models often take bgr", ImageOptions::channelNames}},
            {"range", {"Pixel range", "1 for floats, 255 for integers"}},
            {"mean", {"Mean", "Such as 0.485, 0.456, 0.406"}},
            {"std", {"Deviation", "Such as 0.229, 0.224, 0.225"}}};
        m_form->addRow(plainLabel("IMAGES IN THIS SET OF INPUTS", "section"));
        for (const auto& [option, text] : now.texts()) {
            const Row& row = rows.at(option);
            auto* field =
                row.choices.empty() ? addRow(row.name, new QLineEdit(toDisplayText(text)), row.help) : nullptr;
            auto* choice = field ? nullptr : addRow(row.name, choiceOf(row.choices, text), row.help);
            if (field)
                field->setPlaceholderText(row.help);
            m_takers.emplace_back([=](RunSettings& settings) {
                settings.inputs().image.set(option, (field ? field->text() : choice->currentText()).toStdString());
            });
        }
    }

    RuntimeFactory m_runtimes;
    QFormLayout* m_form;
    /// Each puts what some fields hold into the settings, or throws.
    std::vector<std::function<void(RunSettings&)>> m_takers;
    JobThread m_providers;
};

} // namespace

void editRunOptions(Workspace& workspace, QWidget* parent) {
    RunOptionsDialog(workspace.runSetup(), workspace.document().runtimes(), parent).exec();
}

} // namespace graft
