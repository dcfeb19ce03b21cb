// The part of Inferencer that follows If and Loop into their bodies.

#include "core/infer/inferencer.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"

#include <QScopedValueRollback>

namespace graft {
namespace {

int rankOf(const Shared<Fact>& fact) {
    return fact && shapeOf(&fact->type) ? shapeOf(&fact->type)->dim_size() : -1;
}

Formula soleElement(const Shared<Fact>& fact) {
    const Elements elements = fact ? elementsOf(*fact).value_or(Elements()) : Elements();
    return elements.size() == 1 ? elements.front().whole() : Formula();
}

/// One element, as a scalar unless the body declares a vector.
onnx::TypeProto counterType(int elementType, const Port& port) {
    onnx::TypeProto type;
    type.mutable_tensor_type()->set_elem_type(elementType);
    onnx::TensorShapeProto& shape = *type.mutable_tensor_type()->mutable_shape();
    if (port.info->type().tensor_type().shape().dim_size() == 1)
        shape.add_dim()->set_dim_value(1);
    return type;
}

Shared<Fact> withoutShape(const Shared<Fact>& fact) {
    onnx::TypeProto type = fact ? fact->type : onnx::TypeProto();
    clearShapes(type);
    return factOfType(std::move(type), true);
}

/// What a loop makes of a value that each trip gives one of.
Shared<Fact> stacked(const Shared<Fact>& each, const Formula& trips) {
    if (rankOf(each) < 0)
        return withoutShape(each);
    onnx::TypeProto type = each->type;
    auto& dims = *type.mutable_tensor_type()->mutable_shape()->mutable_dim();
    writeDim(trips, *dims.Add());
    std::rotate(dims.begin(), dims.end() - 1, dims.end());
    return factOfType(std::move(type), true);
}

} // namespace

/// A body's declared shapes may be stale, so only its element types and scalars fill in for what is not given.
Facts Inferencer::inferBody(GraphId body, Facts inputs) {
    const IdList<Port>& ports = m_model.graph(body).inputs;
    inputs.resize(ports.size());
    for (std::size_t slot = 0; slot < ports.size(); ++slot) {
        onnx::TypeProto declared = ports[slot].info->type();
        const bool isScalar = shapeOf(&declared) && shapeOf(&declared)->dim().empty();
        if (!isScalar)
            clearShapes(declared);
        const bool refines =
            isScalar && inputs[slot] && !shapeOf(&inputs[slot]->type) && !conflict(declared, inputs[slot]->type);
        if (refines || (!inputs[slot] && !m_model.value(ports[slot].value).isWeight()))
            inputs[slot] = factOfType(std::move(declared), true);
    }
    return inferGraph(body, inputs);
}

Facts Inferencer::inferIf(NodeId id, const RuleCall& call, NodeResult& result) {
    const std::array<std::string, 2> names{"else_branch", "then_branch"};
    const std::array branches{call.inferBody(names[0], {}), call.inferBody(names[1], {})};
    for (const auto& [name, outputs] : std::views::zip(names, branches))
        if (std::cmp_not_equal(outputs.size(), call.node.output_size()))
            fail("It has {}, but its {} gives {}.",
                 counted(static_cast<std::size_t>(call.node.output_size()), "output"), name, outputs.size());
    bool ranksDiffer = false;
    for (const auto& [ifFalse, ifTrue] : std::views::zip(branches[0], branches[1])) {
        if (ifFalse && ifTrue && typeName(&ifFalse->type) != typeName(&ifTrue->type) &&
            !ifFalse->type.has_optional_type() && !ifTrue->type.has_optional_type())
            fail("Its then_branch gives {} where its else_branch gives {}.", typeName(&ifTrue->type),
                 typeName(&ifFalse->type));
        ranksDiffer = ranksDiffer || (rankOf(ifFalse) >= 0 && rankOf(ifTrue) >= 0 && rankOf(ifFalse) != rankOf(ifTrue));
    }

    const Formula condition = soleElement(call.inputs[0]);
    std::optional<std::size_t> taken =
        condition.number().transform([](std::int64_t n) -> std::size_t { return n != 0 ? 1 : 0; });
    // Exporters write "squeeze this axis if it is 1" as an If, after which often only one of the ranks can work.
    if (!taken && ranksDiffer && !m_pass.lookAhead && m_model.graph(m_model.node(id).graph).sorted) {
        m_frame.lookingAhead.insert(id);
        const std::array faults{faultsAhead(id, branches[0]), faultsAhead(id, branches[1])};
        for (const std::size_t branch : {0, 1})
            if (faults[branch].size() < faults[1 - branch].size() &&
                std::ranges::includes(faults[1 - branch], faults[branch]))
                taken = branch;
        if (taken)
            SymbolicNode(call, result).need({Condition::Kind::Equal, condition, static_cast<std::int64_t>(*taken)});
    }
    if (taken) {
        for (const GraphId body : m_model.node(id).bodies)
            if (m_model.graph(body).attribute != names[*taken])
                result.untaken = body;
        return branches[*taken];
    }
    Facts outputs;
    for (const auto& [ifFalse, ifTrue] : std::views::zip(branches[0], branches[1])) {
        const Shared<Fact> either = joinFacts(ifTrue, ifFalse, [&](const Formula& a, const Formula& b) {
            const Formula size = select(condition, a, b);
            return !size.text().empty()
                       ? size
                       : bareMark(call.inputs[0]->fromData || (a.text() + b.text()).contains(dataMark));
        });
        outputs.push_back(either && !sameFact(ifTrue.get(), ifFalse.get())
                              ? factOfType(either->type, either->fromData || call.inputs[0]->fromData)
                              : either);
    }
    return outputs;
}

/// The nodes soon after the If that would be wrong if it gave `outputs`.
std::set<NodeId> Inferencer::faultsAhead(NodeId id, const Facts& outputs) {
    constexpr std::size_t farthest = 400;
    const QScopedValueRollback limit(m_pass.lookAhead, std::optional(farthest));
    // A call that is inferred on the way is cut short, and must not be shared.
    const QScopedValueRollback calls(m_pass.calls, {});
    Frame frame{.facts = m_frame.facts, .results = m_frame.results};
    Inferencer ahead(m_pass, frame);
    ahead.m_everything = true;
    ahead.m_call = m_call;
    ahead.m_omitted = m_omitted;
    for (const auto& [output, fact] : std::views::zip(m_model.node(id).outputs, outputs))
        if (output)
            ahead.setFact(output, fact);
    std::set<NodeId> faults;
    const std::function<void(NodeId)> collect = [&](NodeId node) {
        const Shared<NodeResult>& result = frame.results[node];
        if (result && !result->fault.empty())
            faults.insert(node);
        // A fault in a branch that may not run proves nothing.
        for (const GraphId body : m_model.node(node).bodies)
            if (result && result->untaken && result->untaken != body)
                std::ranges::for_each(m_model.nodes(body), collect);
    };
    try {
        for (const NodeId next : m_model.nodes(m_model.node(id).graph).subspan(positionOf(m_model, id) + 1)) {
            ahead.inferNode(next, false);
            collect(next);
        }
    } catch (const LookedFarEnough&) {
        return faults;
    }
    return faults;
}

Facts Inferencer::inferLoop(const Node& node, const RuleCall& call, NodeResult& result) {
    const Graph& body = m_model.graph(node.bodies.at(0));
    const std::size_t count = std::max<std::size_t>(call.inputs.size(), 2) - 2;
    const auto outputCount = static_cast<std::size_t>(call.node.output_size());
    if (body.inputs.size() != count + 2 || body.outputs.size() != outputCount + 1 || outputCount < count)
        fail("With {} carried and {}, its body needs {} and {}, but has {} and {}.", counted(count, "value"),
             counted(outputCount, "output"), counted(count + 2, "input"),
             counted(std::max(count, outputCount) + 1, "output"), body.inputs.size(), body.outputs.size());

    // Each round of the search for shapes that hold on every trip infers the inner loops again.
    constexpr int deepestSearch = 3;
    constexpr int maxRounds = 4;
    const QScopedValueRollback deeper(m_pass.loopDepth, m_pass.loopDepth + 1);
    Facts inputs{factOfType(counterType(dtype::int64, body.inputs[0]), true),
                 sealed({.type = counterType(dtype::boolean, body.inputs[1]), .elements = Elements{Formula(1)}})};
    for (const Shared<Fact>& initial : call.inputs | std::views::drop(2))
        inputs.push_back(m_pass.loopDepth > deepestSearch ? withoutShape(initial) : initial);
    Facts outputs;
    Facts results(count);
    for (int round = 1, changed = 1; changed > 0; ++round) {
        outputs = call.inferBody(body.attribute, inputs);
        changed = 0;
        for (std::size_t k = 0; k < count; ++k) {
            Shared<Fact>& carried = inputs[k + 2];
            const Shared<Fact>& next = outputs[k + 1];
            if (carried && next && carried->type.has_tensor_type() && typeName(&carried->type) != typeName(&next->type))
                fail("Its body is given {} as \"{}\", but hands on {}.", typeName(&carried->type),
                     m_model.value(body.inputs[k + 2].value).name, typeName(&next->type));
            const Shared<Fact> either =
                joinFacts(carried, next, [](const Formula&, const Formula&) { return bareMark(true); });
            // With nothing to go on, the inputs stay as they are, so that the fault which is the cause stays too.
            const Shared<Fact>& latest = next ? next : carried;
            results[k] = either ? either : withoutShape(latest);
            if (!either || sameFact(either.get(), carried.get()))
                continue;
            results[k] = factOfType(either->type, true);
            if (round >= maxRounds || m_pass.loopDepth > deepestSearch)
                results[k] = withoutShape(either);
            changed += sameFact(results[k].get(), carried.get()) ? 0 : 1;
            carried = results[k];
        }
    }

    const bool runsToTheEnd = (call.inputs.size() < 2 || !call.inputs[1] || soleElement(call.inputs[1]).is(1)) &&
                              soleElement(outputs[0]).is(1);
    result.trips = runsToTheEnd && !call.inputs.empty() ? maxOf(soleElement(call.inputs[0]), 0) : Formula();
    for (const Shared<Fact>& each : outputs | std::views::drop(count + 1))
        results.push_back(stacked(each, result.trips.text().empty() ? bareMark(true) : result.trips));
    return results;
}

} // namespace graft
