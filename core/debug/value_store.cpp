#include "core/debug/value_store.h"

#include "core/base/format.h"
#include "core/io/scratch_files.h"

#include "core/base/text.h"
#include <atomic>

namespace graft {

Shared<ValueSummary> ValueSummary::of(const Datum& datum, const Progress& progress) {
    constexpr std::size_t maxSpelt = 6;
    const Tensor& tensor = datum.tensor;
    ValueSummary summary{describe(datum), statisticsOf(datum, progress)};
    if (datum.kind == Datum::Kind::Tensor && tensor.count() <= maxSpelt) {
        constexpr std::size_t longestString = 40;
        const std::string list = joined(std::views::iota(std::size_t{0}, tensor.count()), ", ", [&](std::size_t i) {
            return tensor.type == dtype::string ? tensor.strings[i].substr(0, longestString) : briefElement(tensor, i);
        });
        summary.elements = tensor.dims.empty() ? list : "[" + list + "]";
    }
    return share(std::move(summary));
}

void ValueStore::setBudget(std::uint64_t bytes) {
    m_budget = bytes;
    trim();
}

Held ValueStore::find(Hash key) {
    const auto slot = m_slots.find(key);
    Held value = slot == m_slots.end() ? nullptr : slot->second.value.lock();
    if (value)
        touch(slot->second, value);
    return value;
}

Held ValueStore::put(Hash key, Datum datum) {
    Shared<ValueSummary> summary = ValueSummary::of(datum);
    auto value = std::make_shared<StoredValue>(key, std::move(datum), std::move(summary));
    Slot& slot = m_slots[key];
    if (slot.recent) {
        m_bytes -= (*slot.recent)->cost;
        m_recent.erase(*slot.recent);
    }
    touch(slot = {value}, value);
    trim();
    return value;
}

void ValueStore::touch(Slot& slot, const Held& value) {
    if (slot.recent) {
        m_recent.splice(m_recent.end(), m_recent, *slot.recent);
        return;
    }
    // A process may map about 65,000 files, which a large budget must not outgrow.
    constexpr std::uint64_t maxMapped = 20'000;
    constexpr std::uint64_t overhead = 600;
    const std::uint64_t least = value->datum.tensor.bytes.file().empty() ? 0 : m_budget / maxMapped;
    slot.recent = m_recent.insert(m_recent.end(), {value, std::max(least, byteCount(value->datum) + overhead)});
    m_bytes += m_recent.back().cost;
}

void ValueStore::trim() {
    while (m_bytes > m_budget) {
        const Recent oldest = std::move(m_recent.front());
        m_recent.pop_front();
        m_bytes -= oldest.cost;
        m_slots[oldest.value->key].recent.reset();
        if (oldest.value.use_count() > 1)
            spill(oldest.value->datum);
    }
    if (m_slots.size() > 2 * m_slotsAtSweep) {
        std::erase_if(m_slots, [](const auto& entry) { return entry.second.value.expired(); });
        m_slotsAtSweep = m_slots.size();
    }
}

/// A fresh mapping takes no memory until it is read.
void ValueStore::spill(Datum& datum) {
    constexpr std::size_t smallestSpilled = 1 << 16;
    static std::atomic<std::uint64_t> nextFile;
    for (Datum& item : datum.items)
        spill(item);
    Bytes& bytes = datum.tensor.bytes;
    if (bytes.view().size() < smallestSpilled)
        return;
    const std::filesystem::path path = m_scratch / formatted("graft-spilled-{}", nextFile++);
    std::error_code unlinked;
    std::filesystem::create_hard_link(bytes.file(), path, unlinked);
    if (unlinked)
        writeScratchFile(path, bytes.view());
    bytes = mapScratchFile(path, true);
}

} // namespace graft
