#include "app/cli/html_option.h"
#include "app/cli/input_options.h"
#include "app/cli/reports.h"
#include "app/cli/runner_options.h"
#include "app/cli/subcommand.h"
#include "core/base/text.h"
#include "core/groups/grouping.h"
#include "core/io/pending_file.h"
#include "core/jobs/profile_job.h"
#include "core/profile/profile_rows.h"
#include "core/samples/sample_stream.h"

namespace graft::cli {

namespace {

std::string profileRowText(const Profile& profile, const ProfileRow& row, bool withBefore) {
    const double percent = profile.kernelMs > 0 ? 100 * row.time.median / profile.kernelMs : 0;
    const double gigaflops = row.time.median > 0 ? row.effort.flops.value_or(0) / row.time.median / 1e6 : 0;
    const std::string rate = gigaflops > 0 ? formatted("{:.1f}", gigaflops) : "";
    std::string text = formatted("{:>9}  {:>4.1f} %  {:>8}  ", durationText(row.time.median), percent, rate);
    if (withBefore) {
        const std::string before = row.before ? durationText(row.before->median) : "";
        const std::string change = row.before ? changeText(row.time, *row.before, row.drift) : "";
        text += formatted("{:>9}  {:<24}  ", before, change);
    }
    text += row.kernel;
    if (!row.place.empty() && row.place != "CPU")
        text += " on " + row.place;
    return text;
}

void printRows(const Profile& profile, const std::vector<ProfileRow>& rows, const std::string& heading, bool all) {
    constexpr std::size_t maxListed = 20;
    const bool hasBefore = std::ranges::any_of(rows, [](const ProfileRow& row) { return row.before.has_value(); });
    Rows lines{{heading, formatted("{:>9}  {:>6}  {:>8}  {}{}", "time", "share", "GFLOP/s",
                                   hasBefore ? formatted("{:>9}  {:<24}  ", "before", "change") : "", "kernel")}};
    const std::size_t listed = all ? rows.size() : maxListed;
    for (const ProfileRow& row : rows | std::views::take(listed)) {
        const std::string name = row.opType.empty() ? row.name : row.opType + " " + row.name;
        lines.emplace_back(name, profileRowText(profile, row, hasBefore));
    }
    const std::string title = heading == "partition" ? "Partitions."
                                                     : formatted("With the profiler on, the kernels take {}.",
                                                                 durationText(profile.kernelMs));
    printSection(formatted("{}{}", title,
                           lines.size() <= rows.size() ? formatted(" --all lists all {} rows.", rows.size()) : ""),
                 lines);
}

std::vector<ProfileRow> rowsBy(const std::string& listing, const Profile& profile, const Baseline* baseline) {
    const Model& model = profile.model;
    if (listing == "op")
        return rowsByOpType(profile, baseline);
    if (listing == "group")
        return rowsByGroup(profile, Grouping(model, model.main()), baseline);
    return rowsByNode(profile, model.main(), baseline);
}

void printProfile(const Profile& profile, const Baseline* baseline, const std::string& listing, bool all) {
    for (const std::string& sentence : summaryOf(profile, baseline))
        printLine(sentence);
    if (profile.peaks)
        printLine(formatted("This machine's peaks: {:.0f} GFLOP/s and {:.1f} GB/s.",
                            profile.peaks->flopsPerSecond / 1e9, profile.peaks->bytesPerSecond / 1e9));
    if (const std::vector<ProfileRow> partitions = rowsOfPartitions(profile); !partitions.empty())
        printRows(profile, partitions, "partition", all);
    std::vector<ProfileRow> rows = rowsBy(listing, profile, baseline);
    rows.append_range(rowsOfRuntime(profile));
    std::ranges::stable_sort(rows, std::greater(), [](const ProfileRow& row) { return row.time.median; });
    printRows(profile, rows, listing, all);
}

void printSweep(const SizeSweep& sweep) {
    Rows rows{{sweep.dimension, formatted("{:>9}  {:>9}  {:>10}", "median", "p95", "per second")}};
    for (std::size_t index = 0; index < sweep.sizes.size(); ++index)
        rows.emplace_back(std::to_string(sweep.sizes[index]),
                          formatted("{:>9}  {:>9}  {:>10.1f}", durationText(sweep.latencies[index].median),
                                    durationText(sweep.latencies[index].p95), sweep.perSecond(index)));
    printTable(rows, "");
}

ExitCode reportSlowdown(const SlowdownCheck& check, bool printsJson) {
    using enum SlowdownCheck::Verdict;
    if (check.verdict != Within)
        printMessage((check.verdict == ProbablyWithin ? "warning: " : "") + check.sentence());
    else if (!printsJson)
        printLine(check.sentence());
    if (check.verdict == ProbablyBeyond)
        return Failed;
    return check.verdict == Beyond ? Found : Fine;
}

class ProfileSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command =
            addSubcommand(program, "profile", "Measure a model's latency, and the time of each of its nodes",
                          "  graft profile model.onnx --threads 4 --trace trace.json\n"
                          "  graft profile model.onnx --json > ort.json\n"
                          "  graft profile model.onnx --engine onednn --baseline ort.json\n"
                          "  graft profile model.onnx --sweep batch=1..32");
        addModel(command, m_model);
        m_inputs.addTo(command);
        m_runtime.addTo(command);
        const auto counts = [](int least) { return CLI::Range(least, ProfileOptions::maxRepeats).description(""); };
        command.add_option("--warm-up,--warmup", m_warmUp, "Runs before the timed ones; 3 by default")
            ->type_name("N")
            ->check(counts(0));
        command
            .add_option(
                "--repeats", m_repeats,
                "Timed runs; by default as many as fit into 2 s, from 10 to 1,000, and more while they disagree")
            ->type_name("N")
            ->check(counts(1));
        command.add_option("--by", m_listing, "What the table lists")
            ->type_name("")
            ->transform(CLI::IsMember({"node", "op", "group"}, CLI::ignore_case));
        command.add_flag("--all", m_all, "List every row");
        CLI::Option* sweepOption =
            command.add_option("--sweep", m_sweep, "Only the latency, at each of these sizes; 1..32 doubles")
                ->type_name("NAME=N,N,...");
        const auto addFile = [&](const char* name, std::string& file, const char* help) {
            return command.add_option(name, file, help)->type_name("FILE")->excludes(sweepOption);
        };
        CLI::Option* baseline = addFile("--baseline", m_baseline, "An earlier output of --json, to show what changed");
        command
            .add_option("--max-slowdown", m_maxSlowdown, "Exit 1 if it is slower than the baseline by more: 0.1 or 10%")
            ->type_name("X")
            ->check(notEmpty())
            ->needs(baseline);
        addFile("--trace", m_trace, "Write the timeline as a Chrome trace, for Perfetto");
        addFile("--csv", m_csv, "Write the nodes as a table");
        m_html.addTo(command)->excludes(sweepOption);
        CLI::Option* imported = addFile("--import", m_imported, "Run nothing, and show this profile of ONNX Runtime's");
        addFile("--save-optimised,--save-optimized", m_optimisedModel, "Write the model as the runtime ran it")
            ->excludes(imported);
        command.add_flag("--roofline", m_roofline, "Measure this machine's peak FLOP/s and bytes per second too")
            ->excludes(sweepOption, imported);
        addJson(command, m_json);
        return command;
    }

    ExitCode run(Session& session) override {
        const Model model = session.open(m_model);
        const ProfileOptions options{m_inputs.specFor(model, m_model, session.terminal()),
                                     m_runtime.optionsFor(model, RuntimeOptions::Optimisation::All),
                                     m_warmUp.value_or(ProfileOptions::usualWarmUp), m_repeats, m_roofline};
        if (const std::size_t samples = SampleStream(options.inputs).size(); samples > 1 && m_imported.empty())
            session.terminal().tell(formatted("note: Only the first of the {} is timed.", counted(samples, "sample")));
        if (m_sweep.empty())
            return profile(model, options, session.jobContext());
        sweep(model, options, session.jobContext());
        return Fine;
    }

    bool paints() const override { return m_html.isGiven(); }

private:
    void requireDistinctOutputs() const {
        const std::pair<const char*, const std::string&> outputs[] = {
            {"--trace", m_trace}, {"--csv", m_csv}, {"--html", m_html.path()}, {"--save-optimized", m_optimisedModel}};
        std::map<std::filesystem::path, const char*> optionOfFile;
        for (const auto& [option, path] : outputs) {
            if (path.empty() || isStream(path))
                continue;
            const auto [first, isNew] =
                optionOfFile.emplace(std::filesystem::weakly_canonical(std::filesystem::absolute(path)), option);
            if (!isNew)
                fail("{} and {} both name {}. Give each a file of its own.", first->second, option, path);
        }
    }

    void sweep(const Model& model, const ProfileOptions& options, const JobContext& context) const {
        const SweepResult result = runJob(SweepRequest{model, options, m_sweep}, context);
        if (m_json)
            printJson(result.toJson());
        else
            printSweep(result.sweep);
    }

    ExitCode profile(const Model& model, const ProfileOptions& options, const JobContext& context) const {
        requireDistinctOutputs();
        m_html.requireWritable();
        const std::optional<double> maxSlowdown = m_maxSlowdown.transform(SlowdownCheck::parseLimit);
        const ProfileRequest request{.model = model,
                                     .options = options,
                                     .importedFile = m_imported,
                                     .baselineFile = m_baseline,
                                     .maxSlowdown = maxSlowdown,
                                     .traceFile = m_trace,
                                     .csvFile = m_csv,
                                     .optimisedModelFile = m_optimisedModel};
        const ProfileResult result = runJob(request, context);
        if (m_html.isGiven())
            writeProfileReport(m_html.fileAbout(m_model), share(Profile(result.profile)), result.baseline.get(),
                               context.startStage("Drawing"));
        if (m_json)
            printJson(result.toJson());
        else
            printProfile(result.profile, result.baseline.get(), m_listing, m_all);
        return result.slowdown ? reportSlowdown(*result.slowdown, m_json) : Fine;
    }

    std::string m_model;
    InputOptions m_inputs;
    RunnerOptions m_runtime;
    std::optional<int> m_warmUp;
    int m_repeats = 0;
    std::string m_listing = "node";
    bool m_all = false;
    std::string m_sweep;
    std::string m_baseline;
    std::optional<std::string> m_maxSlowdown;
    std::string m_trace;
    std::string m_csv;
    std::string m_imported;
    std::string m_optimisedModel;
    bool m_roofline = false;
    HtmlOption m_html;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> profileSubcommand() {
    return std::make_unique<ProfileSubcommand>();
}

} // namespace graft::cli
