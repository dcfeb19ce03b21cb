#include "app/cli/reports.h"
#include "app/cli/subcommands.h"
#include "core/io/open.h"
#include "core/io/output_guard.h"
#include "core/io/pending_file.h"
#include "core/model/text.h"
#include "core/profile/profile_files.h"

namespace graft::cli {

namespace {

void printRows(const Profile& profile, const std::vector<ProfileRow>& rows, const std::string& heading, bool all) {
    constexpr std::size_t mostListed = 20;
    const bool hasBefore = std::ranges::any_of(rows, [](const ProfileRow& row) { return row.before.has_value(); });
    Rows lines{{heading, formatted("{:>9}  {:>6}  {:>8}  {}{}", "time", "share", "GFLOP/s",
                                   hasBefore ? formatted("{:>9}  {:<24}  ", "before", "change") : "", "kernel")}};
    for (const ProfileRow& row : rows | std::views::take(all ? rows.size() : mostListed)) {
        const double rate = row.time.median > 0 ? row.effort.flops.value_or(0) / row.time.median / 1e6 : 0;
        lines.emplace_back(
            row.opType.empty() ? row.name : row.opType + " " + row.name,
            formatted("{:>9}  {:>4.1f} %  {:>8}  {}{}{}", durationText(row.time.median),
                      profile.kernelMs > 0 ? 100 * row.time.median / profile.kernelMs : 0,
                      rate > 0 ? formatted("{:.1f}", rate) : "",
                      hasBefore ? formatted("{:>9}  {:<24}  ", row.before ? durationText(row.before->median) : "",
                                            row.before ? changeText(row.time, *row.before, row.drift) : "")
                                : "",
                      row.kernel, row.place.empty() || row.place == "CPU" ? "" : " on " + row.place));
    }
    printSection(formatted("With the profiler on, the kernels take {}.{}", durationText(profile.kernelMs),
                           lines.size() <= rows.size() ? formatted(" --all lists all {} rows.", rows.size()) : ""),
                 lines);
}

void printProfile(const Profile& profile, const Baseline* baseline, const Arguments& arguments) {
    for (const std::string& sentence : summaryOf(profile, baseline))
        printLine(sentence);
    if (profile.peaks)
        printLine(formatted("This machine's peaks: {:.0f} GFLOP/s and {:.1f} GB/s.",
                            profile.peaks->flopsPerSecond / 1e9, profile.peaks->bytesPerSecond / 1e9));
    const Model& model = profile.model;
    std::vector<ProfileRow> rows = arguments.listing == "op" ? rowsByOpType(profile, baseline)
                                   : arguments.listing == "group"
                                       ? rowsByGroup(profile, Grouping(model, model.main()), baseline)
                                       : rowsByNode(profile, model.main(), baseline);
    rows.append_range(rowsOfRuntime(profile));
    std::ranges::stable_sort(rows, std::greater(), [](const ProfileRow& row) { return row.time.median; });
    printRows(profile, rows, arguments.listing, arguments.all);
}

void printSweep(const SizeSweep& sweep) {
    Rows rows{{sweep.dimension, formatted("{:>9}  {:>9}  {:>10}", "median", "p95", "per second")}};
    for (std::size_t index = 0; index < sweep.sizes.size(); ++index)
        rows.emplace_back(std::to_string(sweep.sizes[index]),
                          formatted("{:>9}  {:>9}  {:>10.1f}", durationText(sweep.latencies[index].median),
                                    durationText(sweep.latencies[index].p95), sweep.perSecond(index)));
    printTable(rows, "");
}

/// Refuses before the measurement what could not be written after it.
void requireDistinctOutputs(const Arguments& arguments) {
    const std::pair<const char*, const std::string&> outputs[] = {
        {"--trace", arguments.trace}, {"--csv", arguments.csv}, {"--save-optimised", arguments.optimisedModel}};
    std::map<std::filesystem::path, const char*> optionOfFile;
    for (const auto& [option, path] : outputs) {
        if (path.empty() || isStream(path))
            continue;
        OutputGuard::requireNotRead(path);
        const auto [first, isNew] =
            optionOfFile.emplace(std::filesystem::weakly_canonical(std::filesystem::absolute(path)), option);
        if (!isNew)
            fail("{} and {} both name {}. Give each a file of its own.", first->second, option, path);
    }
}

} // namespace

ExitCode profile(const Arguments& arguments) {
    const Model model = openModel(arguments.model).model;
    ProfileOptions options{inputSpecOf(model, arguments), runtimeOptionsOf(model, arguments),
                           arguments.warmUp.value_or(ProfileOptions::usualWarmUp), arguments.repeats,
                           arguments.roofline};
    if (arguments.optimisation.empty())
        options.runtime.optimisation = RuntimeOptions::Optimisation::All;
    if (!arguments.sweep.empty()) {
        SizeSweep sweep = SizeSweep::parse(model, arguments.sweep);
        sweep.run(model, options);
        arguments.json ? printJson({{"sweep", sweepJson(sweep)}}) : printSweep(sweep);
        return Fine;
    }
    const Shared<Baseline> baseline =
        arguments.baseline.empty() ? nullptr : share(readBaseline(arguments.baseline, model));
    requireDistinctOutputs(arguments);
    if (baseline && arguments.imported.empty())
        requireSameSizes(setupOfProfile(model, options), baseline->setup);
    const Profile measured = arguments.imported.empty() ? profileModel(model, options)
                                                        : importProfile(model, arguments.imported, options.inputs.dims);
    if (baseline)
        requireComparable(measured, *baseline);
    if (!arguments.trace.empty())
        writeFile(arguments.trace, profileTrace(measured));
    if (!arguments.csv.empty())
        writeFile(arguments.csv, profileCsv(measured, baseline.get()));
    if (!arguments.optimisedModel.empty())
        saveOptimised(measured, arguments.optimisedModel);
    arguments.json ? printJson(profileJson(measured, baseline.get()))
                   : printProfile(measured, baseline.get(), arguments);
    return Fine;
}

} // namespace graft::cli
