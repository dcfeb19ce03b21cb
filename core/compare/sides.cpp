#include "core/compare/sides.h"

#include "core/base/text.h"
#include "core/compare/counterparts.h"
#include "core/infer/fact.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/placement/placement.h"
#include "core/runtime/provider_names.h"
#include "core/runtime/resident_model.h"
#include "core/samples/sample_stream.h"
#include "core/samples/size_search.h"

namespace graft {
namespace {

class SideComparer {
public:
    SideComparer(const ComparedSide& reference, const ComparedSide& tested, const CompareOptions& options,
                 const Progress& progress)
        : m_a(reference),
          m_b(tested),
          m_progress{progress.stop},
          m_shapesA(m_a.model, {}, m_progress),
          m_shapesB(m_b.model, {}, m_progress),
          m_counterparts(counterpartsIn(m_a.model, m_b.model, matchModels(m_a.model, m_b.model, m_progress), false)) {
        m_result.tolerance = options.tolerance.between(m_a.model, m_shapesA, m_b.model, m_shapesB);
        for (const ValueId id : modelOutputs(m_a.model)) {
            if (!m_a.model.producer(id))
                continue;
            if (counterpartOf(id)) {
                m_outputs.push_back(id);
                continue;
            }
            m_result.unmatchedOutputs.push_back(id);
            m_result.warnings.push_back(
                formatted("The other model has nothing for the output \"{}\".", m_a.model.value(id).name));
        }
        if (m_outputs.empty())
            fail("The two sides compute no output in common, so there is nothing to compare.");
    }

    Comparison run(const InputSpec& spec, const Progress& progress) {
        const std::optional<ValueData> differing = compareOutputs(spec, progress.part(0, 0.3));
        for (const ComparedSide* side : {&m_a, &m_b})
            if (const std::string idle = side->runtime.idleProvider(); side->options.usesProvider() && !idle.empty())
                fail("{} takes none of the nodes, so comparing would tell nothing about it. The placement tells why.",
                     idle);
        NodeId culprit;
        if (differing)
            culprit = search(*differing, progress.part(0.3, 1));
        for (const NodeId id : topologicalOrder(m_a.model, m_a.model.main()).nodes) {
            for (const ValueId output : m_a.model.node(id).outputs) {
                const auto row = m_rows.find(output);
                if (row == m_rows.end())
                    continue;
                if (id == culprit && row->second.worst.isBeyondTolerance && !m_result.firstDivergence)
                    m_result.firstDivergence = m_result.values.size();
                m_result.values.push_back(row->second);
            }
        }
        m_result.remarks.push_back(formatted("{} was held to {}, each running the whole model.",
                                             sideText(m_b.runtime, m_b.options, m_progress),
                                             sideText(m_a.runtime, m_a.options, m_progress)));
        if (m_result.firstDivergence)
            explain(m_result.values[*m_result.firstDivergence]);
        return std::move(m_result);
    }

private:
    ValueId counterpartOf(ValueId id) const { return m_counterparts[id].value; }

    /// Both models, loaded to give these values of the first.
    struct LoadedPair {
        LoadedPair(const SideComparer& sides, const std::vector<ValueId>& wanted)
            : a(sides.m_a.model, sides.m_shapesA, sides.m_a.runtime, wanted, sides.m_a.options),
              b(sides.m_b.model, sides.m_shapesB, sides.m_b.runtime,
                {std::from_range,
                 wanted | std::views::transform(std::bind_front(&SideComparer::counterpartOf, &sides))},
                sides.m_b.options) {}

        ResidentModel a;
        ResidentModel b;
    };

    std::pair<ValueData, ValueData> runBoth(LoadedPair& loaded, const ValueData& inputs) const {
        ValueData inputsOfB;
        for (const auto& [id, datum] : inputs)
            if (const ValueId other = counterpartOf(id))
                inputsOfB[other] = castTo(datum, elementTypeOf(m_shapesB.type(other)));
        ValueData ofA = loaded.a.run(inputs, m_progress);
        return {std::move(ofA), loaded.b.run(inputsOfB, m_progress)};
    }

    Discrepancy measure(ValueId id, const ValueData& ofA, const ValueData& ofB) const {
        return discrepancyOf(ofA.at(id), ofB.at(counterpartOf(id)), m_result.tolerance, m_progress);
    }

    ComparedValue& rowOf(ValueId id) {
        ComparedValue& row = m_rows[id];
        row.value = id;
        row.node = m_a.model.producer(id);
        row.counterpart = m_b.model.value(counterpartOf(id)).name;
        row.isOutput = std::ranges::contains(m_outputs, id);
        return row;
    }

    /// Returns the first inputs on which they differ.
    std::optional<ValueData> compareOutputs(const InputSpec& spec, const Progress& progress) {
        LoadedPair loaded(*this, m_outputs);
        std::optional<ValueData> differing;
        const auto compareOn = [&](const ValueData& inputs) {
            const auto [ofA, ofB] = runBoth(loaded, inputs);
            for (const ValueId id : m_outputs) {
                const Discrepancy found = measure(id, ofA, ofB);
                rowOf(id).add(found);
                rowOf(id).topOne.add(ofA.at(id).tensor, ofB.at(counterpartOf(id)).tensor);
                if (found.isBeyondTolerance && !differing) {
                    differing = inputs;
                    m_watched = id;
                }
            }
        };
        SampleStream samples(spec);
        while (const std::optional<Sample> sample = samples.next()) {
            samples.partOf(progress).report(0);
            Inputs inputs = makeInputs(m_a.model, m_shapesA, sample->inputs);
            compareOn(inputs.data);
            ++m_result.sets;
            if (differing || sample->inputs.givesAny() || inputs.generated.empty())
                continue;
            varyMadeUpInputs(m_a.model, inputs);
            try {
                compareOn(inputs.data);
            } catch (const RunError&) {
                m_progress.check(); // The model need not take negative numbers.
            }
        }
        return differing;
    }

    /// The node's results that can be looked at. A float between a DequantizeLinear and a QuantizeLinear is none, since
    /// a provider would then compute that unit in floats.
    std::vector<ValueId> visibleResults(NodeId id) const {
        const Model& model = m_a.model;
        const auto quantizes = [&model](const Use& use) { return model.node(use.node).is("QuantizeLinear"); };
        std::vector<ValueId> results;
        for (const ValueId output : model.node(id).outputs) {
            if (!output || !model.isUsed(output) || !m_counterparts[output].isCertain ||
                !m_b.model.producer(counterpartOf(output)))
                continue;
            const bool isOutput = std::ranges::contains(m_outputs, output);
            const bool isInUnit =
                model.node(id).is("DequantizeLinear") || std::ranges::all_of(model.uses(output), quantizes);
            if (isOutput || !isInUnit)
                results.push_back(output);
        }
        return results;
    }

    enum class Sight : std::uint8_t {
        Agrees,
        Differs,
        /// It cannot be looked at, or the outputs no longer differ when it is.
        Hidden,
    };

    Sight lookAt(NodeId id, const ValueData& inputs) {
        const std::vector<ValueId> results = visibleResults(id);
        if (results.empty())
            return Sight::Hidden;
        std::vector<ValueId> wanted = m_outputs;
        wanted.append_range(results);
        try {
            LoadedPair loaded(*this, wanted);
            const auto [ofA, ofB] = runBoth(loaded, inputs);
            const auto differs = [&](ValueId value) { return measure(value, ofA, ofB).isBeyondTolerance; };
            const bool resultDiffers = std::ranges::any_of(results, differs);
            if (!resultDiffers && !differs(m_watched))
                return Sight::Hidden;
            for (const ValueId result : results)
                if (!std::ranges::contains(m_outputs, result))
                    rowOf(result).add(measure(result, ofA, ofB));
            return resultDiffers ? Sight::Differs : Sight::Agrees;
        } catch (const RunError&) {
            return Sight::Hidden;
        }
    }

    /// With the node itself.
    std::unordered_set<NodeId> upstreamOf(NodeId id) const {
        std::vector<ValueId> outputs = m_a.model.node(id).outputs;
        std::erase(outputs, ValueId{});
        return {std::from_range, neededNodes(m_a.model, outputs)};
    }

    /// Returns a node whose result differs, while all that can be seen of what feeds it agrees.
    NodeId search(const ValueData& inputs, const Progress& progress) {
        NodeId culprit = m_a.model.producer(m_watched);
        std::vector<NodeId> suspects = neededNodes(m_a.model, {m_watched});
        std::erase_if(suspects, [&](NodeId id) {
            const ValueId first = firstPresent(m_a.model.node(id).outputs);
            return id == culprit || (m_shapesA.fact(first) && !m_shapesA.fact(first)->fromData);
        });
        const double halvings = std::log2(static_cast<double>(suspects.size()) + 2);
        while (!suspects.empty()) {
            progress.report(1 - std::log2(static_cast<double>(suspects.size()) + 1) / halvings);
            const NodeId middle = suspects[suspects.size() / 2];
            const Sight sight = lookAt(middle, inputs);
            std::erase(suspects, middle);
            if (sight == Sight::Hidden) {
                m_hidden.push_back(middle);
                continue;
            }
            if (sight == Sight::Differs)
                culprit = middle;
            const std::unordered_set<NodeId> upstream = upstreamOf(middle);
            const auto isCleared = [&](NodeId id) { return upstream.contains(id) == (sight == Sight::Agrees); };
            std::erase_if(suspects, isCleared);
            std::erase_if(m_hidden, isCleared);
        }
        return culprit;
    }

    void explain(ComparedValue& first) {
        const Model& model = m_a.model;
        std::vector<NodeId> unit = m_hidden;
        unit.push_back(first.node);
        std::ranges::sort(unit, {}, [&model](NodeId id) { return model.node(id).order; });
        std::erase_if(unit, [&model](NodeId id) { return model.node(id).isOneOf("QuantizeLinear DequantizeLinear"); });
        if (!unit.empty())
            first.node = unit.back();
        if (unit.size() > 1) {
            constexpr std::size_t maxNamed = 8;
            const std::string names =
                joined(unit | std::views::take(maxNamed), ", ", [&model](NodeId id) { return describe(model, id); });
            m_result.remarks.push_back(formatted("The fault lies in {} together, since it goes away or cannot be seen "
                                                 "when the values between them are outputs, as in a fusion: {}.",
                                                 counted(unit.size(), "node"), names));
        }
        m_result.suspects = std::move(unit);
        if (!m_b.options.usesProvider())
            return;
        const Placement placement = findPlacement(m_b.model, m_b.options, m_b.runtime, m_progress);
        const ValueId made = counterpartOf(firstPresent(model.node(first.node).outputs));
        const NodePlacement& place = placement.nodes[m_b.model.producer(made ? made : counterpartOf(first.value))];
        m_result.partition = place.partition;
        if (place.partition)
            m_result.remarks.push_back(formatted("That node is in partition {} of {}, on {}.", *place.partition + 1,
                                                 placement.partitions.size(), place.provider));
        else if (!place.provider.empty())
            m_result.remarks.push_back(formatted("That node is on {}.", place.provider));
    }

    const ComparedSide& m_a;
    const ComparedSide& m_b;
    Progress m_progress;
    Shapes m_shapesA;
    Shapes m_shapesB;
    Counterparts m_counterparts;
    std::vector<ValueId> m_outputs;
    /// The output whose difference is traced back.
    ValueId m_watched;
    std::vector<NodeId> m_hidden;
    std::map<ValueId, ComparedValue> m_rows;
    Comparison m_result;
};

} // namespace

std::unique_ptr<Runtime> ReferenceChoice::runtimeBeside(const Runtime& tested, const RuntimeOptions& options) const {
    const bool sharesBuild = options.usesProvider() || provider;
    return tested.onInstall(install.value_or(sharesBuild ? tested.install() : RuntimeInstall()));
}

RuntimeOptions ReferenceChoice::optionsBeside(const RuntimeOptions& tested) const {
    RuntimeOptions options = tested.onCpu().on({});
    options.provider = provider.value_or("");
    options.providerOptions = providerOptions;
    return tested.usesProvider() && !options.usesProvider() ? options.unoptimised() : options;
}

std::string sideText(Runtime& runtime, const RuntimeOptions& options, const Progress& progress) {
    return formatted("{} on ONNX Runtime {}", providerTitle(options.provider), runtime.facts(progress).version);
}

Comparison compareSides(const ComparedSide& reference, const ComparedSide& tested, const CompareOptions& options,
                        const Progress& progress) {
    return atRunnableSizes(reference.model, options.inputs, reference.runtime, progress, [&](const InputSpec& inputs) {
        return SideComparer(reference, tested, options, progress).run(inputs, progress);
    });
}

} // namespace graft
