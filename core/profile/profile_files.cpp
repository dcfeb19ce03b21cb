#include "core/profile/profile_files.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/io/onnx_text.h"
#include "core/io/save.h"
#include "core/model/naming.h"
#include "core/profile/drift.h"
#include "core/tensor/slice.h"

#include <QJsonDocument>

namespace graft {

namespace {

QJsonValue numberOrNull(const std::optional<double>& number) {
    return number ? QJsonValue(*number) : QJsonValue();
}

/// Where the noise is not known, its key is left out.
QJsonObject withNoise(QJsonObject object, const char* key, const Timing& time) {
    if (time.noise)
        object[key] = *time.noise;
    return object;
}

QJsonObject latencyJson(const Latency& latency) {
    return withNoise({{"median", latency.median},
                      {"p95", latency.p95},
                      {"spread", latency.spread},
                      {"min", latency.least},
                      {"runs", static_cast<qint64>(latency.runs)}},
                     "noise", latency);
}

QJsonObject changeJson(const Timing& now, const Timing& before, const Drift& drift) {
    constexpr std::array verdictNames{"same", "slower", "faster", "unclear"};
    return {{"time_ms", before.median},
            {"spread_ms", before.spread},
            {"machine_factor", drift.likely},
            {"is_beyond_noise", now.differsFrom(before, drift)},
            {"verdict", verdictNames[std::to_underlying(now.verdictAgainst(before, drift))]}};
}

QJsonObject rowJson(const ProfileRow& row) {
    QJsonObject object{{"name", json(row.name)},
                       {"time_ms", row.time.median},
                       {"spread_ms", row.time.spread},
                       {"flops", numberOrNull(row.effort.flops)},
                       {"bytes", numberOrNull(row.effort.bytes)},
                       {"ran_on", json(row.place)}};
    if (!row.opType.empty()) {
        object["op_type"] = json(row.opType);
        object["kernel"] = json(row.kernel);
    }
    if (row.before)
        object["before"] = changeJson(row.time, *row.before, row.drift);
    return withNoise(object, "noise_ms", row.time);
}

QJsonArray rowsJson(const std::vector<ProfileRow>& rows) {
    QJsonArray array;
    for (const ProfileRow& row : rows)
        array.append(rowJson(row));
    return array;
}

/// These are under "settings", and the others under "more_settings".
constexpr std::array<std::string_view, 3> mainSettings{"optimisation", "threads", "engine"};

void addSetup(QJsonObject& object, const ProfileSetup& setup, const MachineState& machine) {
    QJsonObject sizes;
    for (const auto& [name, size] : setup.sizes)
        sizes[json(name)] = static_cast<qint64>(size);
    object["sizes"] = sizes;
    if (setup.isImported)
        return;
    QJsonArray inputs;
    for (const ProfiledInput& input : setup.inputs) {
        QJsonArray shape;
        for (const std::int64_t dim : input.dims)
            shape.append(static_cast<qint64>(dim));
        inputs.append(QJsonObject{
            {"name", json(input.name)}, {"type", json(input.type)}, {"shape", shape}, {"digest", json(input.digest)}});
    }
    object["inputs"] = inputs;
    QJsonObject settings;
    QJsonObject moreSettings;
    for (const auto& [key, text] : setup.settings) {
        QJsonObject& group = std::ranges::contains(mainSettings, key) ? settings : moreSettings;
        const std::optional<int> count = key == "threads" || key == "warm_up" ? parseNumber<int>(text) : std::nullopt;
        group[json(key)] = count ? QJsonValue(*count) : json(text);
    }
    object["settings"] = settings;
    object["more_settings"] = moreSettings;
    object["machine"] = QJsonObject{{"name", json(setup.machine)},
                                    {"flops_per_second", machine.flopsPerSecond},
                                    {"waiting", machine.waiting},
                                    {"profiled_waiting", machine.profiledWaiting}};
}

std::optional<double> numberOf(const QJsonValue& value) {
    return value.isDouble() ? std::optional(value.toDouble()) : std::nullopt;
}

std::string stringOf(const QJsonValue& value) {
    return value.toVariant().toString().toStdString();
}

Timing timingOf(const QJsonValue& row) {
    return {row["time_ms"].toDouble(), row["spread_ms"].toDouble(), numberOf(row["noise_ms"])};
}

ProfileSetup setupOf(const QJsonDocument& file) {
    ProfileSetup setup{.machine = stringOf(file["machine"]["name"]), .isImported = !file["settings"].isObject()};
    for (const QJsonValue entry : file["inputs"].toArray()) {
        ProfiledInput input{
            .name = stringOf(entry["name"]), .type = stringOf(entry["type"]), .digest = stringOf(entry["digest"])};
        for (const QJsonValue dim : entry["shape"].toArray())
            input.dims.push_back(dim.toInteger());
        setup.inputs.push_back(std::move(input));
    }
    for (const auto& [name, size] : file["sizes"].toObject().asKeyValueRange())
        setup.sizes[name.toString().toStdString()] = size.toInteger();
    for (const char* group : {"settings", "more_settings"})
        for (const auto& [key, value] : file[group].toObject().asKeyValueRange())
            setup.settings[key.toString().toStdString()] = stringOf(value);
    return setup;
}

QJsonDocument readProfileJson(const std::filesystem::path& path) {
    QJsonParseError error;
    QJsonDocument file = QJsonDocument::fromJson(QByteArray::fromStdString(readTextFile(path)), &error);
    if (file["latency_ms"]["median"].toDouble() > 0)
        return file;
    std::string cause = "It has no median under \"latency_ms\".";
    if (file.isNull())
        cause = formatted("It is not JSON: {} at byte {}.", error.errorString().toStdString(), error.offset);
    else if (file["sweep"].isObject())
        cause = "It is a sweep.";
    else if (file.isArray() || file["traceEvents"].isArray())
        cause = "It is a trace. If ONNX Runtime wrote it, --import with --json makes a profile of it.";
    fail("{} is not a profile as \"graft profile --json\" prints it. {}", path.string(), cause);
}

} // namespace

QJsonObject profileJson(const Profile& profile, const Baseline* baseline) {
    const Model& model = profile.model;
    std::map<QString, QJsonArray> lists{{"nodes", {}}, {"inner_nodes", {}}, {"removed_nodes", {}}};
    for (const GraphId graph : model.graphs()) {
        for (const ProfileRow& row : rowsByNode(profile, graph, baseline)) {
            QJsonObject object = rowJson(row);
            if (graph != model.main())
                object["graph"] = json(graphPath(model, graph));
            const char* list = graph == model.main() ? "nodes" : "inner_nodes";
            lists[row.nodes.empty() ? "removed_nodes" : list].append(object);
        }
    }
    QJsonObject object{
        {"latency_ms", latencyJson(profile.latency)},
        {"load_ms", profile.loadMs},
        {"peak_memory_bytes", profile.peakBytes > 0 ? static_cast<qint64>(profile.peakBytes) : QJsonValue()},
        {"kernel_ms", profile.kernelMs},
        {"runtime_ms", profile.untiedMs},
        {"runtime_kernels", rowsJson(rowsOfRuntime(profile))},
        {"partitions", rowsJson(rowsOfPartitions(profile))},
        {"op_types", rowsJson(rowsByOpType(profile, baseline))},
        {"groups", rowsJson(rowsByGroup(profile, Grouping(model, model.main()), baseline))}};
    for (const auto& [key, list] : lists)
        object[key] = list;
    addSetup(object, profile.setup, profile.machine);
    if (baseline) {
        QJsonObject before = changeJson(profile.latency, baseline->latency, latencyDrift(profile, *baseline));
        QJsonArray differences;
        for (const std::string& phrase : differencesBetween(profile.setup, baseline->setup))
            differences.append(json(phrase));
        before["differences"] = differences;
        object["before"] = before;
    }
    if (profile.peaks)
        object["peaks"] = QJsonObject{{"flops_per_second", profile.peaks->flopsPerSecond},
                                      {"bytes_per_second", profile.peaks->bytesPerSecond}};
    return object;
}

QJsonObject sweepJson(const SizeSweep& sweep) {
    QJsonArray points;
    for (std::size_t index = 0; index < sweep.latencies.size(); ++index)
        points.append(QJsonObject{{"size", static_cast<qint64>(sweep.sizes[index])},
                                  {"latency_ms", latencyJson(sweep.latencies[index])},
                                  {"per_second", sweep.perSecond(index)}});
    return {{"dimension", json(sweep.dimension)}, {"points", points}};
}

Baseline readBaseline(const std::filesystem::path& path, const Model& model) {
    const QJsonDocument file = readProfileJson(path);
    const QJsonValue latency = file["latency_ms"];
    const QJsonValue machine = file["machine"];
    Baseline baseline{
        .latency = {latency["median"].toDouble(), latency["spread"].toDouble(), numberOf(latency["noise"])},
        .setup = setupOf(file),
        .machine = {machine["flops_per_second"].toDouble(), machine["waiting"].toDouble(),
                    machine["profiled_waiting"].toDouble()}};
    std::map<QString, std::pair<GraphId, QHash<QString, NodeId>>> present;
    for (const GraphId graph : model.graphs()) {
        auto& [own, nodes] = present[json(graphPath(model, graph))];
        own = graph;
        for (const NodeId id : model.nodes(graph))
            nodes[json(nodeReference(model, id))] = id;
    }
    for (const char* list : {"nodes", "inner_nodes"}) {
        for (const QJsonValue row : file[list].toArray()) {
            const auto& [graph, nodes] = present[row["graph"].toString("main")];
            if (row["time_ms"].toDouble() > 0)
                baseline.nodes.push_back({nodes.value(row["name"].toString()),
                                          graph,
                                          row["name"].toString().toStdString(),
                                          row["op_type"].toString().toStdString(),
                                          timingOf(row),
                                          {numberOf(row["flops"]), numberOf(row["bytes"])}});
        }
    }
    for (const QJsonValue row : file["op_types"].toArray())
        baseline.opTypes[row["name"].toString().toStdString()] = timingOf(row);
    return baseline;
}

std::string profileCsv(const Profile& profile, const Baseline* baseline) {
    const auto count = [](const std::optional<double>& number) { return number ? formatted("{:.0f}", *number) : ""; };
    std::vector<ProfileRow> rows = rowsByNode(profile, profile.model.main(), baseline);
    rows.append_range(rowsOfRuntime(profile));
    std::string text =
        formatted("name,op_type,time_ms,spread_ms,flops,bytes,kernel,ran_on{}\n", baseline ? ",before_ms" : "");
    for (const ProfileRow& row : rows)
        text += formatted("{},{},{:.6f},{:.6f},{},{},{},{}{}\n", csvField(row.name, ','), csvField(row.opType, ','),
                          row.time.median, row.time.spread, count(row.effort.flops), count(row.effort.bytes),
                          csvField(row.kernel, ','), csvField(row.place, ','),
                          baseline ? formatted(",{:.6f}", row.before.value_or(Timing()).median) : "");
    return text;
}

std::string profileTrace(const Profile& profile) {
    const auto event = [](const QString& name, const QString& category, double start, double duration) {
        return QJsonObject{{"name", name},
                           {"cat", category},
                           {"ph", "X"},
                           {"pid", 1},
                           {"tid", 1},
                           {"ts", qRound64(start * 1000)},
                           {"dur", qRound64(duration * 1000)}};
    };
    QJsonArray events{event("run", "Run", 0, profile.timeline.duration)};
    // Rounding can make an event end after the next one starts, which Perfetto would drop as badly nested.
    std::vector<double> ends{profile.timeline.duration};
    const std::vector<KernelCall>& calls = profile.timeline.calls;
    std::vector<double> limits(calls.size(), profile.timeline.duration);
    std::vector<double> nextStarts;
    for (std::size_t index = calls.size(); index-- > 0;) {
        nextStarts.resize(calls[index].depth + 1, nextStarts.empty() ? profile.timeline.duration : nextStarts.back());
        limits[index] = std::exchange(nextStarts.back(), calls[index].start);
    }
    for (const auto& [call, limit] : std::views::zip(calls, limits)) {
        ends.resize(call.depth + 1, ends.back());
        ends.push_back(std::min({call.start + call.duration, limit, ends.back()}));
        const ProfiledKernel& kernel = profile.kernels[call.kernel];
        QJsonObject object = event(json(profile.label(kernel)), json(kernel.opType), std::min(call.start, ends.back()),
                                   std::max(0.0, ends.back() - call.start));
        object["args"] = QJsonObject{{"kernel", json(kernel.opType)}, {"ran_on", json(kernel.place)}};
        events.append(object);
    }
    return QJsonDocument({{"traceEvents", events}, {"displayTimeUnit", "ms"}})
        .toJson(QJsonDocument::Compact)
        .toStdString();
}

void saveOptimised(const Profile& profile, const std::filesystem::path& path, const Progress& progress) {
    if (!profile.optimised)
        fail("Only a profile that was measured here, on the CPU's provider, has an optimized model.");
    // Never as they are, since weights that the runtime left alone name files all over the machine.
    constexpr std::uint64_t largestInOneFile = 1'000'000'000;
    std::uint64_t bytes = 0;
    for (std::uint32_t blob = 0; blob < profile.optimised->blobCount(); ++blob)
        bytes += profile.optimised->blob({blob}).length;
    saveModel(
        *profile.optimised, path,
        {.progress = progress, .layout = bytes > largestInOneFile ? WeightLayout::DataFile : WeightLayout::OneFile});
}

} // namespace graft
