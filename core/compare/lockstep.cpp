#include "core/compare/lockstep.h"

#include "core/compare/weight_comparison.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/samples/sample_stream.h"
#include "core/tensor/stored_data.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

namespace graft {

namespace {

bool overflows(const Held& value) {
    return value->datum.tensor.type == dtype::float16 && value->summary->statistics.infinities > 0;
}

/// Its node is of the second model, and means nothing in the first.
class SecondFailed : public Error {
public:
    explicit SecondFailed(const Error& cause) : Error(formatted("In the other model: {}", cause.what())) {}
};

template <class Work>
auto inSecond(const Work& work) {
    try {
        return work();
    } catch (const RunError& error) {
        throw SecondFailed(error);
    }
}

} // namespace

Lockstep::Lockstep(const Model& a, const Model& b, Runtime& runtime, const CompareOptions& options, Rules rules,
                   const Progress& progress)
    : m_a(a),
      m_b(b),
      m_options(options),
      m_rules(rules),
      m_shapesA(a, {}, {progress.stop}),
      m_shapesB(b, {}, {progress.stop}),
      m_matching(matchModels(a, b, {progress.stop})),
      m_counterparts(counterpartsIn(a, b, m_matching, rules.isOptimised)),
      m_first(runtime),
      m_second(runtime) {
    for (const ValueId id : a.values())
        if (const ValueId other = m_counterparts[id].value)
            m_wantedBy.edit(other) = id;
    m_first.setOptions(options.runtime.on({}), options.budget / 2);
    m_second.setOptions(options.runtime, options.budget / 2);
    m_result.tolerance = options.tolerance.between(a, m_shapesA, b, m_shapesB,
                                                   options.runtime.engine.kind == Engine::Kind::OneDnnBfloat16);
    if (!rules.isOptimised && haveUnrelatedWeights(a, b, m_matching))
        m_result.warnings.emplace_back("The weights of the two models are unrelated, as after two trainings, so their "
                                       "inner values cannot be expected to agree.");
}

Comparison Lockstep::run(const Progress& progress) {
    SampleStream samples(m_options.inputs);
    while (const std::optional<Sample> sample = samples.next()) {
        const InputSpec& spec = sample->inputs;
        const Progress part = samples.partOf(progress);
        const bool mayVary = !spec.givesAny();
        const bool hasMadeUp = compareOn(spec, false, mayVary ? part.part(0, 0.5) : part);
        if (mayVary && hasMadeUp && !m_divergence) {
            try {
                compareOn(spec, true, part.part(0.5, 1));
            } catch (const RunError&) {
                part.check(); // The model need not take negative numbers.
            }
        }
        ++m_result.sets;
    }
    if (m_result.values.empty())
        fail("The two models have no value in common, by name or by structure, so there is nothing to compare.");
    m_result.unmatched = m_unmatched.size();
    for (const ValueId id : modelOutputs(m_a)) {
        if (!m_unmatched.contains(id))
            continue;
        m_result.unmatchedOutputs.push_back(id);
        m_result.warnings.push_back(
            formatted("The other model has nothing for the output \"{}\".", m_a.value(id).name));
    }
    return std::move(m_result);
}

bool Lockstep::compareOn(const InputSpec& spec, bool variesInputs, const Progress& progress) {
    const Inputs inputs = load(spec, variesInputs, {progress.stop});
    Walk walk{m_first.root(), m_second.root()};
    m_divergence = m_insideCall = std::nullopt;
    m_iteration.reset();
    try {
        compareGraph(walk, progress);
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        const auto* located = dynamic_cast<const RunError*>(&error);
        if (!m_divergence)
            throw located ? withDoubtfulInputs(*located, m_a, inputs) : RunError(error.what(), {});
        m_result.warnings.push_back(formatted("The comparison ends early. {}", error.what()));
        m_result.unmatchedOutputs = modelOutputs(m_a);
    }
    if (m_divergence && *m_divergence < m_result.firstDivergence.value_or(SIZE_MAX)) {
        m_result.firstDivergence = m_divergence;
        m_result.insideCall = m_insideCall;
        m_result.iteration = m_iteration;
    }
    return !inputs.generated.empty();
}

Datum Lockstep::fitted(const Datum& datum, ValueId input) const {
    const onnx::TypeProto type = inputType(m_b, input, {});
    const auto fits = [](const onnx::TensorShapeProto::Dimension& dim, std::int64_t size) {
        return !dim.has_dim_value() || dim.dim_value() == size;
    };
    if (shapeOf(&type) && !std::ranges::equal(shapeOf(&type)->dim(), datum.tensor.dims, fits))
        fail("The two models cannot be given the same inputs: one has {} for \"{}\", and the other takes {}.",
             describe(datum), m_b.value(input).name, typeText(&type));
    return castTo(datum, elementTypeOf(&type));
}

Inputs Lockstep::load(InputSpec spec, bool variesInputs, const Progress& progress) {
    // Sizes that only the second model fixes.
    for (const Symbol& symbol : inputSymbols(m_a)) {
        const ValueId other = m_counterparts[symbol.input].value;
        const onnx::TypeProto type = other ? inputType(m_b, other, {}) : onnx::TypeProto();
        if (const auto* shape = shapeOf(&type);
            shape && symbol.axis < shape->dim_size() && shape->dim(symbol.axis).has_dim_value())
            spec.dims.try_emplace(symbol.name, shape->dim(symbol.axis).dim_value());
    }
    if (variesInputs)
        spec.tell = nullptr;
    Inputs inputs = makeInputs(m_a, m_shapesA, spec);
    if (variesInputs)
        varyMadeUpInputs(m_a, inputs);
    m_first.load(m_a, m_shapesA, inputs.data);

    ValueData given;
    std::optional<Inputs> generated;
    for (const ValueId id : requiredInputs(m_b)) {
        const ValueId source =
            m_matching.values.inA[id] ? m_matching.values.inA[id] : findVisible(m_a, m_a.main(), m_b.value(id).name);
        if (source) {
            given[id] = fitted(m_first.value(*m_first.root(), source, progress)->datum, id);
            continue;
        }
        if (!generated)
            generated = makeInputs(m_b, m_shapesB, {.dims = spec.dims, .seed = spec.seed});
        given[id] = generated->data.at(id);
        if (m_result.sets == 0 && !variesInputs)
            m_result.warnings.push_back(
                formatted("Only the other model has the input \"{}\", so it is generated.", m_b.value(id).name));
    }
    m_second.load(m_b, m_shapesB, given);
    return inputs;
}

void Lockstep::compareGraph(Walk& walk, const Progress& progress) {
    for (const Port& port : m_a.graph(walk.a->graph).inputs) {
        const ValueId other = m_counterparts[port.value].value;
        const Held first = m_first.known(*walk.a, port.value);
        if (const Held second = first && other ? m_second.known(*walk.b, other) : nullptr)
            walk.measured[other] = {port.value,
                                    !walk.outer || measure(first->datum, second->datum, progress).error == 0};
    }
    const std::vector<NodeId>& nodes = m_first.plans().of(walk.a->graph).nodes;
    for (const auto& [done, id] : std::views::enumerate(nodes)) {
        progress.report(static_cast<double>(done) / static_cast<double>(nodes.size()));
        compareNode(walk, id, {progress.stop});
    }
}

void Lockstep::advanceB(Walk& walk, std::size_t done, const Progress& progress) {
    while (walk.b->done < done) {
        const NodeId id = m_second.plans().of(walk.b->graph).nodes[walk.b->done];
        const std::vector<ValueId>& outputs = m_b.node(id).outputs;
        // Both models get the same random numbers.
        if (m_second.plans().isStateful(id) && !m_second.canEnter(id)) {
            for (const ValueId output : outputs) {
                const ValueId source = m_wantedBy[output];
                const NodeId twin = source ? m_a.producer(source) : NodeId{};
                if (!twin || m_a.node(twin).opType() != m_b.node(id).opType())
                    continue;
                const Held random = m_first.value(*walk.a, source, progress);
                m_second.dictate(*walk.b, output, castTo(random->datum, elementTypeOf(m_shapesB.type(output))));
            }
        }
        const std::vector<Held> values = inSecond([&] { return m_second.pass(*walk.b, id, progress); });
        for (const auto& [output, value] : std::views::zip(outputs, values))
            if (m_wantedBy[output])
                walk.early[output] = value;
    }
}

Held Lockstep::valueInB(Walk& walk, ValueId id, const Progress& progress) {
    advanceB(walk, m_second.plans().of(walk.b->graph).place[m_b.producer(id)], progress);
    const auto held = walk.early.extract(id);
    return held ? held.mapped() : inSecond([&] { return m_second.value(*walk.b, id, progress); });
}

Discrepancy Lockstep::measure(const Datum& inA, const Datum& inB, const Progress& progress) const {
    return m_rules.isSecondReference ? discrepancyOf(inB, inA, m_result.tolerance, progress)
                                     : discrepancyOf(inA, inB, m_result.tolerance, progress);
}

std::size_t Lockstep::rowOf(ValueId id) {
    const auto [row, isNew] = m_rows.try_emplace(id, m_result.values.size());
    if (isNew) {
        ComparedValue& value = m_result.values.emplace_back();
        value.value = id;
        value.node = m_a.producer(id);
        value.counterpart = m_b.value(m_counterparts[id].value).name;
        value.isOutput = std::ranges::contains(m_a.returnedBy(id), m_a.main());
    }
    return row->second;
}

std::string Lockstep::insertedBefore(ValueId inB) const {
    if (m_rules.isOptimised || !m_b.producer(inB))
        return {};
    for (const ValueId input : m_b.node(m_b.producer(inB)).inputs)
        if (const NodeId producer = input ? m_b.producer(input) : NodeId{};
            producer && !m_matching.nodes.inA[producer] && !m_wantedBy[input] && !hasStoredData(m_b, input))
            return describe(m_b, producer);
    return {};
}

void Lockstep::compareNode(Walk& walk, NodeId id, const Progress& progress) {
    // Held, as the node is run once more on them.
    std::vector<Held> inputs;
    for (const ValueId input : dependencies(m_a, id)) {
        inputs.push_back(m_first.known(*walk.a, input));
        inputs.push_back(m_counterparts[input].value && walk.measured.contains(m_counterparts[input].value)
                             ? m_second.known(*walk.b, m_counterparts[input].value)
                             : nullptr);
    }
    const std::vector<Held> outputs = m_first.pass(*walk.a, id, progress);

    struct Measured {
        ValueId id;
        Held inA;
        Held inB;
        Discrepancy found;
    };
    std::vector<Measured> measured;
    for (const auto& [output, value] : std::views::zip(m_a.node(id).outputs, outputs)) {
        const Counterpart counterpart = m_counterparts[output];
        const Held other = counterpart.value ? valueInB(walk, counterpart.value, progress) : nullptr;
        const Discrepancy found = other ? measure(value->datum, other->datum, progress) : Discrepancy();
        if (other && (counterpart.isCertain || !found.hasOtherShape))
            measured.push_back({output, value, other, found});
        else if (output)
            m_unmatched.insert(output);
    }

    const bool hadDiverged = m_divergence.has_value();
    const bool differs =
        std::ranges::any_of(measured, [](const Measured& each) { return each.found.isBeyondTolerance; });
    compareInside(walk, id, differs, progress);
    // One node of a function stands for all its calls, so it is the call that is named.
    if (!hadDiverged && m_divergence && m_a.node(id).bodies.empty() && !measured.empty()) {
        m_insideCall = m_insideCall ? m_insideCall : m_divergence;
        m_divergence = differs ? std::nullopt : std::optional(rowOf(measured.front().id));
    }

    for (const Measured& each : measured) {
        const ValueId other = m_counterparts[each.id].value;
        const std::optional<Discrepancy> own = ownError(walk, each.inA->datum, other, each.found, progress);
        const std::size_t row = rowOf(each.id);
        ComparedValue& value = m_result.values[row];
        value.add(each.found);
        if (own && value.own)
            value.own->takeWorst(*own);
        else if (own)
            value.own = own;
        if (value.isOutput)
            value.topOne.add(each.inA->datum.tensor, each.inB->datum.tensor);
        if (value.isOutput && each.inA->summary->statistics.nans > 0 && each.inB->summary->statistics.nans > 0)
            if (std::string warning = formatted("The output \"{}\" has NaN in both models, which counts as equal.",
                                                m_a.value(each.id).name);
                !std::ranges::contains(m_result.warnings, warning))
                m_result.warnings.push_back(std::move(warning));
        if (each.found.isBeyondTolerance && !m_divergence) {
            m_divergence = row;
            value.insertedBefore = insertedBefore(other);
            for (const Walk* around = &walk; around && !m_iteration; around = around->outer)
                m_iteration = around->a->iteration;
        }
        if (!each.found.mismatch.empty() && (overflows(each.inA) || overflows(each.inB)) &&
            !std::exchange(m_hasOverflowed, true))
            m_result.warnings.push_back(
                formatted("Float16 overflows at {}, perhaps only because each value is rounded here. A plain run keeps "
                          "float32 between such nodes: \"graft run --step\" tells whether it overflows too.",
                          describe(m_a, id)));
        if (!each.found.hasOtherShape)
            walk.measured[other] = {each.id, each.found.error == 0};
    }
}

void Lockstep::compareInside(Walk& walk, NodeId id, bool outputsDiffer, const Progress& progress) {
    constexpr std::int64_t usualIterations = 4;
    const NodeId partner = m_matching.nodes.inB[id];
    if (!partner || !m_first.canEnter(id) || !m_second.canEnter(partner))
        return;
    ActivationPtr a = m_first.enter(walk.a, id, progress);
    ActivationPtr b = inSecond([&] { return m_second.enter(walk.b, partner, progress); });
    while (a && b && m_matching.graphs.inB[a->graph] == b->graph) {
        Walk inner{.a = a, .b = b, .outer = &walk};
        compareGraph(inner, progress);
        // Later iterations are gone through only in search of where the outputs came to differ.
        if (!a->iteration || (*a->iteration + 1 >= usualIterations && (m_divergence || !outputsDiffer)))
            return;
        a = m_first.next(*a, progress);
        b = inSecond([&] { return m_second.next(*b, progress); });
    }
}

/// Runs B's nodes, from the nearest values that were measured up to this one, on what A has there.
std::optional<Discrepancy> Lockstep::ownError(Walk& walk, const Datum& inA, ValueId inB, const Discrepancy& whole,
                                              const Progress& progress) {
    constexpr std::size_t maxNodes = 200;
    const Plan& plan = m_second.plans().of(walk.b->graph);
    if (whole.error == 0 || plan.place[m_b.producer(inB)] == 0)
        return whole;
    std::vector<NodeId> nodes{m_b.producer(inB)};
    std::map<ValueId, ValueId> sources;
    bool inherits = false;
    for (std::size_t k = 0; k < nodes.size(); ++k) {
        if (nodes.size() > maxNodes || m_second.plans().isStateful(nodes[k]))
            return std::nullopt;
        for (const ValueId input : dependencies(m_b, nodes[k])) {
            const Walk* owner = &walk;
            while (owner && !owner->measured.contains(input))
                owner = owner->outer;
            const NodeId producer = m_b.producer(input);
            if (owner) {
                const auto [source, isEqual] = owner->measured.at(input);
                sources[input] = source;
                inherits = inherits || !isEqual;
            } else if (plan.place[producer] > 0 && !std::ranges::contains(nodes, producer)) {
                nodes.push_back(producer);
            } else if (plan.place[producer] == 0 && !hasStoredData(m_b, input)) {
                sources[input] = {};
            }
        }
    }
    if (!inherits)
        return whole;
    std::ranges::sort(nodes, {}, [&plan](NodeId id) { return plan.place[id]; });
    try {
        ValueData feeds;
        for (const auto& [input, source] : sources) {
            if (walk.b->binding && walk.b->binding->fixedInputs.contains(input))
                continue;
            const int type = elementTypeOf(m_shapesB.type(input));
            feeds[input] = source ? castTo(m_first.value(*walk.a, source, progress)->datum, type)
                                  : m_second.value(*walk.b, input, progress)->datum;
        }
        return measure(inA, m_second.runAside(*walk.b, nodes, feeds, {&inB, 1}, progress).front(), progress);
    } catch (const RunError&) {
        return std::nullopt; // A's values need not suit B's nodes.
    }
}

} // namespace graft
