#pragma once

#include "core/base/hashing.h"
#include "core/model/records.h"
#include "core/tensor/statistics.h"

#include <list>
#include <unordered_map>

namespace graft {

/// What is worth knowing of a value after its data is gone.
struct ValueSummary {
    /// "float32 1×3".
    std::string type;
    Statistics statistics;
    /// "[1, 3, 224]", where there are that few.
    std::string elements;

    static Shared<ValueSummary> of(const Datum& datum, const Progress& progress = {});
    /// The elements, else the statistics.
    std::string text() const { return elements.empty() ? statisticsText(statistics) : elements; }
};

struct StoredValue {
    /// Stands for how it was computed, so equal keys mean equal data.
    Hash key;
    Datum datum;
    Shared<ValueSummary> summary;
};

/// Keeps its value from being dropped.
using Held = std::shared_ptr<StoredValue>;

/// Computed values under a memory budget. Beyond it those that were used longest ago are dropped, to be computed again
/// if they are asked for. Those that are held go to files instead.
class ValueStore {
public:
    static constexpr std::uint64_t usualBudget = 512'000'000;

    explicit ValueStore(std::filesystem::path scratch) : m_scratch(std::move(scratch)) {}

    void setBudget(std::uint64_t bytes);
    std::uint64_t bytesInMemory() const { return m_bytes; }
    /// Null if there is none.
    Held find(Hash key);
    Held put(Hash key, Datum datum);

private:
    struct Recent {
        Held value;
        std::uint64_t cost = 0;
    };
    struct Slot {
        std::weak_ptr<StoredValue> value;
        std::optional<std::list<Recent>::iterator> recent;
    };

    void touch(Slot& slot, const Held& value);
    void trim();
    void spill(Datum& datum);

    std::filesystem::path m_scratch;
    std::uint64_t m_budget = usualBudget;
    std::uint64_t m_bytes = 0;
    /// The oldest first.
    std::list<Recent> m_recent;
    std::unordered_map<Hash, Slot> m_slots;
    std::size_t m_slotsAtSweep = 0;
};

} // namespace graft
