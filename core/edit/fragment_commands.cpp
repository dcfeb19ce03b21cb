// Commands that take a part out of a model, or put one in.

#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/infer/fact.h"
#include "core/io/onnx_text.h"
#include "core/io/open.h"
#include "core/model/importer.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/rewrite/functions.h"
#include "core/rewrite/opset/versions.h"
#include "core/rewrite/ports.h"
#include "core/rewrite/renaming.h"
#include "core/surgery/regions.h"
#include "core/surgery/rewiring.h"
#include "core/surgery/splicing.h"

#include "core/surgery/constants.h"

#include <unordered_set>

namespace graft {
namespace {

void duplicate(Invocation& call) {
    const Region region = regionOf(call.model, call.selection());
    GraphWriter writer(call.transaction, region.graph, {}, "copy");
    call.report.added = spliceGraph(writer, toGraphProto(call.model, region), {region.inputs}).nodes;
}

/// In place, so that what stays keeps its ids, and with them its place on the canvas.
void keepOnly(Invocation& call, const Region& region, std::span<const ValueId> given) {
    const Model& model = call.model;
    const Shapes& shapes = call.shapes();
    const std::set<NodeId> nodes(region.nodes.begin(), region.nodes.end());
    const std::set<ValueId> inputs(region.inputs.begin(), region.inputs.end());
    const Graph old = model.graph(model.main());
    IdList<Port> outputs;
    for (const ValueId id : region.outputs) {
        const Port* const port = old.outputs.find(id);
        outputs.push_back(port ? *port : Port{id, share(declarationOf(model, shapes, id))});
    }
    for (const ValueId id : given)
        if (!model.isInput(id) || model.value(id).isWeight())
            makeInput(call.transaction, id, declarationOf(model, shapes, id));
    for (const NodeId id : std::vector(std::from_range, model.nodes(model.main())) | std::views::reverse)
        if (!nodes.contains(id))
            call.transaction.erase(id);
    Graph main = model.graph(model.main());
    main.outputs = std::move(outputs);
    IdList<Port> others = std::exchange(main.inputs, {});
    for (const ValueId id : given) {
        if (const Port* const port = others.find(id))
            main.inputs.push_back(*port);
        others.erase(id);
    }
    for (const Port& port : others)
        main.inputs.push_back(port);
    std::vector<ValueId> unused = main.initializers.toVector();
    unused.append_range(main.inputs | std::views::transform(&Port::value));
    std::erase_if(unused, [&inputs](ValueId id) { return inputs.contains(id); });
    call.transaction.put(model.main(), std::move(main));
    call.transaction.erase(unused);
}

void extract(Invocation& call) {
    const Model& model = call.model;
    const auto valuesOf = [&call](std::string_view option) {
        std::vector<ValueId> values;
        std::unordered_set<ValueId> seen;
        for (const std::string& name : call.list(option))
            if (const ValueId id = call.value(name); seen.insert(id).second)
                values.push_back(id);
        return values;
    };
    std::vector<ValueId> given = valuesOf("--inputs");
    std::vector<ValueId> outputs = valuesOf("--outputs");
    if (call.arguments.empty() && given.empty() && outputs.empty() && !call.graph)
        fail("Name the nodes to keep, or the values to cut at with --inputs or --outputs.");
    const Region selected = regionOf(model, call.selection());
    std::unordered_set<ValueId> isGiven(given.begin(), given.end());
    for (const ValueId id : selected.inputs)
        if (!isConstant(model, id) && isGiven.insert(id).second)
            given.push_back(id);
    if (outputs.empty())
        outputs = selected.outputs;
    GraphId graph = call.graphOrMain();
    for (const auto* values : {&given, &outputs})
        for (const ValueId id : *values)
            if (isWithin(model, model.value(id).graph, graph) || !isWithin(model, graph, model.value(id).graph))
                graph = model.value(id).graph;
    if (outputs.empty())
        outputs.assign_range(model.graph(graph).outputs | std::views::transform(&Port::value));
    for (const auto* values : {&given, &outputs})
        for (const ValueId id : *values)
            requireInScope(model, id, graph);

    const Region region = regionBetween(model, graph, given, outputs);
    const std::vector<GraphId> functions = model.root().functions.toVector();
    if (graph == model.main()) {
        keepOnly(call, region, given);
    } else {
        onnx::GraphProto part = toWholeGraph(model, call.shapes(), region, given);
        raiseIrVersion(call, 4);
        call.transaction.CopyFrom(model.main(), std::move(part));
    }
    dropUnusedFunctions(call.transaction, functions);
    for (const ValueId id : requiredInputs(model)) {
        const Value& input = model.value(id);
        if (!input.declared || !input.declared->has_type() ||
            (input.declared->type().has_tensor_type() && !shapeOf(&input.declared->type())))
            call.note("The shape of the input \"{}\" is unknown. retype and set-shape give it one.", input.name);
        else if (!model.isUsed(id))
            call.note("No output depends on the input \"{}\".", input.name);
        else if (graph == model.main() && !given.empty() && !isGiven.contains(id))
            call.note("The input \"{}\" is still needed, and stays.", input.name);
    }
}

Model atOpset(Invocation& call, Model other, const std::string& domain, int opset) {
    const Shapes shapes(other, {}, call.progress);
    Transaction transaction(other);
    Rewrite work{transaction, other, [&shapes]() -> const Shapes& { return shapes; }, call.progress};
    setOpset(work, domain, opset);
    transaction.commit();
    return other;
}

/// Brings the two models to the same opsets: this one's, or if `mayRaise` the newer of each.
Model reconciled(Invocation& call, Model other, bool mayRaise) {
    for (const std::string domain : {"", "ai.onnx.ml"}) {
        const int own = opsetOf(call.model, call.model.main(), domain);
        const int theirs = opsetOf(other, other.main(), domain);
        if (own == 0 || theirs == 0 || own == theirs)
            continue;
        if (mayRaise && theirs > own) {
            setOpset(call, domain, theirs);
        } else {
            try {
                other = atOpset(call, other, domain, own);
            } catch (const Error& error) {
                if (theirs > own && domain.empty() && !dynamic_cast<const Cancelled*>(&error))
                    throw NeedsOpset("What is pasted", theirs, own);
                throw;
            }
        }
        const bool raisedOwn = mayRaise && theirs > own;
        call.note("Converted {} from opset {} to {}.", raisedOwn ? "the model" : "what came in",
                  raisedOwn ? own : theirs, raisedOwn ? theirs : own);
    }
    return other;
}

/// Those of its inputs that have a default become plain weights, unless it `keepsDefaults`.
onnx::GraphProto adopted(Invocation& call, GraphId into, const Model& other, bool keepsDefaults) {
    onnx::GraphProto graph = adoptModel(call, into, other);
    auto inputs = std::exchange(*graph.mutable_input(), {});
    for (auto&& [info, port] : std::views::zip(inputs, other.graph(other.main()).inputs))
        if (keepsDefaults || !other.value(port.value).isWeight())
            *graph.add_input() = std::move(info);
    requireTensorData(call.model, graph);
    return graph;
}

/// A name of a size means the same in both models only where a connection says so.
void separateSizes(Invocation& call, onnx::GraphProto& graph, const std::map<std::string, ValueId>& sources,
                   const std::string& prefix) {
    std::map<std::string, onnx::TensorShapeProto::Dimension> sizes;
    for (const onnx::ValueInfoProto& info : graph.input()) {
        if (!sources.contains(info.name()))
            continue;
        const onnx::ValueInfoProto source = declarationOf(call.model, call.shapes(), sources.at(info.name()));
        for (const auto& [theirs, own] :
             std::views::zip(info.type().tensor_type().shape().dim(), source.type().tensor_type().shape().dim()))
            if (theirs.has_dim_param() && own.value_case() != onnx::TensorShapeProto::Dimension::VALUE_NOT_SET)
                sizes.try_emplace(theirs.dim_param(), own);
    }
    const std::set<std::string> symbols(std::from_range,
                                        inputSymbols(call.model) | std::views::transform(&Symbol::name));
    for (onnx::ValueInfoProto& info : *graph.mutable_input()) {
        for (int axis = 0; !sources.contains(info.name()) && axis < info.type().tensor_type().shape().dim_size();
             ++axis) {
            auto& dim = *info.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim(axis);
            const std::string old = dim.dim_param();
            if (!sizes.contains(old) && symbols.contains(old)) {
                std::string name = old;
                for (int number = 1; symbols.contains(name); ++number)
                    name = number == 1 && isIdentifier(prefix) ? prefix + old : formatted("{}_{}", old, number);
                sizes[old].set_dim_param(name);
                call.note("The other's size {} is now {}, as nothing ties it to the model's.", old, name);
            }
            if (sizes.contains(old))
                dim = sizes[old];
        }
    }
}

/// By the name of each input of `graph` that `--connect` feeds.
std::map<std::string, ValueId> connections(Invocation& call, GraphId into, const onnx::GraphProto& graph,
                                           const std::string& prefix) {
    std::map<std::string, const onnx::ValueInfoProto*> inputs;
    for (const onnx::ValueInfoProto& info : graph.input()) {
        inputs.emplace(info.name(), &info);
        inputs.emplace(prefix + info.name(), &info);
    }
    std::map<std::string, ValueId> sources;
    for (const std::string& text : call.all("--connect")) {
        // Either name may hold an equals sign too.
        std::size_t equals = text.find('=');
        while (equals != std::string::npos && !inputs.contains(text.substr(equals + 1)))
            equals = text.find('=', equals + 1);
        if (equals == std::string::npos)
            fail("--connect takes OUT=IN, and \"{}\" names none of the other's inputs, which are: {}.", text,
                 joined(graph.input(), ", ", [](const onnx::ValueInfoProto& info) { return info.name(); }));
        const onnx::ValueInfoProto* const input = inputs.at(text.substr(equals + 1));
        const ValueId source = call.value(text.substr(0, equals), into);
        if (const onnx::TypeProto* type = call.shapes().type(source); type && conflict(*type, input->type()))
            fail("\"{}\" is {}, and the input \"{}\" takes {}.", call.model.value(source).name, typeText(type),
                 input->name(), typeText(&input->type()));
        if (!sources.emplace(input->name(), source).second)
            fail("The input \"{}\" is connected twice.", input->name());
    }
    return sources;
}

void merge(Invocation& call) {
    const Model& model = call.model;
    const std::string prefix = call.option("--prefix");
    const Model other = reconciled(call, openModel(call.arguments[0], call.progress).model, true);
    raiseIrVersion(call, static_cast<int>(std::min<std::int64_t>(other.root().proto->ir_version(), onnx::IR_VERSION)));
    onnx::GraphProto graph = adopted(call, model.main(), other, other.root().proto->ir_version() >= 4);
    const std::map<std::string, ValueId> sources = connections(call, model.main(), graph, prefix);
    separateSizes(call, graph, sources, prefix);
    Graph main = model.graph(model.main());
    for (const ValueId source : sources | std::views::values)
        main.outputs.erase(source);
    call.transaction.put(model.main(), main);

    // Programs know ports by name, so an inner value gives way to one.
    const auto addPort = [&](const onnx::ValueInfoProto& info) {
        const std::string wanted = prefix + info.name();
        for (const ValueId id : model.valuesNamed(wanted))
            if ((!model.isInput(id) || model.value(id).isWeight() || model.value(id).graph != model.main()) &&
                !std::ranges::contains(model.returnedBy(id), model.main()) && model.isDefined(id))
                renameValue(call.transaction, id, unusedValueName(model, wanted));
        const std::string name = unusedValueName(model, wanted);
        if (name != wanted)
            call.note("The other's \"{}\" is now \"{}\", as the model has that name too.", wanted, name);
        return call.transaction.add({.graph = model.main(), .name = name});
    };
    std::unordered_map<std::string, const onnx::TensorProto*> weightsByName;
    const auto weights = std::exchange(*graph.mutable_initializer(), {});
    for (const onnx::TensorProto& weight : weights)
        weightsByName.emplace(weight.name(), &weight);
    Splice splice{.prefix = prefix};
    for (const onnx::ValueInfoProto& info : graph.input()) {
        const ValueId id =
            splice.inputs.emplace_back(sources.contains(info.name()) ? sources.at(info.name()) : addPort(info));
        if (!sources.contains(info.name()))
            makeInput(call.transaction, id, info);
        const auto fallback = weightsByName.extract(info.name());
        if (fallback && !sources.contains(info.name()))
            setConstantData(call.transaction, id, *fallback.mapped());
    }
    for (const onnx::TensorProto& weight : weights)
        if (weightsByName.contains(weight.name()))
            *graph.add_initializer() = weight;
    main = model.graph(model.main());
    for (const onnx::ValueInfoProto& info : graph.output())
        main.outputs.push_back({splice.outputs.emplace_back(addPort(info)), share(info)});
    call.transaction.put(model.main(), std::move(main));
    GraphWriter writer(call.transaction, model.main(), {}, prefix + "merged");
    spliceGraph(writer, std::move(graph), splice);

    Root root = model.root();
    onnx::ModelProto header = *root.proto;
    for (const onnx::StringStringEntryProto& entry : other.root().proto->metadata_props())
        if (!std::ranges::contains(header.metadata_props(), entry.key(), &onnx::StringStringEntryProto::key))
            *header.add_metadata_props() = entry;
    root.proto = share(std::move(header));
    call.transaction.put(std::move(root));
}

/// Text with no header is taken to be at the model's versions.
Model modelOfText(const Model& model, const std::string& text) {
    onnx::ModelProto proto = parseModelText(text);
    if (proto.opset_import().empty())
        *proto.mutable_opset_import() = model.root().proto->opset_import();
    if (!proto.has_ir_version())
        proto.set_ir_version(model.root().proto->ir_version());
    return modelFromProto(std::move(proto));
}

void paste(Invocation& call) {
    const Model& model = call.model;
    if (call.arguments.empty() != call.has("--file"))
        fail("Give what to paste either as text or with --file.");
    const GraphId into = call.graphOrMain();
    const Model other = reconciled(call,
                                   call.arguments.empty() ? openModel(call.option("--file"), call.progress).model
                                                          : modelOfText(model, call.arguments[0]),
                                   false);
    onnx::GraphProto graph = adopted(call, into, other, false);
    const std::map<std::string, ValueId> sources = connections(call, into, graph, {});
    Splice splice;
    for (const onnx::ValueInfoProto& info : graph.input()) {
        ValueId id = sources.contains(info.name()) ? sources.at(info.name()) : findVisible(model, into, info.name());
        if (const onnx::TypeProto* type = call.shapes().type(id); !id || (type && conflict(*type, info.type()))) {
            id = call.transaction.add({.graph = into, .name = unusedValueName(model, info.name())});
            if (into == model.main() && info.has_type())
                makeInput(call.transaction, id, info);
            call.note("\"{}\" {}.", model.value(id).name,
                      model.isInput(id) ? "is a new input of the model" : "has yet to be connected");
        }
        splice.inputs.push_back(id);
    }
    // What was cut fills the gap that it left.
    const std::unordered_set<ValueId> read(splice.inputs.begin(), splice.inputs.end());
    for (const onnx::ValueInfoProto& info : graph.output()) {
        const ValueId id = findVisible(model, into, info.name());
        const bool isGap = id && !model.isDefined(id) && model.value(id).graph == into && !read.contains(id);
        splice.outputs.push_back(isGap ? id : ValueId{});
    }
    GraphWriter writer(call.transaction, into, {}, "pasted");
    call.report.added = spliceGraph(writer, std::move(graph), splice).nodes;
}

} // namespace

std::vector<Command> fragmentCommands() {
    const CommandOption connect{"--connect", takes::word("OUT=IN").many(),
                                "feed a value of this model to an input of the other"};
    return {
        {.name = "duplicate",
         .parameters = {takes::node().many()},
         .summary = "Add copies of nodes, which read what the nodes do.",
         .example = "duplicate conv1 relu1",
         .effect = duplicate},
        {.name = "paste",
         .parameters = {takes::text().optional()},
         .summary =
             "Add the nodes of a model in ONNX text, with their weights and functions. Inputs are joined by name.",
         .example = "paste --file block.onnx --connect stem_out=x",
         .options = {{"--file", takes::file(), "a model file instead"}, connect},
         .effect = paste,
         .isSlow = true},
        {.name = "extract",
         .parameters = {takes::node().many().optional()},
         .summary = "Keep only some nodes, or what lies between values, also of a body or function.",
         .example = "extract --inputs features --outputs scores,boxes",
         .options = {{"--inputs", takes::value().many(), "the new inputs"},
                     {"--outputs", takes::value().many(), "the new outputs"}},
         .effect = extract,
         .menu = "Model/Extract a part",
         .outputs = Outputs::Kept,
         .isSlow = true},
        {.name = "merge",
         .parameters = {takes::modelFile()},
         .summary = "Add another model. Outputs that are connected stop being outputs.",
         .example = "merge head.onnx --connect features=x --prefix head/",
         .options = {connect, {"--prefix", takes::word("P"), "in front of all the other's names"}},
         .effect = merge,
         .menu = "Model/Merge another model",
         .outputs = Outputs::New,
         .isSlow = true,
         .ignoresGraphInView = true},
    };
}

} // namespace graft
