// The part of Evaluator that does the work of If, Loop, Scan and function calls itself, so that it can stop inside
// them.

#include "core/debug/evaluator.h"
#include "core/model/limits.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/tensor/stored_data.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

const Tensor& singleOf(const Held& value, std::string_view role) {
    const Tensor& tensor = value->datum.tensor;
    if (!elementType(tensor.type).isReal() || tensor.count() != 1)
        fail("Its {} is {}, and must be one number.", role, describe(value->datum));
    return tensor;
}

bool isTrue(const Held& condition) {
    return singleOf(condition, "condition").bitsAt(0) != 0;
}

/// With the attributes that the call around it gives.
onnx::NodeProto boundProto(const Activation& at, const Node& node) {
    onnx::NodeProto proto = *node.proto;
    if (at.binding)
        at.binding->resolve(proto);
    return proto;
}

struct ScanAttributes {
    ScanAttributes(const Activation& at, const Node& node) : m_node{.proto = share(boundProto(at, node))} {
        const std::int64_t scanned = m_node.intAttribute("num_scan_inputs", 0);
        if (scanned < 1 || scanned > std::ssize(node.inputs))
            fail("Its num_scan_inputs is {}, and it has {} inputs.", scanned, node.inputs.size());
        states = node.inputs.size() - static_cast<std::size_t>(scanned);
    }

    std::int64_t entry(std::string_view name, std::size_t k) const {
        const onnx::AttributeProto* list = m_node.attribute(name);
        return list && std::cmp_less(k, list->ints_size()) ? list->ints(static_cast<int>(k)) : 0;
    }

    std::size_t axis(std::string_view name, std::size_t k, std::size_t rank) const {
        const std::int64_t given = entry(name, k);
        const auto from = static_cast<std::size_t>(given < 0 ? given + static_cast<std::int64_t>(rank) : given);
        if (from >= rank)
            fail("Its {} has {}, and the rank is {}.", name, given, rank);
        return from;
    }

    std::size_t states = 0;

private:
    Node m_node;
};

Datum stacked(std::span<const Held> values, std::size_t axis, bool isReversed) {
    std::vector<Tensor> parts;
    for (const Held& value : values) {
        if (value->datum.kind != Datum::Kind::Tensor || value->summary->type != values.front()->summary->type)
            fail("A scan output must be a tensor of one shape, and is {} at first and {} later.",
                 values.front()->summary->type, value->summary->type);
        Dims& dims = parts.emplace_back(value->datum.tensor).dims;
        dims.insert(dims.begin() + axis, 1);
    }
    if (isReversed)
        std::ranges::reverse(parts);
    return {.tensor = concatenateTensors(parts, axis)};
}

void requireCount(std::string_view what, std::size_t count, std::size_t needed) {
    if (count != needed)
        fail("Its body has {} {}, and needs {}.", count, what, needed);
}

} // namespace

bool Evaluator::canEnter(NodeId id) const {
    const Node& node = model().node(id);
    if (node.bodies.empty())
        return static_cast<bool>(calledFunction(model(), node));
    return node.is("If") || node.is("Loop") || (node.is("Scan") && opsetOf(model(), node.graph, "") >= 9);
}

ActivationPtr Evaluator::activation(const ActivationPtr& caller, NodeId id, GraphId graph,
                                    std::optional<std::int64_t> iteration) {
    if (caller->depth >= 2 * limits::nesting)
        fail("Calls nest more than {} deep.", limits::nesting);
    auto inner = std::make_shared<Activation>(graph, caller, id, iteration);
    inner->identity = hashOf(caller->identity, id.index, iteration.value_or(0));
    inner->depth = caller->depth + 1;
    inner->binding = caller->binding;
    inner->bindingKey = caller->bindingKey;
    return inner;
}

ActivationPtr Evaluator::enterFunction(const ActivationPtr& at, NodeId id, GraphId function) {
    const Node& node = model().node(id);
    const Graph& graph = model().graph(function);
    ActivationPtr inner = activation(at, id, function, {});
    CallBinding binding{function};
    for (const onnx::AttributeProto& attribute : graph.function->attribute_proto())
        binding.attributes[attribute.name()] = share(attribute);
    const onnx::NodeProto call = boundProto(*at, node);
    for (const onnx::AttributeProto& attribute : call.attribute())
        binding.attributes[attribute.name()] = share(attribute);
    for (const Shared<onnx::AttributeProto>& attribute : binding.attributes | std::views::values)
        inner->bindingKey.add(attribute->SerializeAsString());
    for (std::size_t slot = 0; slot < graph.inputs.size(); ++slot) {
        const ValueId input = graph.inputs[slot].value;
        const Source source = locate(*at, inner->arguments[input] = node.input(slot));
        if (!source.at || hasStoredData(model(), source.id))
            binding.fixedInputs[input] = source.id;
        if (const Held argument = onValue ? known(*inner, input) : nullptr)
            onValue(input, argument);
    }
    inner->binding = share(std::move(binding));
    assignKeys(*inner);
    return inner;
}

ActivationPtr Evaluator::loopIteration(const ActivationPtr& at, NodeId id, std::int64_t iteration, Held condition,
                                       std::span<const Held> carried, const Progress& progress) {
    const Node& node = model().node(id);
    ActivationPtr inner = activation(at, id, node.bodies.front(), iteration);
    if (locate(*at, node.input(0)).at)
        inner->iterations =
            static_cast<std::int64_t>(singleOf(value(*at, node.input(0), progress), "trip count").bitsAt(0));
    if (iteration >= inner->iterations.value_or(INT64_MAX) || (condition && !isTrue(condition)))
        return nullptr;
    const IdList<Port>& ports = model().graph(inner->graph).inputs;
    requireCount("inputs", ports.size(), 2 + carried.size());
    // The runtime makes each a scalar or a vector, as the body declares it.
    const auto single = [&](std::size_t slot, int type, double number) {
        const onnx::TensorShapeProto* shape = shapeOf(&ports[slot].info->type());
        Datum datum{.tensor = numbersTensor(type, {&number, 1}, Dims(shape && shape->dim_size() > 0 ? 1 : 0, 1))};
        const Hash key = contentKey(datum);
        return m_store.put(key, std::move(datum));
    };
    give(*inner, ports[0].value, single(0, dtype::int64, static_cast<double>(iteration)));
    give(*inner, ports[1].value, iteration == 0 ? single(1, dtype::boolean, 1) : std::move(condition));
    for (std::size_t k = 0; k < carried.size(); ++k)
        give(*inner, ports[2 + k].value, carried[k]);
    assignKeys(*inner);
    return inner;
}

ActivationPtr Evaluator::scanIteration(const ActivationPtr& at, NodeId id, std::int64_t iteration,
                                       std::span<const Held> carried, const Progress& progress) {
    const Node& node = model().node(id);
    const ScanAttributes scan(*at, node);
    ActivationPtr inner = activation(at, id, node.bodies.front(), iteration);
    const IdList<Port>& ports = model().graph(inner->graph).inputs;
    requireCount("inputs", ports.size(), node.inputs.size());
    for (std::size_t k = 0; scan.states + k < ports.size(); ++k) {
        const Held whole = value(*at, node.inputs[scan.states + k], progress);
        const Tensor& tensor = whole->datum.tensor;
        const std::size_t axis = scan.axis("scan_input_axes", k, tensor.dims.size());
        const std::int64_t length = tensor.dims[axis];
        if (inner->iterations.value_or(length) != length)
            fail("Its scan inputs have different lengths, {} and {}.", inner->iterations.value_or(0), length);
        inner->iterations = length;
        if (iteration >= length)
            return nullptr;
        const std::int64_t index = scan.entry("scan_input_directions", k) != 0 ? length - 1 - iteration : iteration;
        give(*inner, ports[scan.states + k].value,
             m_store.put(hashOf(whole->key, "slice", axis, index), {.tensor = tensorAt(tensor, axis, index)}));
    }
    for (std::size_t k = 0; k < carried.size(); ++k)
        give(*inner, ports[k].value, carried[k]);
    assignKeys(*inner);
    return inner;
}

ActivationPtr Evaluator::enter(const ActivationPtr& at, NodeId id, const Progress& progress) try {
    const Node& node = model().node(id);
    if (m_plans.of(at->graph).cyclic.contains(id))
        fail("It lies on a cycle.");
    if (node.bodies.empty())
        return enterFunction(at, id, calledFunction(model(), node));
    if (node.is("If")) {
        const std::string_view branch = isTrue(value(*at, node.input(0), progress)) ? "then_branch" : "else_branch";
        const auto body =
            std::ranges::find(node.bodies, branch, [this](GraphId each) { return model().graph(each).attribute; });
        if (body == node.bodies.end())
            fail("It has no {}.", branch);
        ActivationPtr inner = activation(at, id, *body, {});
        assignKeys(*inner);
        return inner;
    }
    const bool isLoop = node.is("Loop");
    std::vector<Held> carried;
    // A Loop's first two inputs are its count and its condition.
    const std::size_t firstState = isLoop ? 2 : 0;
    const std::size_t stateCount = isLoop ? node.inputs.size() : ScanAttributes(*at, node).states;
    for (const ValueId input : node.inputs | std::views::drop(firstState) | std::views::take(stateCount))
        carried.push_back(value(*at, input, progress));
    if (!isLoop)
        return scanIteration(at, id, 0, carried, progress);
    return loopIteration(at, id, 0, locate(*at, node.input(1)).at ? value(*at, node.input(1), progress) : nullptr,
                         carried, progress);
} catch (const Error&) {
    rethrowAt(model(), id);
}

ActivationPtr Evaluator::next(Activation& inner, const Progress& progress) try {
    progress.check();
    const Node& node = model().node(inner.node);
    const bool isLoop = node.is("Loop");
    const std::size_t first = isLoop ? 1 : 0;
    std::vector<Held> results;
    for (const ValueId output : outputsOf(model(), inner.graph))
        results.push_back(value(inner, output, {progress.stop}));
    const std::optional<ScanAttributes> scan =
        inner.iteration && !isLoop ? std::optional(ScanAttributes(*inner.caller, node)) : std::nullopt;
    std::size_t states = results.size();
    if (scan)
        states = scan->states;
    else if (isLoop)
        states = std::max<std::size_t>(node.inputs.size(), 2) - 2;
    if (const std::size_t needed = first + std::max(states, node.outputs.size()); results.size() < needed)
        requireCount("outputs", results.size(), needed);
    const auto carried = std::span(results).subspan(first, states);

    ActivationPtr following;
    if (inner.iteration && isLoop)
        following = loopIteration(inner.caller, inner.node, *inner.iteration + 1, results.front(), carried, progress);
    else if (inner.iteration)
        following = scanIteration(inner.caller, inner.node, *inner.iteration + 1, carried, progress);
    // Only now, when nothing is left that could be cancelled, does `inner` give up what it has gathered.
    std::vector<std::vector<Held>> scanned = following ? std::move(inner.scanned) : inner.scanned;
    scanned.resize(results.size() - first - states);
    for (std::size_t k = 0; k < scanned.size(); ++k)
        scanned[k].push_back(results[first + states + k]);
    if (following) {
        following->scanned = std::move(scanned);
        return following;
    }
    std::vector<Datum> outputs;
    outputs.reserve(results.size());
    for (const Held& result : carried)
        outputs.push_back(result->datum);
    for (std::size_t k = 0; k < scanned.size(); ++k)
        outputs.push_back(stacked(
            scanned[k], scan ? scan->axis("scan_output_axes", k, scanned[k].front()->datum.tensor.dims.size() + 1) : 0,
            scan && scan->entry("scan_output_directions", k) != 0));
    finishCall(inner, std::move(outputs));
    return nullptr;
} catch (const Error&) {
    rethrowAt(model(), inner.node);
}

void Evaluator::finishCall(Activation& inner, std::vector<Datum> outputs) {
    Activation& at = *inner.caller;
    for (const auto& [id, datum] : std::views::zip(model().node(inner.node).outputs, outputs)) {
        // What followed from other random numbers, when the node was run whole, no longer holds.
        const auto before = m_irreplaceable.find(at.keys[id]);
        if (before != m_irreplaceable.end() && contentKey(before->second->datum) != contentKey(datum))
            overwrite(at, id, std::move(datum));
        else if (id)
            keepOutput(at, id, std::move(datum));
    }
}

} // namespace graft
