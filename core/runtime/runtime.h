#pragma once

#include "core/base/progress.h"
#include "core/runtime/custom_op.h"
#include "core/runtime/requests.h"
#include "core/runtime/runtime_install.h"

#include <chrono>

namespace graft {

/// The runtime refused a model or its inputs. The message is in the runtime's own words.
class RuntimeFailure : public Error {
public:
    using Error::Error;
};

/// The runtime or the provider cannot be started, whatever the model. It is no RuntimeFailure, so that no node is
/// blamed.
class SetupFailure : public Error {
public:
    using Error::Error;
};

/// The runtime ended in the middle of a request. The next request starts it again.
class RuntimeDeath : public RuntimeFailure {
public:
    RuntimeDeath(const std::string& message, bool wasKilled) : RuntimeFailure(message), m_wasKilled(wasKilled) {}

    /// True if it was ended from outside, as for want of memory, and did not crash.
    bool wasKilled() const { return m_wasKilled; }

private:
    bool m_wasKilled;
};

/// The runtime did not answer in the time that it was given.
class RuntimeHang : public RuntimeDeath {
public:
    RuntimeHang() : RuntimeDeath("The runtime's process gave no answer, and was ended.", true) {}
};

/// Names a model that a Runtime holds loaded.
enum class ModelHandle : std::uint64_t {};

/// The one way to foreign code: ONNX Runtime, custom-op libraries and ONNX's checker. A crash or a hang of that code
/// is an exception here.
///
/// Calls block, and throw RuntimeFailure or Cancelled. All calls on one Runtime must come from one thread, which also
/// destroys it.
class Runtime {
public:
    Runtime() = default;
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;
    virtual ~Runtime() = default;

    virtual ModelHandle load(const RunnableModel& model, const Progress& progress) = 0;
    /// False after unload(), and after the runtime has died or been stopped.
    virtual bool isLoaded(ModelHandle handle) = 0;
    /// Its memory is free before the next request starts.
    virtual void unload(ModelHandle handle) = 0;
    /// Returns the values in the order of the call's `fetch`.
    virtual std::vector<Datum> run(ModelHandle handle, const RunCall& call, const Progress& progress) = 0;

    /// Loads, runs and unloads in one request. It is set up to start quickly, as a step of the debugger needs.
    virtual std::vector<Datum> runOnce(const RuntimeRequest& request, const Progress& progress) = 0;
    /// For a row of runs of one model, which is loaded only for the first. It stays loaded until any other model is.
    std::vector<Datum> runAndKeep(const RuntimeRequest& request, const Progress& progress);
    /// Whether runAndKeep() would find this model loaded.
    bool keeps(const RunnableModel& model);

    /// Loads the model as any program would, and times its runs.
    virtual TimedRuns time(const RuntimeRequest& request, const Repeats& repeats, bool withProfiler,
                           const Progress& progress) = 0;
    /// Loads the model, and returns the types that the runtime infers for its outputs. With a `timeLimit` above zero it
    /// may throw RuntimeHang.
    virtual std::vector<onnx::TypeProto> outputTypes(const RunnableModel& model, std::chrono::seconds timeLimit,
                                                     const Progress& progress) = 0;
    /// Writes the model as the runtime has optimised it.
    virtual void writeOptimised(const RunnableModel& model, const std::filesystem::path& path,
                                const Progress& progress) = 0;
    /// Throws what ONNX's checker has against the model.
    virtual void check(const RunnableModel& model, const Progress& progress) = 0;
    virtual LibraryContents describeLibrary(const std::filesystem::path& path, std::chrono::seconds timeLimit,
                                            const Progress& progress) = 0;
    /// Loads the model, and tells which provider took each node.
    virtual ProviderAssignment assignment(const RunnableModel& model, const Progress& progress) = 0;
    /// Throws if the build cannot be loaded, or is too old.
    virtual RuntimeFacts facts(const Progress& progress) = 0;

    /// The title of the provider that was last asked for, if it has taken no node so far. Else empty.
    virtual std::string idleProvider() const = 0;

    virtual RuntimeInstall install() const = 0;
    /// Another Runtime with the same plugins, on that build.
    virtual std::unique_ptr<Runtime> onInstall(const RuntimeInstall& install) const = 0;
    /// From now on a call with no limit of its own throws RuntimeHang after that time. Zero is never.
    virtual void setTimeLimit(std::chrono::seconds timeLimit) = 0;

    /// A private folder for files that the runtime is to read or write. It lasts as long as this object.
    virtual const std::filesystem::path& scratch() const = 0;
    /// Changes whenever the same request could give another result, as when a plugin has been loaded anew.
    virtual std::uint64_t revision() const = 0;

protected:
    /// An implementation calls this before it loads any model, so that two large ones are not held by accident.
    void unloadKeptModel();

private:
    std::optional<RunnableModel> m_keptModel;
    ModelHandle m_keptHandle{};
};

inline std::string idleProviderText(std::string_view provider) {
    return formatted("{} took none of the nodes, so all ran on the CPU. The placement tells why.", provider);
}

/// Makes a fresh Runtime, on any thread. The window and the command line each have one, and hand it to their work.
using RuntimeFactory = std::function<std::unique_ptr<Runtime>()>;

/// Throws SetupFailure if its build does not load, crashes as it loads, or is too old. It loads no plugin provider.
void requireUsable(Runtime& runtime, const Progress& progress);

} // namespace graft
