#include "app/worker/server.h"

#include "app/worker/call.h"
#include "app/worker/checker.h"
#include "app/worker/libraries.h"
#include "app/worker/providers.h"
#include "app/worker/runtime_library.h"
#include "app/worker/sessions.h"
#include "app/worker/timing.h"
#include "app/worker/values.h"
#include "core/runtime/runtime.h"

#include <QCoreApplication>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// Empty for what is no tensor.
onnx::TypeProto toTypeProto(const Ort::TypeInfo& info) {
    onnx::TypeProto type;
    if (info.GetONNXType() != ONNX_TYPE_TENSOR)
        return type;
    const Ort::ConstTensorTypeAndShapeInfo tensor = info.GetTensorTypeAndShapeInfo();
    type.mutable_tensor_type()->set_elem_type(fromRuntimeType(tensor.GetElementType()));
    if (!tensor.HasShape())
        return type;
    onnx::TensorShapeProto& shape = *type.mutable_tensor_type()->mutable_shape();
    for (const auto& [size, name] : std::views::zip(tensor.GetShape(), tensor.GetSymbolicDimensions())) {
        onnx::TensorShapeProto::Dimension& dim = *shape.add_dim();
        if (size >= 0)
            dim.set_dim_value(size);
        else if (name && *name)
            dim.set_dim_param(name);
    }
    return type;
}

} // namespace

// A worker that follows a dead one must not write over that one's files, which Graft may still have mapped.
Server::Server(const std::filesystem::path& scratch, const std::filesystem::path& library)
    : m_codec(scratch, formatted("graft-out-{}", QCoreApplication::applicationPid())) {
    try {
        openRuntime(library);
    } catch (const SetupFailure& error) {
        m_setupFailure = error.what();
    }
}

std::string Server::answer(std::string_view requestBytes) {
    message::Reply failure;
    try {
        message::Request request;
        parseMessage(requestBytes, request);
        if (!m_setupFailure.empty())
            throw SetupFailure(m_setupFailure);
        return framed(perform(request));
    } catch (const SetupFailure& error) {
        failure.set_error(error.what());
        failure.set_is_setup_error(true);
    } catch (const Error& error) {
        failure.set_error(error.what());
    } catch (const std::exception& error) {
        failure.set_error(std::string("ONNX Runtime says: ") + error.what());
    }
    return framed(failure);
}

message::Reply Server::perform(const message::Request& request) {
    for (const std::uint64_t handle : request.unload()) {
        std::erase_if(m_held, [handle](const auto& entry) { return entry.second.handle == handle; });
        m_sessions.erase(handle);
    }

    message::Reply reply;
    switch (request.task_case()) {
    case message::Request::kLoad:
        m_sessions.emplace(request.load().handle(),
                           loadSession(request.load().model(), {SessionUse::Repeated}, &reply));
        break;
    case message::Request::kRun: {
        const auto loaded = m_sessions.find(request.run().handle());
        if (loaded == m_sessions.end())
            fail("The model is no longer loaded, since the runtime's process had to be started again.");
        run(loaded->second, loaded->first, request.run().call(), reply);
        break;
    }
    case message::Request::kRunOnce: {
        Ort::Session session = loadSession(request.run_once().model(), {}, &reply);
        run(session, 0, request.run_once().call(), reply);
        break;
    }
    case message::Request::kTime:
        *reply.mutable_timing() = timeModel(request.time(), m_codec);
        break;
    case message::Request::kOutputTypes: {
        const Ort::Session session = loadSession(request.output_types(), {});
        for (std::size_t slot = 0; slot < session.GetOutputCount(); ++slot)
            reply.add_output_types(toTypeProto(session.GetOutputTypeInfo(slot)).SerializeAsString());
        break;
    }
    case message::Request::kWriteOptimised:
        loadSession(request.write_optimised().model(), {.optimisedCopy = request.write_optimised().path()});
        break;
    case message::Request::kCheck:
        runChecker(request.check().proto());
        break;
    case message::Request::kDescribeLibrary:
        describeLibrary(request.describe_library(), reply);
        break;
    case message::Request::kAssignment:
        describeAssignment(request.assignment(), reply);
        break;
    case message::Request::kDescribeRuntime:
        reply.set_runtime_version(runtimeBase().GetVersionString());
        listProviders(reply);
        break;
    case message::Request::TASK_NOT_SET:
        fail("The worker was given no task.");
    }
    return reply;
}

/// An output may be a weight of the session or a feed of the call, so it is written while both live.
void Server::run(Ort::Session& session, std::uint64_t handle, const message::Call& call, message::Reply& reply) {
    // The files of the last reply belong to Graft now.
    m_codec.finishMessage();
    const OrtCall prepared(call, m_codec, m_held);
    std::vector<Ort::Value> outputs = prepared.runOn(session);
    auto output = outputs.begin();
    for (int slot = 0; slot < call.fetch_size(); ++slot)
        m_codec.write(toDatum(std::move(*output++)), *reply.add_values());
    for (const message::Call::Held& held : call.hold())
        m_held[held.key()] = {std::move(*output++), handle};
}

} // namespace graft
