#include "core/runtime/resident_model.h"

namespace graft {

ResidentModel::ResidentModel(const Model& model, const Shapes& shapes, Runtime& runtime, std::vector<ValueId> wanted,
                             RuntimeOptions options)
    : m_runtime(runtime),
      m_copier(model, shapes, runtime.scratch()),
      m_wanted(std::move(wanted)),
      m_options(std::move(options)) {
    std::set<ValueId> seen;
    std::erase_if(m_wanted, [&seen](ValueId id) { return !id || !seen.insert(id).second; });
    if (m_wanted.empty())
        fail("The model has no outputs, so there is nothing to run.");
}

ResidentModel::~ResidentModel() {
    if (m_handle)
        m_runtime.unload(*m_handle);
}

void ResidentModel::load(const ValueData& inputs, const Progress& progress) {
    if (m_handle && m_runtime.isLoaded(*m_handle))
        return;
    std::vector<ValueId> computed = m_wanted;
    std::erase_if(computed, [&inputs](ValueId id) { return inputs.contains(id); });
    if (computed.empty())
        fail("The model only hands its inputs on, so there is nothing to run.");
    const RuntimeRequest request =
        m_copier.request(neededNodes(m_copier.model(), computed), inputs, computed, m_options);
    m_usedInputs.insert_range(request.call.feeds | std::views::keys);
    try {
        m_handle = m_runtime.load(request.model, progress);
    } catch (const RuntimeFailure& error) {
        rethrowTranslated(m_copier, error);
    }
    // The runtime reads weights by path, so a file that changed meanwhile may have given it other ones.
    m_copier.requireWeightsUnchanged();
}

ValueData ResidentModel::run(const ValueData& inputs, const Progress& progress, const Holding& holding) {
    // With held inputs the model has run before, and what a new process lacks is told by that process.
    if (holding.inputs.empty() || !m_handle)
        load(inputs, progress);
    const auto nameOf = [this](ValueId id) { return m_copier.model().value(id).name; };
    RunCall call;
    for (const auto& [id, datum] : inputs)
        if (m_usedInputs.contains(nameOf(id)))
            call.feeds.emplace_back(nameOf(id), datum);
    for (const auto& [id, key] : holding.inputs)
        if (m_usedInputs.contains(nameOf(id)))
            call.heldFeeds.emplace_back(nameOf(id), key);

    ValueData values;
    std::vector<ValueId> fetched;
    for (const ValueId id : m_wanted) {
        if (inputs.contains(id)) {
            values[id] = inputs.at(id);
        } else if (holding.outputs.contains(id)) {
            call.hold.emplace_back(nameOf(id), holding.outputs.at(id));
        } else {
            fetched.push_back(id);
            call.fetch.push_back(nameOf(id));
        }
    }
    try {
        std::vector<Datum> results = m_runtime.run(m_handle.value_or(ModelHandle{}), call, progress);
        for (auto&& [id, datum] : std::views::zip(fetched, results))
            values[id] = std::move(datum);
    } catch (const RuntimeFailure& error) {
        rethrowTranslated(m_copier, error);
    }
    return values;
}

} // namespace graft
