#include "core/rewrite/sizes/size_trace.h"

#include "core/infer/dim_formulas.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/type_text.h"

namespace graft {

SizeTrace::SizeTrace(Model probed, const Probes& probes, const Decisions& decisions, const Progress& progress)
    : m_original(probed),
      m_model(std::move(probed)),
      m_probes(probes),
      m_decisions(decisions),
      m_progress(progress),
      m_shapes(m_model, {}, progress) {}

Formulas SizeTrace::dimsOf(ValueId id) const {
    const onnx::TensorShapeProto* shape = shapeOf(m_shapes.type(id));
    return shape ? readDims(*shape) : Formulas();
}

Formulas SizeTrace::elementsIn(ValueId id) const {
    const Elements elements = m_shapes.fact(id) ? elementsOf(*m_shapes.fact(id)).value_or(Elements()) : Elements();
    return {std::from_range, elements | std::views::transform(&Element::whole)};
}

bool SizeTrace::dependsOnData(ValueId id) const {
    return !m_shapes.fact(id) || m_shapes.fact(id)->fromData;
}

bool SizeTrace::hasProbe(const Formula& size) const {
    return std::ranges::any_of(size.symbols(), [this](const std::string& name) { return m_probes.contains(name); });
}

bool SizeTrace::hasProbe(ValueId id) const {
    return std::ranges::any_of(dimsOf(id), [this](const Formula& size) { return hasProbe(size); });
}

bool SizeTrace::isOfProbes(const Formula& size) const {
    return size.isKnown() &&
           std::ranges::all_of(size.symbols(), [this](const std::string& name) { return m_probes.contains(name); });
}

Formula SizeTrace::batchIn(const Formula& size) const {
    for (const std::string& name : size.symbols())
        if (const auto probe = m_probes.find(name); probe != m_probes.end() && probe->second.isBatch)
            return Formula::symbol(name);
    return 1;
}

std::int64_t SizeTrace::oldSize(const Formula& size) const {
    constexpr auto primes = std::to_array({101, 103, 107, 109, 113, 127, 131, 137, 139, 149, 151, 157, 163});
    const auto sizeOf = [&](const std::string& name) -> std::int64_t {
        const auto probe = m_probes.find(name);
        return probe != m_probes.end() ? probe->second.oldSize
                                       : 32 * primes[std::hash<std::string>()(name) % primes.size()];
    };
    return size.valueAt(sizeOf).value_or(0);
}

Dims SizeTrace::oldSizes(const Formulas& sizes) const {
    return {std::from_range, sizes | std::views::transform([this](const Formula& size) { return oldSize(size); })};
}

Formula SizeTrace::newSize(const Formula& size) const {
    return size.rewritten({.symbol = [this](const std::string& name) {
        const auto probe = m_probes.find(name);
        return probe != m_probes.end() ? probe->second.newSize : Formula::symbol(name);
    }});
}

void SizeTrace::notice(ValueId id) {
    for (const auto& [axis, size] : std::views::enumerate(dimsOf(id)))
        if (size.isKnown() && !size.number())
            m_sources.add(m_model, {size, id, axis});
}

const Merges& SizeTrace::mergesOf(ValueId id) const {
    static const Merges none;
    return m_merges[id] ? *m_merges[id] : none;
}

void SizeTrace::setMerges(ValueId id, Merges merges) {
    m_merges.edit(id) = merges.empty() ? nullptr : share(std::move(merges));
}

void SizeTrace::inheritMerges(ValueId id, std::span<const ValueId> inputs) {
    const std::vector<std::string> names = productOf(dimsOf(id)).symbols();
    Merges merges;
    for (const ValueId input : inputs) {
        for (const Merge& merge : mergesOf(input)) {
            const auto isOfSize = [&merge](const Merge& other) { return other.size.is(merge.size); };
            if (std::ranges::includes(names, merge.size.symbols()) && std::ranges::none_of(merges, isOfSize))
                merges.push_back(merge);
        }
    }
    setMerges(id, std::move(merges));
}

std::size_t SizeTrace::choose(SizeChoice choice) {
    if (choice.options < 2)
        return 0;
    const std::size_t option = std::min(m_decisions[choice.key], choice.options - 1);
    if (!std::ranges::contains(m_choices, choice.key, &SizeChoice::key))
        m_choices.push_back(std::move(choice));
    if (!m_obstacle)
        m_choicesPassed = m_choices.size();
    return option;
}

void SizeTrace::applyFix(NodeId id, std::function<void(SizeWriter&)> make) {
    SizeFix fix{id, std::move(make), sources().size()};
    try {
        Transaction transaction(m_model);
        SizeWriter writer(transaction, id, m_sources, fix.sourceCount, nullptr);
        fix.make(writer);
        m_shapes.update(m_model, transaction.commit().changes(m_model), m_progress, &m_postponed);
        m_fixes.push_back(std::move(fix));
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        block({id, error.what()});
    }
}

void SizeTrace::block(Obstacle obstacle) {
    if (!m_obstacle)
        m_obstacle = std::move(obstacle);
}

void SizeTrace::reach(NodeId id) {
    m_progress.check();
    if (!m_obstacle)
        ++m_nodesPassed;
    if (m_postponed.erase(id) > 0)
        m_shapes.update(m_model, {.nodes = {id}}, m_progress, &m_postponed);
}

void SizeTrace::fixOriginal(Transaction& transaction) const {
    for (const SizeFix& fix : m_fixes) {
        SizeWriter writer(transaction, fix.node, m_sources, fix.sourceCount,
                          [this](const Formula& size) { return newSize(size); });
        fix.make(writer);
    }
}

} // namespace graft
