#include "core/runtime/runtime.h"

namespace graft {

std::vector<Datum> Runtime::runAndKeep(const RuntimeRequest& request, const Progress& progress) {
    if (!keeps(request.model)) {
        m_keptHandle = load(request.model, progress);
        m_keptModel = request.model;
    }
    return run(m_keptHandle, request.call, progress);
}

bool Runtime::keeps(const RunnableModel& model) {
    return m_keptModel == model && isLoaded(m_keptHandle);
}

void Runtime::unloadKeptModel() {
    if (std::exchange(m_keptModel, std::nullopt))
        unload(m_keptHandle);
}

void requireUsable(Runtime& runtime, const Progress& progress) {
    try {
        runtime.check({}, progress);
    } catch (const RuntimeDeath& death) {
        throw SetupFailure(
            formatted("Cannot load the runtime {}. {}", runtime.install().library.string(), death.what()));
    } catch (const RuntimeFailure&) {
        return; // It has answered, if only that an empty model is none.
    }
}

} // namespace graft
