// The evaluator's keys and single nodes. Its way through bodies and functions is in evaluator_calls.cpp.

#include "core/debug/evaluator.h"

#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/tensor/stored_data.h"

#include <unordered_set>

namespace graft {

Hash contentKey(const Datum& datum) {
    Hash hash = hashOf(describe(datum), datum.tensor.bytes.view());
    for (const std::string& text : datum.tensor.strings)
        hash.add(text);
    for (const Datum& item : datum.items)
        hash.add(contentKey(item));
    return hash;
}

void Evaluator::setOptions(const RuntimeOptions& options, std::uint64_t budget) {
    m_options = options.unoptimised();
    m_store.setBudget(budget);
}

void Evaluator::load(const Model& model, const Shapes& shapes, const ValueData& inputs, std::vector<ValueId> wanted) {
    m_plans = Plans(model, std::move(wanted));
    m_shapes = shapes;
    m_copier = std::make_unique<RunCopier>(model, shapes, m_runtime.scratch());
    const ActivationPtr before = std::exchange(m_root, std::make_shared<Activation>(model.main()));
    // These can change what a kernel computes.
    m_root->bindingKey.add(m_options.provider).add(m_options.engine.name()).add(m_runtime.revision());
    for (const NodeId id : m_options.engine.nodes)
        m_root->bindingKey.add(id.index);
    for (const auto& [key, text] : m_options.session)
        m_root->bindingKey.add(key).add(text);
    for (const auto& [key, text] : m_options.providerOptions)
        m_root->bindingKey.add(key).add(text);
    for (const auto& [id, datum] : inputs)
        give(*m_root, id, m_store.put(contentKey(datum), datum));
    assignKeys(*m_root);
    if (before)
        for (const auto& [id, value] : before->live)
            if (m_root->keys[id] == value->key)
                m_root->live[id] = value;
}

void Evaluator::startAfresh() {
    m_overwrites.clear();
    m_overwrittenInside.clear();
    m_irreplaceable.clear();
    ++m_epoch;
}

void Evaluator::give(Activation& at, ValueId id, Held value) {
    at.given[id] = std::move(value);
    if (onValue)
        onValue(id, known(at, id));
}

Evaluator::Source Evaluator::locate(Activation& at, ValueId id) const {
    for (Activation* owner = &at; id; owner = owner->caller.get()) {
        while (owner->graph != model().value(id).graph && owner->caller)
            owner = owner->caller.get();
        const auto argument = owner->arguments.find(id);
        if (argument == owner->arguments.end())
            return {owner, id};
        id = argument->second;
    }
    return {};
}

Held Evaluator::overwriting(const Source& source) const {
    const auto found = source.at ? m_overwrites.find({source.at->identity, source.id}) : m_overwrites.end();
    return found == m_overwrites.end() ? nullptr : found->second;
}

bool Evaluator::isOverwrite(const Held& value) const {
    return std::ranges::contains(m_overwrites | std::views::values, value);
}

Hash Evaluator::keyOf(Activation& at, ValueId id) {
    const Source source = locate(at, id);
    if (!source.at)
        return {};
    if (const Held value = overwriting(source))
        return value->key;
    if (const auto given = source.at->given.find(source.id); given != source.at->given.end())
        return given->second->key;
    if (const Hash key = source.at->keys[source.id]; key != Hash())
        return key;
    return hasStoredData(model(), source.id) ? m_plans.keyOfStored(source.id) : hashOf("unmade", source.id.index);
}

void Evaluator::assignKeys(Activation& at) {
    for (const NodeId id : m_plans.of(at.graph).nodes) {
        const Node& node = model().node(id);
        Hash key = hashOf(m_plans.signatureOf(id), at.bindingKey);
        for (const ValueId input : node.inputs)
            key.add(keyOf(at, input));
        for (const GraphId body : node.bodies)
            for (const ValueId captured : captures(model(), body))
                key.add(keyOf(at, captured));
        if (m_plans.isStateful(id))
            key.add(at.identity).add(id.index).add(m_epoch);
        if (const auto inside = m_overwrittenInside.find({at.identity, id}); inside != m_overwrittenInside.end())
            key.add(inside->second);
        for (std::size_t slot = 0; slot < node.outputs.size(); ++slot)
            if (node.outputs[slot])
                at.keys.edit(node.outputs[slot]) = hashOf(key, slot);
    }
}

Held Evaluator::known(Activation& at, ValueId id) {
    const Source source = locate(at, id);
    if (!source.at)
        return nullptr;
    if (Held value = overwriting(source))
        return value;
    const auto given = source.at->given.find(source.id);
    return given != source.at->given.end() ? given->second : m_store.find(keyOf(*source.at, source.id));
}

Held Evaluator::value(Activation& at, ValueId id, const Progress& progress) {
    const Source source = locate(at, id);
    if (!source.at)
        return m_store.put(hashOf("absent"), {.kind = Datum::Kind::EmptyOptional});
    if (Held found = known(at, id))
        return found;
    if (hasStoredData(model(), source.id))
        return m_store.put(m_plans.keyOfStored(source.id), {.tensor = loadStoredData(model(), source.id)});
    const NodeId producer = model().producer(source.id);
    if (!producer || source.at->graph != model().node(producer).graph)
        fail("\"{}\" is dangling, as no node, input or weight makes it.", model().value(source.id).name);
    compute(*source.at, producer, progress);
    Held made = known(at, id);
    if (m_plans.of(source.at->graph).neededUntil[source.id] <= source.at->done)
        source.at->live.erase(source.id);
    return made;
}

/// Leaves the outputs of `last` among the live values.
void Evaluator::compute(Activation& at, NodeId last, const Progress& progress) {
    const Plan& plan = m_plans.of(at.graph);
    std::vector<NodeId> nodes{last};
    std::unordered_set<NodeId> listed{last};
    std::unordered_map<ValueId, std::size_t> usesLeft;
    std::unordered_map<ValueId, Held> kept;
    for (std::size_t k = 0; k < nodes.size(); ++k) {
        for (const ValueId id : dependencies(model(), nodes[k])) {
            const NodeId producer = model().producer(id);
            if (!producer || plan.place[producer] == 0 || usesLeft[id]++ > 0)
                continue;
            kept[id] = known(at, id);
            if (!kept[id] && listed.insert(producer).second)
                nodes.push_back(producer);
        }
    }
    std::ranges::sort(nodes, {}, [&plan](NodeId id) { return plan.place[id]; });
    for (std::size_t k = 0; k < nodes.size(); ++k) {
        progress.report(static_cast<double>(k) / static_cast<double>(nodes.size()));
        const std::vector<Held> outputs = run(at, nodes[k], {progress.stop});
        for (const auto& [id, output] : std::views::zip(model().node(nodes[k]).outputs, outputs))
            if (id && (nodes[k] == last || kept.contains(id)))
                (nodes[k] == last ? at.live : kept)[id] = output;
        for (const ValueId id : dependencies(model(), nodes[k]))
            if (const auto uses = usesLeft.find(id); uses != usesLeft.end() && --uses->second == 0)
                kept.erase(id);
    }
}

ValueData Evaluator::feedsOf(Activation& at, NodeId id, const Progress& progress) {
    ValueData feeds;
    for (const ValueId input : dependencies(model(), id)) {
        const Source source = locate(at, input);
        if (source.at &&
            (overwriting(source) || source.at->given.contains(source.id) || !hasStoredData(model(), source.id)))
            feeds[input] = value(at, input, progress)->datum;
    }
    return feeds;
}

std::vector<Datum> Evaluator::runAside(const Activation& at, std::span<const NodeId> nodes, const ValueData& feeds,
                                       std::span<const ValueId> fetch, const Progress& progress) {
    // In a whole model the CPU computes what is constant while it loads, and some providers refuse a model with no
    // input.
    const RuntimeOptions options = feeds.empty() ? m_options.onCpu() : m_options;
    RuntimeRequest request = m_copier->request(nodes, feeds, fetch, options, at.binding.get());
    request.model.prepacks = prepacks;
    ++m_requests;
    return runCopy(m_runtime, *m_copier, request, KeepLoaded::No, nodes.back(), progress);
}

/// Empty unless all are known.
std::vector<Held> Evaluator::knownOutputs(Activation& at, NodeId id) {
    std::vector<Held> outputs;
    for (const ValueId output : model().node(id).outputs)
        if (!outputs.emplace_back(known(at, output)) && output)
            return {};
    return outputs;
}

void Evaluator::keepOutput(Activation& at, ValueId id, Datum datum) {
    const Held& value = at.live[id] = m_store.put(at.keys[id], std::move(datum));
    if (m_plans.isStateful(model().producer(id)))
        m_irreplaceable[value->key] = value;
}

std::vector<Held> Evaluator::run(Activation& at, NodeId id, const Progress& progress) {
    const Plan& plan = m_plans.of(at.graph);
    std::vector<ValueId> fetch = model().node(id).outputs;
    std::erase(fetch, ValueId{});
    std::vector<Held> outputs = knownOutputs(at, id);
    if (outputs.empty() && !fetch.empty()) {
        try {
            if (plan.cyclic.contains(id))
                fail("It lies on a cycle.");
            if (m_overwrittenInside.contains({at.identity, id}) && canEnter(id)) {
                // The callers outlive this call.
                const ActivationPtr caller(ActivationPtr(), &at);
                for (ActivationPtr inner = enter(caller, id, progress); inner;)
                    inner = next(*inner, progress);
            }
            if (knownOutputs(at, id).empty()) {
                std::vector<Datum> results = runAside(at, {&id, 1}, feedsOf(at, id, progress), fetch, progress);
                for (std::size_t k = 0; k < fetch.size(); ++k)
                    keepOutput(at, fetch[k], std::move(results[k]));
            }
        } catch (const Error&) {
            rethrowAt(model(), id);
        }
        outputs = knownOutputs(at, id);
    }
    for (const auto& [output, held] : std::views::zip(model().node(id).outputs, outputs)) {
        if (output && (plan.place[id] > at.done || plan.neededUntil[output] <= at.done))
            at.live.erase(output);
        if (output && onValue)
            onValue(output, held);
    }
    return outputs;
}

std::vector<Held> Evaluator::pass(Activation& at, NodeId id, const Progress& progress) {
    const Plan& plan = m_plans.of(at.graph);
    std::vector<Held> outputs = run(at, id, progress);
    at.done = plan.place[id];
    std::vector<ValueId> touched = dependencies(model(), id);
    touched.append_range(model().node(id).outputs);
    for (const ValueId each : touched) {
        const bool isLive = each && plan.place[model().producer(each)] > 0 && plan.neededUntil[each] > at.done;
        if (Held held = isLive ? known(at, each) : nullptr)
            at.live[each] = std::move(held);
        else
            at.live.erase(each);
    }
    return outputs;
}

void Evaluator::overwrite(Activation& at, ValueId id, Datum datum) {
    const Source source = locate(at, id);
    if (!source.at)
        fail("This call leaves the input \"{}\" out.", model().value(id).name);
    const Hash key = hashOf("overwritten", contentKey(datum));
    const Held& value = m_overwrites[{source.at->identity, source.id}] = m_store.put(key, std::move(datum));
    for (const Activation* inner = source.at; inner->caller; inner = inner->caller.get())
        m_overwrittenInside[{inner->caller->identity, inner->node}]
            .add(source.at->identity)
            .add(source.id.index)
            .add(key);
    renewKeys(at);
    if (onValue)
        onValue(id, value);
}

void Evaluator::renewKeys(Activation& at) {
    if (at.caller)
        renewKeys(*at.caller);
    assignKeys(at);
}

void Evaluator::dictate(Activation& at, ValueId id, Datum datum) {
    keepOutput(at, id, std::move(datum));
}

} // namespace graft
