#include "ui/workspace/shown_value.h"

#include "core/tensor/dequantising.h"
#include "core/tensor/stored_data.h"
#include "ui/look/display_text.h"

namespace graft {

namespace {

Hash keyOfWeight(const Model& model, ValueId id) {
    const Value& value = model.value(id);
    const NodeId producer = model.producer(id);
    return hashOf(id.index, producer ? model.node(producer).proto->SerializeAsString() : value.serializedWeight());
}

} // namespace

ShownValue::ShownValue(Document& document, RunController& run) : m_document(document), m_run(run) {
    m_outdated.setSingleShot(true);
    connect(&m_outdated, &QTimer::timeout, this, &ShownValue::load);
    connect(&run, &RunController::valuesOutdated, &m_outdated, qOverload<>(&QTimer::start));
    m_slowness.setSingleShot(true);
    m_slowness.setInterval(100);
    connect(&m_slowness, &QTimer::timeout, this, [this] {
        if (std::exchange(m_showsPreviousValue, false))
            m_value = {};
        m_instead = isWeight() ? "Reading…" : "Computing…";
        m_canCompute = false;
        Q_EMIT changed();
    });
    connect(&run, &RunController::stopped, this, [this] {
        m_computes = false;
        m_outdated.start();
    });
}

void ShownValue::show(std::vector<ValueId> choices, ValueId id, bool computes) {
    m_choices = std::move(choices);
    m_computes = computes;
    if (std::exchange(m_id, id) != id) {
        m_job.abandon();
        m_run.forgetFetch(this);
        m_showsPreviousValue = true;
    }
    m_outdated.start();
    Q_EMIT choicesChanged();
}

void ShownValue::setViewed(const QObject* viewer, bool isViewed) {
    if (isViewed && m_viewers.insert(viewer).second && m_viewers.size() == 1)
        m_outdated.start();
    if (!isViewed)
        m_viewers.erase(viewer);
}

void ShownValue::setShowsReals(bool shows) {
    m_showsReals = shows;
    m_outdated.start();
}

bool ShownValue::isWeight() const {
    const Model& model = m_document.model();
    return model.has(m_id) && hasStoredData(model, m_id) && !m_run.seen()[m_id].isOverwritten;
}

bool ShownValue::isQuantised() const {
    return m_document.model().has(m_id) && quantisationOf(m_document.model(), m_id);
}

void ShownValue::take(StoredValue value, const QString& instead, bool canCompute) {
    m_value = std::move(value);
    m_instead = instead;
    m_canCompute = canCompute;
    m_isLoading = m_showsPreviousValue = false;
    m_slowness.stop();
    Q_EMIT changed();
}

void ShownValue::load() {
    const Model& model = m_document.model();
    m_job.abandon();
    m_run.forgetFetch(this);
    if (!model.has(m_id) || m_viewers.empty())
        return take({}, "Select a node or an edge to see its values.");
    if (!isWeight() && !m_computes && !m_run.seen()[m_id].summary)
        return take({},
                    m_run.isActive() ? "The run has not come this far."
                                     : "Run (F5), Step (F10), or click any edge to see its value.",
                    true);

    std::vector<ValueId> ids{m_id};
    if (const std::optional<Quantisation> how = showsReals() ? quantisationOf(model, m_id) : std::nullopt)
        ids.append_range(std::array{how->scale, how->zeroPoint});
    std::erase(ids, ValueId{});
    m_isLoading = true;
    m_slowness.start();
    if (isWeight() && std::ranges::all_of(ids, [&model](ValueId id) { return hasStoredData(model, id); }))
        return finish(ids, {});
    m_run.fetch(
        ids, this, [this, ids](std::vector<StoredValue> values) { finish(ids, std::move(values)); },
        [this](const QString& failure) {
            if (!failure.isEmpty())
                take({}, failure);
        });
}

/// Reads the weights if there are no `known` values, and makes reals of the first if there are several.
void ShownValue::finish(std::vector<ValueId> ids, std::vector<StoredValue> known) {
    const Model& model = m_document.model();
    if (!std::ranges::all_of(ids, [&model](ValueId id) { return model.has(id); }))
        return;
    Hash key;
    for (std::size_t k = 0; k < ids.size(); ++k)
        key.add(known.empty() ? keyOfWeight(model, ids[k]) : known[k].key);
    if (m_value.summary && m_value.key == key)
        return take(m_value);
    if (known.size() == 1)
        return take({key, known.front().datum, known.front().summary});
    m_job.start(
        [model, key, ids = std::move(ids), known = std::move(known)](const Progress& progress) {
            const auto tensorAt = [&](std::size_t k) {
                return known.empty() ? loadStoredData(model, ids[k]) : known[k].datum.tensor;
            };
            Datum datum{.tensor = tensorAt(0)};
            if (const std::optional<Quantisation> how =
                    ids.size() > 1 ? quantisationOf(model, ids.front()) : std::nullopt)
                datum.tensor = dequantised(datum.tensor, *how, tensorAt(1),
                                           ids.size() > 2 ? std::optional(tensorAt(2)) : std::nullopt, progress);
            return StoredValue{key, datum, ValueSummary::of(datum, progress)};
        },
        [this](StoredValue value) { take(std::move(value)); },
        [this](const std::exception& error) { take({}, toDisplayText(error.what())); });
}

} // namespace graft
