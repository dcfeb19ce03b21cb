#include "core/idioms/idiom_matcher.h"

#include "core/infer/dim_formulas.h"
#include "core/infer/fact.h"
#include "core/infer/rules/symbolic_node.h"
#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"

#include <cmath>

namespace graft {
namespace {

/// No exporter writes more nodes in a row that change nothing, or that only scale. It also ends a walk around a cycle.
constexpr int maxSkipped = 8;

constexpr std::string_view unaryFunctions = "Sqrt Reciprocal Neg Erf Tanh Sigmoid Exp";
constexpr std::string_view binaryFunctions = "Add Sub Mul Div Pow";

double applyUnary(const Node& node, double x) {
    if (node.is("Sqrt"))
        return std::sqrt(x);
    if (node.is("Reciprocal"))
        return 1 / x;
    if (node.is("Neg"))
        return -x;
    if (node.is("Erf"))
        return std::erf(x);
    if (node.is("Tanh"))
        return std::tanh(x);
    if (node.is("Exp"))
        return std::exp(x);
    return 1 / (1 + std::exp(-x));
}

double applyBinary(const Node& node, double a, double b) {
    if (node.is("Add"))
        return a + b;
    if (node.is("Sub"))
        return a - b;
    if (node.is("Mul"))
        return a * b;
    if (node.is("Div"))
        return a / b;
    return std::pow(a, b);
}

std::optional<double> numberIn(const Fact& fact) {
    const onnx::TensorShapeProto* shape = shapeOf(&fact.type);
    if (!shape || !std::ranges::all_of(shape->dim(), [](const auto& dim) { return dim.dim_value() == 1; }))
        return std::nullopt;
    if (fact.constant && elementType(fact.constant->data_type()).isReal())
        return toTensor(*fact.constant).numberAt(0);
    if (!fact.elements || fact.elements->size() != 1)
        return std::nullopt;

    const Element& element = fact.elements->front();
    if (element.real)
        return element.real;
    const std::optional<std::int64_t> top = element.numerator.number();
    const std::optional<std::int64_t> bottom = element.denominator.number();
    if (!top || !bottom)
        return std::nullopt;
    return static_cast<double>(*top) / static_cast<double>(*bottom);
}

std::size_t useCount(const Model& model, const Node& node) {
    std::size_t count = 0;
    for (const ValueId output : node.outputs)
        if (output)
            count += model.uses(output).size() + model.returnedBy(output).size();
    return count;
}

} // namespace

bool IdiomMatcher::isPlain(NodeId id) const {
    if (!id)
        return false;
    const Node& node = m_model.node(id);
    return node.graph == m_graph && node.domain().empty() && node.input(0) && node.output(0) &&
           m_shapes.fault(id).empty() &&
           std::ranges::none_of(node.proto->attribute(), &onnx::AttributeProto::has_ref_attr_name);
}

bool IdiomMatcher::changesNothing(const Node& node) const {
    if (node.is("Identity"))
        return true;
    const int from = type(node.input(0));
    return node.isOneOf("Cast CastLike") && from != dtype::undefined && from == type(node.output(0));
}

ValueId IdiomMatcher::source(ValueId id) const {
    for (int step = 0; id && step < maxSkipped; ++step) {
        const NodeId producer = m_model.producer(id);
        if (!producer || !changesNothing(m_model.node(producer)) || !isPlain(producer))
            break;
        id = m_model.node(producer).input(0);
    }
    return id;
}

const Node* IdiomMatcher::maker(ValueId id, std::string_view ops) const {
    const NodeId producer = id ? m_model.producer(source(id)) : NodeId{};
    if (!producer || !m_model.node(producer).isOneOf(ops) || !isPlain(producer))
        return nullptr;
    return &m_model.node(producer);
}

const Node* IdiomMatcher::soleUser(ValueId id, std::string_view ops) const {
    for (int step = 0; id && step < maxSkipped; ++step) {
        const std::span<const Use> uses = m_model.uses(id);
        if (uses.size() != 1 || !m_model.returnedBy(id).empty() || !isPlain(uses.front().node))
            break;
        const Node& user = m_model.node(uses.front().node);
        if (!changesNothing(user))
            return user.isOneOf(ops) ? &user : nullptr;
        id = uses.front().slot == 0 ? user.output(0) : ValueId{};
    }
    return nullptr;
}

ValueId IdiomMatcher::otherInput(const Node& node, ValueId known) const {
    if (isSame(node.input(0), known))
        return source(node.input(1));
    if (isSame(node.input(1), known))
        return source(node.input(0));
    return {};
}

Formulas IdiomMatcher::dims(ValueId id) const {
    const onnx::TensorShapeProto* shape = id ? shapeOf(m_shapes.type(id)) : nullptr;
    return shape ? readDims(*shape) : Formulas();
}

bool IdiomMatcher::isRankKnown(ValueId id) const {
    return id && shapeOf(m_shapes.type(id)) != nullptr;
}

int IdiomMatcher::type(ValueId id) const {
    return id ? elementTypeOf(m_shapes.type(id)) : dtype::undefined;
}

bool IdiomMatcher::isFloat(ValueId id) const {
    const ElementType& element = elementType(type(id));
    return element.kind == ElementType::Kind::Float && element.bits >= 16;
}

bool IdiomMatcher::isFromData(ValueId id) const {
    return id && m_shapes.fact(id) && m_shapes.fact(id)->fromData;
}

std::optional<Dims> IdiomMatcher::integers(const Node& node, std::string_view attribute, std::size_t slot) const {
    if (const onnx::AttributeProto* list = node.attribute(attribute))
        return Dims(std::from_range, list->ints());
    const ValueId input = node.input(slot);
    if (!input || !m_shapes.fact(input))
        return std::nullopt;
    const std::optional<Elements> elements = elementsOf(*m_shapes.fact(input));
    if (!elements)
        return std::nullopt;
    return numbersOf(*elements | std::views::transform(&Element::whole) | std::ranges::to<Formulas>());
}

Dims IdiomMatcher::permutation(const Node& node) const {
    if (const onnx::AttributeProto* order = node.attribute("perm"))
        return {std::from_range, order->ints()};
    const std::int64_t rank = std::ssize(dims(node.input(0)));
    return {std::from_range, std::views::iota(std::int64_t{0}, rank) | std::views::reverse};
}

std::optional<double> IdiomMatcher::knownNumber(ValueId id) const {
    const Fact* fact = m_shapes.fact(id).get();
    if (!fact || fact->fromData)
        return std::nullopt;
    const auto [entry, isNew] = m_numbers.try_emplace(fact);
    if (isNew)
        entry->second = numberIn(*fact);
    return entry->second;
}

std::optional<double> IdiomMatcher::scalar(ValueId id) const {
    return isFromData(id) ? std::nullopt : evaluate(id, {}, 0);
}

std::optional<double> IdiomMatcher::evaluate(ValueId output, ValueId input, double number) const {
    constexpr int maxSteps = 40;
    int stepsLeft = maxSteps;
    return evaluate(output, source(input), number, stepsLeft);
}

std::optional<double> IdiomMatcher::evaluate(ValueId output, ValueId input, double number, int& stepsLeft) const {
    if (!output || --stepsLeft < 0)
        return std::nullopt;
    output = source(output);
    if (output == input)
        return number;
    if (const std::optional<double> known = knownNumber(output))
        return known;
    if (!isFloat(output) || !isPlain(m_model.producer(output)))
        return std::nullopt;

    const Node& node = m_model.node(m_model.producer(output));
    if (node.is("ConstantOfShape") && !node.attribute("value") && productOf(dims(output)).is(1))
        return 0;
    // A Cast of the input itself may lose digits or range, which the evaluation would not show.
    const bool handsOn = node.isOneOf("Cast CastLike Squeeze Unsqueeze") && !isFromData(output);
    const bool isUnary = node.isOneOf(unaryFunctions);
    if (!handsOn && !isUnary && !node.isOneOf(binaryFunctions))
        return std::nullopt;

    const std::optional<double> first = evaluate(node.input(0), input, number, stepsLeft);
    if (!first || handsOn)
        return first;
    if (isUnary)
        return applyUnary(node, *first);
    const std::optional<double> second = evaluate(node.input(1), input, number, stepsLeft);
    if (!second)
        return std::nullopt;
    return applyBinary(node, *first, *second);
}

ScaledValue IdiomMatcher::unscaled(ValueId id) const {
    ScaledValue result{source(id)};
    for (int step = 0; step < maxSkipped; ++step) {
        const Node* node = maker(result.value, "Mul Div");
        if (!node || !isFloat(result.value))
            break;
        std::size_t slot = 0;
        std::optional<double> number = scalar(node->input(1));
        if (!number && node->is("Mul")) {
            slot = 1;
            number = scalar(node->input(0));
        }
        // A scalar of a higher rank would add axes.
        if (!number || dims(node->input(slot)).size() != dims(result.value).size())
            break;
        result.value = source(node->input(slot));
        result.factor *= node->is("Div") ? 1 / *number : *number;
    }
    return result;
}

std::optional<Idiom> IdiomMatcher::withNodes(Idiom idiom, const std::vector<ValueId>& inputs) const {
    constexpr std::size_t maxNodes = 400;
    // A node joins once all uses of its outputs have been seen to lie inside.
    std::unordered_map<NodeId, std::size_t> usesInside;
    idiom.nodes = {m_model.producer(idiom.output)};
    for (std::size_t next = 0; next < idiom.nodes.size() && idiom.nodes.size() < maxNodes; ++next) {
        for (const ValueId input : m_model.node(idiom.nodes[next]).inputs) {
            if (!input || std::ranges::contains(inputs, input))
                continue;
            const NodeId feeder = m_model.producer(input);
            if (!isPlain(feeder) || feeder == idiom.nodes.front() || !m_model.node(feeder).bodies.empty())
                continue;
            if (++usesInside[feeder] == useCount(m_model, m_model.node(feeder)))
                idiom.nodes.push_back(feeder);
        }
    }
    if (!std::ranges::contains(idiom.nodes, idiom.anchor))
        return std::nullopt;
    return idiom;
}

Formula sizeFromEnd(const Formulas& dims, std::size_t place) {
    return place <= dims.size() ? dims[dims.size() - place] : Formula();
}

bool areSameDims(std::span<const Formula> a, std::span<const Formula> b) {
    return std::ranges::equal(a, b, &Formula::is);
}

std::string sizeLabel(const Formula& size) {
    const std::string text = size.text();
    return text.empty() || isOpaque(text) ? "?" : text;
}

} // namespace graft
