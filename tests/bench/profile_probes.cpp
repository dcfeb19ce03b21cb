#include "core/io/open.h"
#include "core/profile/profiler.h"
#include "core/runtime/worker/worker_runtime.h"
#include "tests/bench/bare_primitives.h"
#include "tests/bench/bare_runtime.h"
#include "tests/bench/probes.h"

namespace graft::bench {
namespace {

/// Each takes turns with its peers, and its best turn counts, so that a slow spell of the machine decides nothing.
constexpr int turns = 5;

void keepLeast(std::map<QString, double>& least, const std::map<QString, double>& times) {
    for (const auto& [name, time] : times)
        least[name] = std::min(least.try_emplace(name, time).first->second, time);
}

} // namespace

QJsonObject latencies(const std::filesystem::path& path) {
    constexpr int runs = 30;
    const Model model = openModel(path).model;
    const ProfileOptions options{
        .inputs = {.dims = {{"seq", 16}}}, .runtime = RuntimeOptions::optimised(true), .repeats = runs};
    std::map<QString, double> least;
    for (int turn = 0; turn < turns; ++turn) {
        const double ours = profileModel(model, options, workerRuntimes()).latency.median;
        const std::function<void()> bare = bareRun(path, model, makeInputs(model, Shapes(model), options.inputs).data);
        std::vector<double> times(runs + options.warmUp);
        std::ranges::generate(times, [&bare] { return 1000 * secondsOf(bare); });
        keepLeast(least, {{"graft", ours}, {"bare", quantile({times.begin() + options.warmUp, times.end()}, 0.5)}});
    }
    return {{"graft", least["graft"]}, {"bare", least["bare"]}};
}

QJsonObject engineOps(const std::filesystem::path& path) {
    const Model model = openModel(path).model;
    const auto profileOn = [&model](Engine::Kind kind) {
        return profileModel(model, {.runtime = RuntimeOptions::optimised(true).on({kind}), .repeats = 15},
                            workerRuntimes());
    };
    std::map<QString, std::map<QString, double>> least;
    for (int turn = 0; turn < turns; ++turn) {
        const Profile engine = profileOn(Engine::Kind::OneDnn);
        const Profile runtime = profileOn(Engine::Kind::Ort);
        const auto own = engine.kernels |
                         std::views::filter([](const ProfiledKernel& kernel) { return kernel.place == "oneDNN"; }) |
                         std::ranges::to<std::vector>();
        const std::vector<double> bare = barePrimitiveTimes(
            model, Shapes(model), {std::from_range, own | std::views::transform(&ProfiledKernel::nodes)});
        std::map<QString, std::map<QString, double>> sums{
            {"whole", {{"engine", engine.latency.median}, {"runtime", runtime.latency.median}}}};
        for (const auto& [kernel, bareTime] : std::views::zip(own, bare)) {
            std::map<QString, double>& sum = sums[QString::fromStdString(model.node(kernel.nodes().front()).opType())];
            sum["engine"] += kernel.time.median;
            sum["bare"] += bareTime;
            for (const NodeId id : kernel.nodes())
                sum["runtime"] += runtime.nodes[id].time.median;
        }
        for (const auto& [op, times] : sums)
            keepLeast(least[op], times);
    }
    QJsonObject report;
    for (auto& [op, times] : least)
        report[op] = QJsonObject{{"engine", times["engine"]}, {"bare", times["bare"]}, {"runtime", times["runtime"]}};
    return report;
}

} // namespace graft::bench
