#include "app/cli/input_options.h"
#include "app/cli/reports.h"
#include "app/cli/runner_options.h"
#include "app/cli/thresholds.h"
#include "core/base/text.h"
#include "core/jobs/eval_report.h"

namespace graft::cli {
namespace {

void printFigures(const EvalResult& result) {
    const std::vector<FigureColumn> columns = figureColumnsOf(result);
    for (const ModelScores& model : result.models) {
        Rows rows;
        for (const FigureColumn& column : columns) {
            const bool isAgainstItself = column.isAgainstFirst && &model == &result.models.front();
            if (const std::string text = column.textFor(model); !text.empty() && !isAgainstItself)
                rows.emplace_back(column.title, text);
        }
        printSection(model.path, rows);
    }
}

void printNotable(const EvalResult& result, bool all) {
    constexpr std::size_t usualCount = 10;
    constexpr qsizetype longestContent = 50;
    Rows rows;
    for (const NotableSample& sample : result.notable | std::views::take(all ? result.notable.size() : usualCount)) {
        const QString content = QString::fromStdString(sample.row > 0 ? sample.content() : "");
        std::string text = (content.left(longestContent) + (content.size() > longestContent ? "…" : "")).toStdString();
        text += (text.empty() ? "" : ": ") + joined(sample.answers, " → ");
        rows.emplace_back(sample.name, sample.label.empty() ? text : formatted("{} (labeled {})", text, sample.label));
    }
    const bool hasMore = rows.size() < result.notable.size();
    printSection(formatted("{}: {}.{}", result.models.size() > 1 ? "Changed" : "Wrong",
                           counted(result.notableCount, "sample"), hasMore ? " --all lists more." : ""),
                 rows);
}

class EvalSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command = addSubcommand(program, "eval", "Measure accuracy, perplexity and agreement on samples",
                                          "  graft eval model.onnx --inputs sentences.csv\n"
                                          "  graft eval float.onnx half.onnx --inputs photos --min-agreement 99%");
        addModel(command, m_model);
        command.add_option("OTHER", m_otherModels, "Models to hold against the first");
        m_inputs.addTo(command);
        m_inputs.addAnswerOptionsTo(command);
        m_runtime.addTo(command);
        addShare(command, "--min-accuracy", m_gates.minAccuracy, "Exit 1 if a model's accuracy is lower");
        addShare(command, "--max-accuracy-drop", m_gates.maxAccuracyDrop,
                 "Exit 1 if one's is further below that of the first");
        addShare(command, "--min-agreement", m_gates.minAgreement, "Exit 1 if one agrees less with the first");
        addThreshold(command, "--max-perplexity", m_gates.maxPerplexity, "Exit 1 if one's perplexity is higher");
        command.add_flag("--all", m_all, "List up to 1,000 samples that changed or are wrong, and not 10");
        addJson(command, m_json);
        return command;
    }

    ExitCode run(Session& session) override {
        const Model first = session.open(m_model);
        EvalRequest request{.samples = m_inputs.specFor(first, m_model, session.terminal()),
                            .options = m_runtime.optionsFor(first, RuntimeOptions::Optimisation::All),
                            .gates = m_gates,
                            .onWarning = [](const std::string& warning) { printMessage("warning: " + warning); }};
        request.models.emplace_back(m_model, first);
        for (const std::string& path : m_otherModels) {
            const Model other = session.open(path);
            request.models.emplace_back(path, other, m_inputs.companionsFor(other, path));
        }

        const EvalResult result = runJob(request, session.jobContext());
        if (m_json) {
            printJson(result.toJson());
        } else {
            printLine(evalSummary(result));
            printFigures(result);
            printNotable(result, m_all);
        }
        std::ranges::for_each(result.remarks, [](const std::string& remark) { printMessage("warning: " + remark); });
        return m_gates.isAnySet() ? reportThresholds(result.failedGates, m_json) : Fine;
    }

private:
    std::string m_model;
    std::vector<std::string> m_otherModels;
    InputOptions m_inputs;
    RunnerOptions m_runtime;
    EvalGates m_gates;
    bool m_all = false;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> evalSubcommand() {
    return std::make_unique<EvalSubcommand>();
}

} // namespace graft::cli
