#include "ui/scene/box_maker.h"

#include "core/base/text.h"
#include "core/layout/layout.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/ops/literals.h"
#include "ui/look/display_text.h"
#include "ui/scene/attribute_rows.h"

#include <onnx/onnx_pb.h>

#include <set>

namespace graft {
namespace {

/// Exporters end a name with the op, as in "/layer1/conv1/Conv", which the box says already.
QString shortName(const Node& node) {
    std::string_view name = node.name();
    if (const std::size_t slash = name.rfind('/'); slash != std::string_view::npos && slash > 0) {
        const std::string_view last = name.substr(slash + 1);
        if (last.starts_with(node.opType()) &&
            last.find_first_not_of("_0123456789", node.opType().size()) == std::string_view::npos)
            name = name.substr(0, slash);
    }
    if (name.starts_with('/'))
        name.remove_prefix(1);
    return name == node.opType() ? QString() : toDisplayText(name);
}

void spread(std::vector<BoxPort>& ports, double width) {
    const std::vector<double> offsets = spreadPorts(static_cast<int>(ports.size()), -1, width);
    for (std::size_t i = 0; i < ports.size(); ++i)
        ports[i].x = offsets[i];
}

} // namespace

BoxMaker::BoxMaker(const Model& model, const Shapes& shapes, const Lens& lens)
    : m_model(model), m_shapes(shapes), m_lens(lens), m_graph(lens.graph()), m_fonts(CanvasFonts::make()) {}

double BoxMaker::widthOf(QHash<QString, double>& widths, const QString& text, const QFont& font) {
    const auto known = widths.constFind(text);
    return known != widths.constEnd() ? *known : widths[text] = QFontMetricsF(font).horizontalAdvance(text);
}

bool BoxMaker::isInlined(ValueId id) const {
    const GraphId home = m_model.value(id).graph;
    const bool isBodyInput = m_model.isInput(id) && home != m_model.main();
    return (isConstant(m_model, id) || m_lens.isShapeArithmetic(m_model.producer(id))) && !isBodyInput &&
           m_model.isUsed(id) && !std::ranges::contains(m_model.returnedBy(id), m_graph) &&
           !std::ranges::contains(m_model.returnedBy(id), home);
}

BoxKey BoxMaker::sourceOf(ValueId id) const {
    const NodeId producer = m_model.producer(id);
    const BoxKey box = producer && m_model.node(producer).graph == m_graph ? m_lens.boxOf(producer) : BoxKey();
    return box ? box : BoxKey::source(id);
}

std::vector<BoxKey> BoxMaker::usersOf(ValueId id) const {
    std::set<BoxKey> users;
    for (const Use& use : m_model.uses(id))
        users.insert(m_lens.boxOf(ancestorIn(m_model, use.node, m_graph)));
    for (const GraphId graph : m_model.returnedBy(id))
        users.insert(graph == m_graph ? BoxKey::sink(id)
                                      : m_lens.boxOf(ancestorIn(m_model, m_model.graph(graph).owner, m_graph)));
    if (leavesBlock(id))
        users.insert(BoxKey::sink(id));
    users.erase(BoxKey());
    return {users.begin(), users.end()};
}

bool BoxMaker::exists(BoxKey key) const {
    if (const GroupId id = key.group())
        return m_lens.boxOf(id) == key && m_lens.grouping().group(id).nodeCount > 0;
    if (const NodeId id = key.node()) {
        if (!m_model.has(id) || m_model.node(id).graph != m_graph || m_lens.boxOf(id) != key)
            return false;
        const std::vector<ValueId>& outputs = m_model.node(id).outputs;
        return outputs.size() != 1 || !outputs.front() || !isInlined(outputs.front());
    }
    const ValueId id = key.value();
    if (!m_model.has(id) || !isWithin(m_model, m_graph, m_model.value(id).graph) || m_lens.isBundled(id))
        return false;
    if (key.kind == BoxKey::Kind::Sink) {
        if (m_lens.isOutputByName(id))
            return false;
        const bool isMadeInView = !m_lens.isFocused() || !sourceOf(id).value();
        return leavesBlock(id) || (isMadeInView && std::ranges::contains(m_model.returnedBy(id), m_graph));
    }
    if (m_lens.block() && m_lens.isStub(id))
        return false;
    if (sourceOf(id) != key || isInlined(id) ||
        (m_lens.isFocused() && std::ranges::none_of(usersOf(id), [](BoxKey user) { return !user.value(); })))
        return false;
    return (m_model.value(id).graph == m_graph && m_model.isDefined(id) && !m_lens.isFocused()) || !usersOf(id).empty();
}

std::vector<BoxKey> BoxMaker::allKeys() const {
    const Graph& graph = m_model.graph(m_graph);
    std::vector<BoxKey> keys;
    Table<ValueId, bool> seen;
    const auto addSource = [&](ValueId id) {
        if (!std::exchange(seen.edit(id), true) && exists(BoxKey::source(id)))
            keys.push_back(BoxKey::source(id));
    };
    for (const Port& input : graph.inputs)
        addSource(input.value);
    std::ranges::for_each(graph.initializers, addSource);
    std::unordered_set<GroupId> groups;
    for (const NodeId id : m_model.nodes(m_graph)) {
        const BoxKey key = m_lens.boxOf(id);
        if (!key)
            continue;
        std::ranges::for_each(dependencies(m_model, id), addSource);
        if (key.group() ? groups.insert(key.group()).second : exists(key))
            keys.push_back(key);
    }
    std::set<ValueId> returned;
    for (const Port& output : graph.outputs) {
        addSource(output.value);
        if (returned.insert(output.value).second && exists(BoxKey::sink(output.value)))
            keys.push_back(BoxKey::sink(output.value));
    }
    if (!m_lens.block())
        return keys;
    for (const NodeId id : m_model.nodes(m_graph))
        for (const ValueId output : m_model.node(id).outputs)
            if (output && leavesBlock(output) && returned.insert(output).second)
                keys.push_back(BoxKey::sink(output));
    return keys;
}

Box BoxMaker::make(BoxKey key, const std::set<ValueId>* candidates) const {
    Box box;
    if (key.node())
        box = makeNode(key.node());
    else if (key.group())
        box = makeGroup(key.group(), candidates);
    else
        box = makeValue(key);
    fit(box);
    spread(box.inputs, box.rect.width());
    spread(box.outputs, box.rect.width());
    return box;
}

Box BoxMaker::makeValue(BoxKey key) const {
    const ValueId id = key.value();
    const Value& value = m_model.value(id);
    Box box{.key = key, .title = toDisplayText(value.name)};
    if (key.kind == BoxKey::Kind::Sink) {
        box.role = Box::Role::Output;
        box.inputs.push_back({id});
        if (!std::ranges::contains(m_model.returnedBy(id), m_graph))
            box.title = "to " + placeOutside(firstUserOutside(id));
        return box;
    }
    box.outputs.push_back({id});
    if (!m_model.isDefined(id))
        std::tie(box.role, box.subtitle) = std::pair(Box::Role::Dangling, "missing");
    else if (m_lens.block() && value.graph == m_graph && m_model.producer(id))
        std::tie(box.role, box.title) = std::pair(Box::Role::Captured, "from " + placeOutside(m_model.producer(id)));
    else if (value.graph != m_graph || m_model.producer(id))
        std::tie(box.role, box.subtitle) = std::pair(Box::Role::Captured, value.graph != m_graph ? "outer" : "more");
    else if (value.isWeight())
        std::tie(box.role, box.subtitle) = std::pair(Box::Role::Weight, "weight");
    else
        box.role = Box::Role::Input;
    return box;
}

Box BoxMaker::makeNode(NodeId id) const {
    const Node& node = m_model.node(id);
    const Shared<OpDef> op = findOp(m_model, node);
    const GraphId function = op ? op->function : GraphId{};
    Box box{.key = BoxKey::of(id),
            .kind = function ? OpKind::Control : opKind(node.opType()),
            .title = toDisplayText(node.opType()),
            .subtitle = shortName(node)};
    addInputs(box, node, op.get());
    box.rows.append_range(attributeRows(m_model, node, op.get()));
    for (int slot = 0; slot < std::ssize(node.outputs); ++slot)
        if (const ValueId output = node.outputs[static_cast<std::size_t>(slot)])
            box.outputs.push_back({output, slot});
    for (const BoxPort& port : box.outputs)
        if (m_lens.isOutputByName(port.value))
            box.rows.push_back({"output", "→ " + stubName(port.value), -1, {}, BoxRow::Kind::Stub, port.value});
    if (node.is("Constant") && !box.outputs.empty())
        box.rows.push_back({"value", constantText(box.outputs.front().value)});
    for (const GraphId body : node.bodies)
        box.rows.push_back({toDisplayText(m_model.graph(body).attribute),
                            toDisplayText(counted(m_model.nodes(body).size(), "node")) + " ›", -1, body});
    if (function)
        box.rows.push_back({"function", "open ›", -1, function});
    return box;
}

void BoxMaker::addInputs(Box& box, const Node& node, const OpDef* op) const {
    constexpr std::size_t maxRows = 8;
    for (std::size_t slot = 0; slot < std::max(node.inputs.size(), op ? op->minInputs : 0); ++slot) {
        const ValueId input = node.input(slot);
        const bool goesByNumber = !op || !op->input(slot) || op->input(slot)->arity == OpParameter::Arity::Variadic;
        const QString label = goesByNumber ? QString::number(slot) : toDisplayText(inputLabel(op, slot));
        const auto rowLabel = [&] { return goesByNumber ? "[" + label + "]" : label; };
        if (input && m_lens.isShapeArithmetic(m_model.producer(input)) && isInlined(input))
            box.rows.push_back(
                {rowLabel(), sizesRowText(m_shapes, input), static_cast<int>(slot), {}, BoxRow::Kind::Sizes, input});
        else if (input && isInlined(input))
            box.rows.push_back({rowLabel(), constantText(input), static_cast<int>(slot)});
        else if (input && (m_lens.isStub(input) || m_lens.isBundled(input)))
            box.rows.push_back(stubRow(rowLabel(), input, static_cast<int>(slot)));
        else if (input || (op && op->requiresInput(slot)))
            box.inputs.push_back({input, static_cast<int>(slot), 0, label});
    }
    if (const std::size_t rows = box.rows.size(); rows > maxRows) {
        box.rows.resize(maxRows - 1);
        box.rows.push_back({QString("and %1 more").arg(rows - box.rows.size())});
    }
    std::set<ValueId> wired(node.inputs.begin(), node.inputs.end());
    for (const GraphId body : node.bodies)
        for (const ValueId captured : captures(m_model, body))
            if (!isInlined(captured) && wired.insert(captured).second)
                box.inputs.push_back({captured, -1});
}

/// What a value is, where that is known. Else the end of its name says most, once the exporter's suffix is off.
QString BoxMaker::stubName(ValueId id) const {
    constexpr int maxStepsBack = 6;
    constexpr int longestName = 28;
    NodeId maker = m_model.producer(id);
    const Grouping& grouping = m_lens.grouping();
    if (const std::optional<IdiomLabel>& idiom = grouping.group(grouping.groupOf(maker)).idiom)
        if (idiom->kind == IdiomKind::AttentionMask || idiom->kind == IdiomKind::PositionBias)
            return toDisplayText(lookOf(idiom->kind).title);
    for (int step = 0; maker && step < maxStepsBack; ++step) {
        const Node& node = m_model.node(maker);
        if (node.isOneOf("Cos Sin"))
            return toDisplayText(node.opType()).toLower();
        const bool scales = node.is("Mul") && node.input(1) && isConstant(m_model, node.input(1));
        if (!scales && !node.isOneOf("Unsqueeze Cast"))
            break;
        maker = m_model.producer(node.input(0));
    }
    QString name = toDisplayText(m_model.value(id).name);
    if (const QString suffix = "_output_0"; name.endsWith(suffix))
        name.chop(suffix.size());
    return name.section('/', -2).right(longestName);
}

BoxRow BoxMaker::stubRow(const QString& label, ValueId id, int slot) const {
    return {label, "← " + stubName(id), slot, {}, BoxRow::Kind::Stub, id};
}

/// The elements if there are few, else the type and the shape.
QString BoxMaker::constantText(ValueId id) const {
    const onnx::TensorProto* stored = storedTensor(m_model, id);
    const std::optional<onnx::TensorProto> other = stored ? std::nullopt : constantTensor(m_model, id);
    const onnx::TensorProto* proto = other ? &*other : stored;
    if (!proto)
        return m_model.value(id).sparseInitializer ? "sparse" : "";
    const Dims dims = dimsOf(*proto);
    const std::uint64_t most = elementType(proto->data_type()).isInteger() ? 8 : 2;
    if (dims.size() > 1 || elementCount(dims) > most || m_model.blobOf(*proto) ||
        !dataProblem(m_model, *proto).empty()) {
        const onnx::TypeProto type = tensorType(*proto);
        return toDisplayText(typeName(&type, true) + " " + dimsText(dims));
    }
    // How exporters say "to the end".
    return "= " + toDisplayText(elementsText(toTensor(*proto)))
                      .replace("9223372036854775807", "max")
                      .replace("-9223372036854775808", "min");
}

void BoxMaker::fit(Box& box) const {
    const auto textWidth = [this](const QString& text) { return widthOf(m_textWidths, text, m_fonts.text); };
    double width = 0;
    if (!box.key.value()) {
        width =
            widthOf(m_titleWidths, box.title, m_fonts.title) + (box.key.group() ? textWidth(box.subtitle) + 42 : 32);
        for (const BoxRow& row : box.rows)
            width = std::max(width, textWidth(row.label) + textWidth(row.detail) + 38);
        width = std::clamp(
            width, 184.0,
            box.key.group() || std::ranges::contains(box.rows, BoxRow::Kind::Sizes, &BoxRow::kind) ? 400.0 : 280.0);
    } else {
        width = std::clamp(textWidth(box.title) + textWidth(box.subtitle) + (box.subtitle.isEmpty() ? 32 : 42), 84.0,
                           280.0);
    }
    const double forPorts = static_cast<double>(std::max(box.inputs.size(), box.outputs.size())) * 20 + 24;
    const double rowsHeight = box.rows.empty() ? 0 : static_cast<double>(box.rows.size()) * Box::rowHeight + 4;
    box.rect = {0, 0, 2 * std::ceil(std::max(width, forPorts) / 2), Box::headerHeight + rowsHeight};
}

double BoxMaker::labelWidth(const Box& box) const {
    double width = 0;
    for (const ValueId id : box.labelledValues(m_shapes)) {
        const auto [known, isNew] = m_labelWidths.try_emplace(m_shapes.type(id));
        if (isNew)
            for (const TypePiece& piece : labelPieces(m_shapes.type(id)))
                known->second += widthOf(piece.isSymbol ? m_symbolWidths : m_numberWidths, toDisplayText(piece.text),
                                         piece.isSymbol ? m_fonts.symbol : m_fonts.label);
        width = std::max(width, known->second);
    }
    return std::min(width, Box::widestLabel);
}

} // namespace graft
