#include "core/profile/runtime_events.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/runtime/provider_names.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace graft {
using namespace Qt::StringLiterals;

namespace {

/// In the profiler's whole microseconds.
struct Event {
    qint64 start = 0;
    qint64 duration = 0;
    qint64 thread = 0;
    /// An event is written when it ends, so of two that start together, the later is around the earlier.
    qsizetype order = 0;
    std::size_t kernel = 0;

    qint64 end() const { return start + duration; }
};

double milliseconds(qint64 microseconds) {
    return static_cast<double>(microseconds) / 1000;
}

RuntimeEvents::Run runOf(const Event& whole, std::span<const Event> calls) {
    RuntimeEvents::Run run{milliseconds(whole.duration)};
    std::map<qint64, std::vector<std::size_t>> openByThread;
    for (const Event& event : calls) {
        std::vector<std::size_t>& open = openByThread[event.thread];
        while (!open.empty() && (calls[open.back()].order < event.order || calls[open.back()].end() < event.start))
            open.pop_back();
        const double duration = milliseconds(event.duration);
        if (!open.empty())
            run.calls[open.back()].own = std::max(0.0, run.calls[open.back()].own - duration);
        run.calls.push_back(
            {event.kernel, milliseconds(event.start - whole.start), duration, duration, static_cast<int>(open.size())});
        open.push_back(run.calls.size() - 1);
    }
    return run;
}

} // namespace

void RuntimeEvents::addRound(RuntimeEvents other) {
    std::unordered_map<std::string, std::size_t> indexByName;
    for (std::size_t index = 0; index < kernels.size(); ++index)
        indexByName[kernels[index].name] = index;
    std::vector<std::size_t> ownIndexes;
    for (const Kernel& kernel : other.kernels) {
        const auto [entry, isNew] = indexByName.try_emplace(kernel.name, kernels.size());
        if (isNew)
            kernels.push_back(kernel);
        ownIndexes.push_back(entry->second);
    }
    const std::size_t round = runs.empty() ? 0 : runs.back().round + 1;
    for (Run& run : other.runs) {
        run.round = round;
        for (KernelCall& call : run.calls)
            call.kernel = ownIndexes[call.kernel];
        runs.push_back(std::move(run));
    }
}

RuntimeEvents readRuntimeEvents(const std::string& json) {
    QJsonParseError error;
    const QJsonDocument document =
        QJsonDocument::fromJson(QByteArray::fromRawData(json.data(), std::ssize(json)), &error);
    if (document.isNull())
        fail("It is not JSON: {} at byte {}. ONNX Runtime writes such a file when it is ended early, or when a node's "
             "name holds a quotation mark or a backslash.",
             error.errorString().toStdString(), error.offset);
    const QJsonArray list = document.isArray() ? document.array() : document["traceEvents"_L1].toArray();

    RuntimeEvents events;
    std::vector<Event> runs;
    std::vector<Event> calls;
    QHash<QString, std::size_t> known;
    constexpr auto ending = "_kernel_time"_L1;
    for (qsizetype order = 0; order < list.size(); ++order) {
        const QJsonObject each = list[order].toObject();
        const QString name = each["name"_L1].toString();
        const auto number = [&each](QLatin1StringView key) {
            constexpr double longest = 1e17;
            return static_cast<qint64>(std::clamp(each[key].toDouble(), 0.0, longest));
        };
        Event event{number("ts"_L1), number("dur"_L1), number("tid"_L1), order};
        if (name == "model_run"_L1) {
            runs.push_back(event);
        } else if (name.startsWith("model_loading"_L1) || name == "session_initialization"_L1) {
            events.loadMs += milliseconds(event.duration);
        } else if (name.endsWith(ending)) {
            const QJsonValue arguments = each["args"_L1];
            if (!known.contains(name)) {
                known[name] = events.kernels.size();
                const std::string provider = arguments["provider"_L1].toString().toStdString();
                events.kernels.push_back({name.chopped(ending.size()).toStdString(),
                                          arguments["op_name"_L1].toString().toStdString(),
                                          provider.empty() ? provider : providerTitle(provider)});
            }
            event.kernel = known[name];
            calls.push_back(event);
        }
    }
    if (runs.empty())
        fail(
            "It holds no whole run of ONNX Runtime: it has no event \"model_run\". The runtime stops recording after a "
            "million events.");

    std::ranges::sort(calls, {}, [](const Event& event) { return std::pair(event.start, -event.order); });
    std::ranges::sort(runs, {}, &Event::start);
    auto next = calls.begin();
    for (const Event& run : runs) {
        const auto first =
            std::find_if(next, calls.end(), [&run](const Event& call) { return call.start >= run.start; });
        next = std::find_if(first, calls.end(),
                            [&run](const Event& call) { return call.start > run.end() + 1 || call.order > run.order; });
        events.runs.push_back(runOf(run, {first, next}));
    }
    return events;
}

} // namespace graft
