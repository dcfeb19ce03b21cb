#include "core/infer/origins.h"

#include "core/infer/inferencer.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"
#include "core/ops/op_kind.h"

namespace graft {
namespace {

Formulas sizesOf(const Shared<Fact>& fact, Side::Part part) {
    if (fact && part == Side::Part::Element)
        return elementsOf(*fact).value_or(Elements()) | std::views::transform(&graft::Element::whole) |
               std::ranges::to<Formulas>();
    return fact && shapeOf(&fact->type) ? readDims(*shapeOf(&fact->type)) : Formulas();
}

Formula sizeAt(const Shared<Fact>& fact, Side::Part part, std::size_t index) {
    const Formulas sizes = sizesOf(fact, part);
    return index < sizes.size() ? sizes[index] : Formula();
}

Shared<Fact> withSize(Fact fact, Side side, const Formula& size) {
    if (side.part == Side::Part::Element) {
        Elements elements = elementsOf(fact).value_or(Elements());
        elements.at(side.index) = size;
        fact.elements = std::move(elements);
    } else {
        writeDim(size, *fact.type.mutable_tensor_type()->mutable_shape()->mutable_dim(static_cast<int>(side.index)));
        fact.elements.reset();
    }
    fact.constant = nullptr;
    return sealed(std::move(fact));
}

class Tracer {
public:
    Tracer(const Model& model, const Shapes& shapes) : m_model(model), m_shapes(shapes) {}

    /// Where in its inputs the node got it, if it did not make it.
    std::optional<Side> source(NodeId id, const Place& place) {
        const Node& node = m_model.node(id);
        const Shared<Fact>& output = m_shapes.fact(place.value);
        Facts inputs;
        for (const ValueId input : node.inputs)
            inputs.push_back(m_shapes.fact(input));
        if (!output)
            return std::nullopt;
        const OpKind kind = opKind(node.opType());
        const bool keepsShape = kind == OpKind::Activation || kind == OpKind::Arithmetic ||
                                kind == OpKind::Normalisation || kind == OpKind::Logic;
        std::vector<Side> candidates;
        for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
            if (!inputs[slot])
                continue;
            if (place.part == Side::Part::Type && elementTypeOf(&inputs[slot]->type) == elementTypeOf(&output->type) &&
                !node.attribute("to"))
                return Side{slot, Side::Part::Type};
            if (place.part == Side::Part::Dimension && keepsShape &&
                shapeText(&inputs[slot]->type) == shapeText(&output->type))
                return Side{slot, Side::Part::Dimension, place.index};
            for (const Side::Part part : {Side::Part::Dimension, Side::Part::Element})
                for (const auto& [index, size] : std::views::enumerate(sizesOf(inputs[slot], part)))
                    if (place.part <= Side::Part::Element && size.is(sizeAt(output, place.part, place.index)))
                        candidates.push_back({slot, part, static_cast<std::size_t>(index)});
        }
        constexpr std::size_t maxTried = 16;
        for (const Side& side : candidates | std::views::take(maxTried))
            if (handsOn(id, inputs, {&side, 1}, place))
                return side;
        // Sizes that must agree change only together.
        return candidates.size() > 1 && handsOn(id, inputs, candidates, place) ? std::optional(candidates.front())
                                                                               : std::nullopt;
    }

private:
    /// Equal numbers prove nothing, so the rule is run with a new name in their place.
    bool handsOn(NodeId id, Facts inputs, std::span<const Side> sides, const Place& place) {
        const Formula probe = Formula::symbol(std::string(1, opaqueMark) + "0_probe");
        for (const Side& side : sides)
            if (side.index < sizesOf(inputs[side.slot], side.part).size())
                inputs[side.slot] = withSize(*inputs[side.slot], side, probe);
        const std::set<std::string> symbols;
        const Progress progress;
        InferencePass pass{m_model, m_shapes.dims(), symbols, progress};
        Frame frame;
        const Facts outputs = Inferencer(pass, frame).tryInputs(id, inputs);
        const std::vector<ValueId>& values = m_model.node(id).outputs;
        const auto slot = static_cast<std::size_t>(std::ranges::find(values, place.value) - values.begin());
        return slot < outputs.size() && sizeAt(outputs[slot], place.part, place.index).is(probe);
    }

    const Model& m_model;
    const Shapes& m_shapes;
};

} // namespace

Origin findOrigin(const Model& model, const Shapes& shapes, Place place, NodeId user) {
    const std::string size =
        place.part <= Side::Part::Element ? sizeAt(shapes.fact(place.value), place.part, place.index).text() : "";
    for (const Symbol& symbol : inputSymbols(model))
        if (symbol.name == size && !shapes.dims().contains(size) && model.producer(place.value))
            return {{symbol.input, Side::Part::Dimension, static_cast<std::size_t>(symbol.axis)}};
    Tracer tracer(model, shapes);
    // A cycle has no facts, so this ends.
    while (model.producer(place.value) && !isConstant(model, place.value)) {
        user = model.producer(place.value);
        const std::optional<Side> source = tracer.source(user, place);
        if (!source)
            return {place, user};
        place = {model.node(user).inputs[source->slot], source->part, source->index};
    }
    return {place, isConstant(model, place.value) ? user : NodeId{}};
}

std::string describe(const Model& model, const Origin& origin) {
    const std::string& name = model.value(origin.place.value).name;
    const std::string axis =
        origin.place.part == Side::Part::Dimension ? formatted("axis {} of ", origin.place.index) : "";
    if (isConstant(model, origin.place.value))
        return formatted("{}the {} \"{}\"{}", axis, model.value(origin.place.value).isWeight() ? "weight" : "constant",
                         name, origin.node ? " of " + describe(model, origin.node) : "");
    return origin.node ? describe(model, origin.node) : formatted("{}the input \"{}\"", axis, name);
}

std::string sizeText(const std::string& size) {
    if (size.contains(dataMark))
        return std::string(dataSizeText);
    return size.empty() || isOpaque(size) ? "?" : size;
}

std::string textAt(const Shapes& shapes, const Place& place) {
    if (place.part > Side::Part::Element)
        return place.part == Side::Part::Type ? typeName(shapes.type(place.value))
                                              : shapeText(shapes.type(place.value));
    return sizeText(sizeAt(shapes.fact(place.value), place.part, place.index).text());
}

} // namespace graft
