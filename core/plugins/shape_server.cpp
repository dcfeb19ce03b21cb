#include "core/plugins/shape_server.h"

#include <future>
#include <onnx/onnx_pb.h>

namespace graft {

ShapeServer::ShapeServer(std::filesystem::path library, RuntimeFactory runtimes)
    : m_library(std::move(library)), m_runtimes(std::move(runtimes)) {
    m_onThread.moveToThread(&m_thread);
    // It may be made on one thread and destroyed on another.
    m_thread.moveToThread(nullptr);
}

ShapeServer::~ShapeServer() {
    if (!m_thread.isRunning())
        return;
    onOwnThread([this] { m_runtime.reset(); });
    m_thread.quit();
    m_thread.wait();
}

void ShapeServer::onOwnThread(const std::function<void()>& work) {
    std::call_once(m_started, [this] { m_thread.start(); });
    std::packaged_task<void()> task(work);
    std::future<void> result = task.get_future();
    QMetaObject::invokeMethod(&m_onThread, [&task] { task(); }, Qt::BlockingQueuedConnection);
    // This throws what the work threw.
    result.get();
}

std::vector<onnx::TypeProto> ShapeServer::outputTypes(const std::string& model, std::chrono::seconds timeLimit) {
    std::vector<onnx::TypeProto> types;
    onOwnThread([&] {
        if (!m_runtime)
            m_runtime = m_runtimes();
        types = m_runtime->outputTypes({.bytes = model, .libraries = {m_library}}, timeLimit, {});
    });
    return types;
}

} // namespace graft
