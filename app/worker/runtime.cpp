#include "app/worker/runtime.h"

#include "app/worker/libraries.h"
#include "app/worker/sessions.h"
#include "app/worker/values.h"
#include "core/base/error.h"

#include <QCborArray>
#include <QCborMap>
#include <QElapsedTimer>
#include <onnx/onnx_pb.h>

#include <fstream>

namespace graft {
using namespace Qt::StringLiterals;

namespace {

/// A request's feeds and fetches as the runtime takes them.
class Call {
public:
    explicit Call(const RunRequest& request) {
        for (const auto& [name, datum] : request.feeds) {
            // The runtime crashes on an empty optional, and takes an omitted input for one.
            if (datum.kind == Datum::Kind::EmptyOptional)
                continue;
            m_inputNames.push_back(name.c_str());
            m_inputs.push_back(toValue(datum));
        }
        for (const std::string& name : request.fetch)
            m_outputNames.push_back(name.c_str());
    }

    std::vector<Ort::Value> on(Ort::Session& session) const {
        return session.Run({}, m_inputNames.data(), m_inputs.data(), m_inputs.size(), m_outputNames.data(),
                           m_outputNames.size());
    }

private:
    std::vector<const char*> m_inputNames;
    std::vector<Ort::Value> m_inputs;
    std::vector<const char*> m_outputNames;
};

std::vector<Datum> run(const RunRequest& request) {
    // An output may be a weight that the session has mapped, so each result keeps the session alive.
    const std::shared_ptr<Ort::Session> session = sessionFor(request);
    std::vector<Datum> values;
    for (Ort::Value& output : Call(request).on(*session)) {
        Bytes& bytes = values.emplace_back(toDatum(std::move(output))).tensor.bytes;
        bytes = Bytes(std::make_shared<std::pair<std::shared_ptr<Ort::Session>, Bytes>>(session, bytes), bytes.view());
    }
    return values;
}

QCborArray outputTypes(const Ort::Session& session) {
    QCborArray types;
    for (std::size_t slot = 0; slot < session.GetOutputCount(); ++slot) {
        const Ort::TypeInfo info = session.GetOutputTypeInfo(slot);
        onnx::TypeProto type;
        if (info.GetONNXType() == ONNX_TYPE_TENSOR) {
            const Ort::ConstTensorTypeAndShapeInfo tensor = info.GetTensorTypeAndShapeInfo();
            type.mutable_tensor_type()->set_elem_type(fromRuntimeType(tensor.GetElementType()));
            if (tensor.HasShape())
                type.mutable_tensor_type()->mutable_shape();
            for (const auto& [size, name] : std::views::zip(tensor.GetShape(), tensor.GetSymbolicDimensions())) {
                onnx::TensorShapeProto::Dimension& dim = *type.mutable_tensor_type()->mutable_shape()->add_dim();
                if (size >= 0)
                    dim.set_dim_value(size);
                else if (name && *name)
                    dim.set_dim_param(name);
            }
        }
        types.append(asCbor(type.SerializeAsString()));
    }
    return types;
}

/// Not getrusage's figure, which starts at that of the process that started this one. 0 where it cannot be told.
qint64 peakResidentBytes() {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    qint64 kibibytes = 0;
    status >> kibibytes;
    return kibibytes * 1024;
}

/// How long all threads of this process have been ready to run with no core to run on. 0 where it cannot be told.
double waitedMilliseconds() {
    double nanoseconds = 0;
    std::error_code unknown;
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", unknown)) {
        double running = 0;
        double waiting = 0;
        std::ifstream(thread.path() / "schedstat") >> running >> waiting;
        nanoseconds += waiting;
    }
    return nanoseconds / 1e6;
}

QCborMap time(const RunRequest& request) {
    const auto milliseconds = [](const QElapsedTimer& timer) {
        return static_cast<double>(timer.nsecsElapsed()) / 1e6;
    };
    environment();
    QElapsedTimer timer;
    timer.start();
    const std::shared_ptr<Ort::Session> session = sessionFor(request);
    QCborMap report{{"load"_L1, milliseconds(timer)}};
    const Call call(request);
    const Repeats& repeats = request.repeats;
    for (int run = 0; run < repeats.warmUp; ++run)
        call.on(*session);
    QElapsedTimer allRuns;
    allRuns.start();
    const double waitedBefore = waitedMilliseconds();
    QCborArray runs;
    for (double spent = 0; runs.size() < repeats.fewest || (runs.size() < repeats.most && spent < repeats.seconds);) {
        timer.start();
        const std::vector<Ort::Value> outputs = call.on(*session);
        runs.append(milliseconds(timer));
        spent += runs.last().toDouble() / 1000;
    }
    const double waited = std::max(0.0, waitedMilliseconds() - waitedBefore);
    report["waiting"_L1] = waited / milliseconds(allRuns);
    report["runs"_L1] = runs;
    report["version"_L1] = asCbor(Ort::GetVersionString());
    report["peak"_L1] = peakResidentBytes();
    if (!request.profilePrefix.empty())
        report["events"_L1] = asCbor(session->EndProfilingAllocated(Ort::AllocatorWithDefaultOptions()).get());
    return report;
}

} // namespace

RunReply perform(const RunRequest& request) {
    switch (request.task) {
    case RunRequest::Task::Run:
        return {.values = run(request)};
    case RunRequest::Task::Load:
        return {.report = outputTypes(*sessionFor(request))};
    case RunRequest::Task::Check:
        runChecker(request.model);
        return {};
    case RunRequest::Task::Time:
        return {.report = time(request)};
    case RunRequest::Task::Describe:
        return {.report = describeLibrary(request.plugins.at(0))};
    case RunRequest::Task::ListProviders:
        QCborArray names;
        for (const std::string& name : providerNames())
            names.append(asCbor(name));
        return {.report = names};
    }
    fail("The worker has no such task.");
}

} // namespace graft
