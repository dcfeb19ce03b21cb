#pragma once

#include "core/runtime/runtime.h"

#include <QObject>
#include <QThread>

#include <mutex>

namespace graft {

/// Runs the shape functions of one library. Inference works on many threads and a Runtime on only one, so this gives
/// the Runtime a thread of its own. Both start with the first question.
class ShapeServer {
public:
    ShapeServer(std::filesystem::path library, RuntimeFactory runtimes);
    ~ShapeServer();
    ShapeServer(const ShapeServer&) = delete;
    ShapeServer& operator=(const ShapeServer&) = delete;

    /// The types of the outputs of a serialized model. Any thread may ask. Throws as a Runtime does.
    std::vector<onnx::TypeProto> outputTypes(const std::string& model, std::chrono::seconds timeLimit);

private:
    /// Waits for the work, and throws what it throws.
    void onOwnThread(const std::function<void()>& work);

    std::filesystem::path m_library;
    RuntimeFactory m_runtimes;
    std::once_flag m_started;
    QThread m_thread;
    QObject m_onThread;
    std::unique_ptr<Runtime> m_runtime;
};

} // namespace graft
