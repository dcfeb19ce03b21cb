#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/edit/command_line.h"
#include "core/io/onnx_text.h"
#include "core/model/export.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/ops/catalogue.h"
#include "core/rewrite/functions.h"
#include "core/rewrite/patterns.h"
#include "core/surgery/constants.h"
#include "core/surgery/rewiring.h"
#include "core/surgery/splicing.h"

#include <onnx/defs/attr_proto_util.h>
#include <onnx/defs/function.h>

namespace graft {
namespace {

std::vector<ValueId> mapped(const Match& match, std::span<const ValueId> values) {
    return values | std::views::transform([&match](ValueId id) { return id ? match.values.at(id) : id; }) |
           std::ranges::to<std::vector>();
}

/// The values that go into and out of a match.
std::map<ValueId, std::string> namedPorts(const Model& model, const Region& example, const Match& match) {
    std::map<ValueId, std::string> ports;
    for (const std::vector<ValueId>& ids : {mapped(match, example.inputs), mapped(match, example.outputs)})
        for (const ValueId id : ids)
            if (id && model.has(id))
                ports[id] = model.value(id).name;
    return ports;
}

/// `write` must make the outputs of each match, whose nodes are gone. It writes nodes of `ops`.
void replaceMatches(Invocation& call, const Pattern& pattern, const Words& ops,
                    const std::function<void(GraphWriter&, const Match&)>& write) {
    std::vector<Match> matches = call.has("--all") ? pattern.findAll(call.progress) : std::vector{pattern.itself()};
    // A function must not come to call itself.
    std::set<GraphId> written;
    for (const std::string& op : ops)
        written.insert_range(call.model.functionsNamed(op));
    for (const GraphId id : written) {
        std::vector<GraphId> called = functionsCalledBy(call.model, call.model.nodes(id));
        called.push_back(id);
        const auto isInside = [&](const Match& match) {
            return std::ranges::contains(
                called, outermostGraph(call.model, call.model.node(match.nodes.begin()->second).graph));
        };
        if (isInside(matches.front()))
            fail("{} would call itself.", graphPath(call.model, id));
        std::erase_if(matches, isInside);
    }
    std::vector<ValueId> released;
    for (const Match& match : matches) {
        const NodeId last = match.nodes.at(pattern.example().nodes.back());
        const std::string place = describe(call.model, last);
        const std::map<ValueId, std::string> ports = namedPorts(call.model, pattern.example(), match);
        for (const NodeId id : pattern.example().nodes) {
            released.append_range(dependencies(call.model, match.nodes.at(id)));
            if (match.nodes.at(id) != last)
                call.transaction.erase(match.nodes.at(id));
        }
        GraphWriter writer = GraphWriter::insteadOf(call.transaction, last);
        // Erasing a node's bodies also erases the values that nothing makes or reads any more.
        for (const auto& [id, name] : ports)
            if (!call.model.has(id))
                fail("{} cannot be replaced while \"{}\" is not connected.", place, name);
        write(writer, match);
    }
    dropUnusedConstants(call.transaction, released);
    const ValueId first = pattern.example().outputs.empty() ? ValueId{} : pattern.example().outputs.front();
    call.report.created = call.model.producer(first);
    if (call.has("--all"))
        call.note("Replaced {} of {}.", matches.size() == 1 ? "1 match" : formatted("{} matches", matches.size()),
                  counted(pattern.example().nodes.size(), "node"));
}

/// The small positive scalar that the nodes add to a sum or bound it by. None unless there is exactly one.
ValueId epsilonOf(const Model& model, const Pattern& pattern) {
    constexpr double largestEpsilon = 1e-2;
    std::vector<ValueId> found;
    for (const ValueId literal : pattern.literals()) {
        const Tensor tensor = loadConstant(model, literal);
        const auto isGuard = [&](const Use& use) {
            const Node& user = model.node(use.node);
            return std::ranges::contains(pattern.example().nodes, use.node) &&
                   (user.is("Add") || user.is("Max") || user.is("Clip"));
        };
        if (elementType(tensor.type).kind == ElementType::Kind::Float && tensor.count() == 1 &&
            tensor.numberAt(0) >= 0 && tensor.numberAt(0) <= largestEpsilon &&
            std::ranges::any_of(model.uses(literal), isGuard))
            found.push_back(literal);
    }
    return found.size() == 1 ? found.front() : ValueId{};
}

/// `X = "x", Scale = "gamma"`.
std::string wiringText(const Model& model, NodeId id) {
    const Shared<OpDef> op = findOp(model, model.node(id));
    std::vector<std::string> slots;
    for (const auto& [slot, input] : std::views::enumerate(model.node(id).inputs))
        if (input)
            slots.push_back(formatted("{} = \"{}\"", inputLabel(op.get(), slot), model.value(input).name));
    return joined(slots, ", ");
}

void replaceByOp(Invocation& call, const Pattern& pattern) {
    const Region& example = pattern.example();
    const Node last = call.model.node(example.nodes.back());
    const std::string op = call.option("--with");
    const std::string opName = op.substr(op.rfind(':') + 1);
    // What belongs to one node keeps its slots, the empty ones too.
    std::vector<ValueId> inputs;
    if (!call.has("--input"))
        inputs = example.nodes.size() == 1 ? last.inputs : example.inputs;
    std::vector<ValueId> ends = example.outputs;
    if (std::ranges::all_of(ends, [&last](ValueId id) { return std::ranges::contains(last.outputs, id); }) &&
        !ends.empty())
        ends.assign(last.outputs.begin(), std::ranges::find(last.outputs, ends.back()) + 1);
    for (const std::string& name : call.all("--input")) {
        const ValueId id = inputs.emplace_back(name.empty() ? ValueId{} : call.value(name, pattern.example().graph));
        if (id && !std::ranges::contains(pattern.example().inputs, id) &&
            !std::ranges::contains(pattern.literals(), id))
            fail("\"{}\" is not an input of the nodes that are replaced.", name);
    }
    const Model before = call.model;
    std::vector<ValueId> leftOut = pattern.literals();
    std::erase_if(leftOut, [&inputs](ValueId id) { return std::ranges::contains(inputs, id); });
    const ValueId epsilon = epsilonOf(before, pattern);
    replaceMatches(call, pattern, {opName}, [&](GraphWriter& writer, const Match& match) {
        const std::string scope = writer.stem().substr(0, writer.stem().rfind('/') + 1);
        Words options{"--name", unusedNodeName(call.model, scope + opName)};
        for (const std::string& attribute : call.all("--attr"))
            options.append_range(Words{"--attr", attribute});
        const CommandReport added = runCommand(commandWords(call.model, writer.graph(), "add", {op}, options), call);
        call.report.notes.append_range(added.notes);
        const Shared<OpDef> definition = findOp(call.model, call.model.node(added.created));
        const std::vector<ValueId> outputs = mapped(match, ends);
        const Node& created = call.model.node(added.created);
        if (epsilon && definition && definition->attribute("epsilon") && !created.attribute("epsilon")) {
            const auto number = static_cast<float>(loadConstant(before, epsilon).numberAt(0));
            changeNode(call.transaction, added.created, [number](onnx::NodeProto& proto) {
                putAttribute(proto, onnx::MakeAttribute("epsilon", number));
            });
            if (std::erase(leftOut, epsilon) > 0)
                call.note("The constant \"{}\" became its epsilon, {}.", before.value(epsilon).name, number);
        }
        if (definition &&
            ((!inputs.empty() && !definition->input(inputs.size() - 1)) || inputs.size() < definition->minInputs ||
             (!outputs.empty() && !definition->output(outputs.size() - 1))))
            fail("{} does not fit: the nodes have {} and {}. --input chooses among the inputs.", op,
                 counted(inputs.size(), "input"), counted(outputs.size(), "output"));
        for (const auto& [slot, input] : std::views::enumerate(mapped(match, inputs)))
            call.transaction.setInput(added.created, slot, input);
        for (const auto& [slot, output] : std::views::enumerate(outputs))
            call.transaction.setOutput(added.created, slot, output);
    });
    if (example.nodes.size() > 1 && call.report.created)
        call.note("{} reads {}. --input sets another order.", op, wiringText(call.model, call.report.created));
    const auto constantText = [&before](ValueId id) {
        const Tensor tensor = loadConstant(before, id);
        return formatted("\"{}\" = {}", before.value(id).name,
                         joined(std::views::iota(std::size_t{0}, tensor.count()), ",",
                                [&tensor](std::size_t i) { return tensor.textAt(i); }));
    };
    if (!leftOut.empty())
        call.note("{} was not given {}. --input or --attr passes one on.", op, joined(leftOut, ", ", constantText));
}

void replaceByText(Invocation& call, const Pattern& pattern) {
    Region border = pattern.example();
    border.nodes.clear();
    border.inputs.append_range(pattern.literals());
    onnx::GraphProto body = toGraphProto(call.model, border);
    body.MergeFrom(parseNodesText(call.option("--text")));
    std::set<std::string> known{""};
    for (const onnx::ValueInfoProto& input : body.input())
        known.insert(input.name());
    const auto require = [&known](const std::string& name, std::string_view verb) {
        if (!known.contains(name))
            fail("The text {} \"{}\". It has {} to work with.", verb, name,
                 joined(Words(++known.begin(), known.end()), ", "));
    };
    for (const onnx::NodeProto& node : body.node()) {
        for (const std::string& input : node.input())
            require(input, "reads the unknown");
        known.insert_range(node.output());
    }
    for (const onnx::ValueInfoProto& output : body.output())
        require(output.name(), "must make");
    replaceMatches(
        call, pattern, body.node() | std::views::transform(&onnx::NodeProto::op_type) | std::ranges::to<Words>(),
        [&](GraphWriter& writer, const Match& match) {
            requireOps(call,
                       spliceGraph(writer, body,
                                   {mapped(match, border.inputs), mapped(match, border.outputs), writer.stem() + "/"})
                           .nodes);
        });
}

void replace(Invocation& call) {
    if (call.has("--with") == call.has("--text"))
        fail("Give either an op, by --with, or nodes, by --text.");
    const Pattern pattern(call.model, call.selection());
    if (call.has("--with"))
        replaceByOp(call, pattern);
    else
        replaceByText(call, pattern);
}

void makeFunction(Invocation& call) {
    const Model& model = call.model;
    const Pattern pattern(model, call.selection(1));
    Region example = pattern.example();
    onnx::FunctionProto function;
    function.set_name(call.arguments[0]);
    function.set_domain(call.has("--domain") ? call.option("--domain") : "local");
    if (function.name().empty() || newestKnownOpset(function.domain()) != 0)
        fail("A function needs a name, and a domain that is not one of ONNX's.");
    if (findFunction(model, function))
        fail("There is already a function {}::{}.", function.domain(), function.name());

    onnx::FunctionBuilder builder(function);
    for (const ValueId literal : pattern.literals()) {
        const Tensor tensor = loadConstant(model, literal);
        // Before opset 9 a Constant node holds only floats.
        if (opsetOf(model, example.graph, "") < 9 && elementType(tensor.type).kind != ElementType::Kind::Float) {
            example.inputs.push_back(literal);
            continue;
        }
        builder.Const("literal", toProto(tensor));
        function.mutable_node()->rbegin()->set_output(0, model.value(literal).name);
    }
    std::set<std::string> domains{""};
    onnx::NodeProto callProto;
    callProto.set_op_type(function.name());
    callProto.set_domain(function.domain());
    for (const NodeId id : example.nodes) {
        *function.add_node() = toProto(model, id, [&](NodeId inner, onnx::NodeProto& node) {
            domains.emplace(model.node(inner).domain());
            // Inside a function, the new one hands on what its caller sets.
            for (onnx::AttributeProto attribute : node.attribute()) {
                if (attribute.has_ref_attr_name() &&
                    !std::ranges::contains(function.attribute(), attribute.ref_attr_name())) {
                    function.add_attribute(attribute.ref_attr_name());
                    attribute.set_name(attribute.ref_attr_name());
                    *callProto.add_attribute() = std::move(attribute);
                }
            }
        });
    }
    for (const std::string& domain : domains)
        builder.AddOpset(domain.c_str(), opsetOf(model, example.graph, domain));
    for (const ValueId id : example.inputs)
        function.add_input(model.value(id).name);
    for (const ValueId id : example.outputs)
        function.add_output(model.value(id).name);
    replaceMatches(call, pattern, {}, [&](GraphWriter& writer, const Match& match) {
        importDomain(call.transaction, writer.graph(), callProto.domain(), 1);
        callProto.set_name(
            unusedNodeName(model, writer.stem().substr(0, writer.stem().rfind('/') + 1) + callProto.op_type()));
        writer.add(callProto, mapped(match, example.inputs), mapped(match, example.outputs));
    });
    putFunction(call, std::move(function));
}

/// The nodes and values that a command names.
struct Named {
    std::vector<NodeId> nodes;
    std::vector<ValueId> values;
};

/// A value goes by the node that makes it, or if it is a constant or comes from outside by the first that reads it.
std::vector<Match> matchesInBlocks(Invocation& call, const Named& named) {
    const Model& model = call.model;
    std::vector<NodeId> nodes = named.nodes;
    std::vector<std::pair<std::size_t, bool>> slots;
    for (const ValueId id : named.values) {
        const bool isMade = model.producer(id) && !isConstant(model, id);
        if (!isMade && model.uses(id).empty())
            fail("Nothing in a block uses \"{}\".", model.value(id).name);
        const Node& node = model.node(nodes.emplace_back(isMade ? model.producer(id) : model.uses(id).front().node));
        slots.emplace_back(
            isMade ? std::ranges::find(node.outputs, id) - node.outputs.begin() : model.uses(id).front().slot, isMade);
    }
    for (const NodeId id : nodes)
        if (model.node(id).is("Constant") || model.node(id).graph != model.node(nodes.front()).graph)
            fail("{} belongs to no block with the others. For a constant, name the node that reads it.",
                 describe(model, id));
    if (nodes.empty())
        fail("The command names no node or value, so there is nothing to repeat it on.");
    std::vector<Match> matches;
    std::size_t unlike = 0;
    for (const std::vector<NodeId>& found : counterpartsInBlocks(model, nodes, call.progress)) {
        unlike += found.empty() ? 1 : 0;
        if (found.empty())
            continue;
        Match& match = matches.emplace_back();
        for (const auto& [node, other] : std::views::zip(nodes, found))
            match.nodes[node] = other;
        for (const auto& [value, place, other] :
             std::views::zip(named.values, slots, std::span(found).last(slots.size()))) {
            const std::vector<ValueId>& values = place.second ? model.node(other).outputs : model.node(other).inputs;
            match.values[value] = place.first < values.size() ? values[place.first] : ValueId{};
        }
    }
    if (unlike > 0)
        call.note("Left out {} with no such node.", counted(unlike, "block"));
    return matches;
}

void forEach(Invocation& call) {
    const Words words = splitWords(call.arguments[0]);
    if (words.empty() || lowerCase(words.front()) == "for-each")
        fail("for-each takes one other command, in quotes.");
    CommandLine line = CommandLine::parse(words);
    const GraphId graph =
        line.options.contains("--in") ? findGraph(call.model, line.options["--in"].back()) : call.graph;
    Named named;
    line.forEachWord([&](const Parameter& parameter, std::string& word) {
        if (parameter.type == Parameter::Type::Text)
            fail("The names in a text are those of one block. \"replace --text --all\" puts it into each.");
        if (parameter.type == Parameter::Type::Node)
            named.nodes.push_back(findNode(call.model, graph, word));
        else if (parameter.isValue() && !word.empty())
            named.values.push_back(findValue(call.model, graph, word));
    });
    std::vector<NodeId> example;
    for (const std::string& reference : call.list("--like"))
        example.push_back(findNode(call.model, graph, reference));
    if (std::ranges::any_of(
            example, [&](NodeId id) { return call.model.node(id).graph != call.model.node(example.front()).graph; }))
        fail("The nodes of --like lie in different graphs.");
    const std::vector<Match> matches =
        example.empty() ? matchesInBlocks(call, named) : Pattern(call.model, example).findAll(call.progress);
    const Model before = call.model;
    std::set<Words> done;
    for (const auto& [number, match] : std::views::enumerate(matches)) {
        CommandLine own = line;
        auto node = named.nodes.begin();
        auto value = named.values.begin();
        own.options["--in"] = {graphPath(call.model, before.node(match.nodes.begin()->second).graph)};
        own.forEachWord([&](const Parameter& parameter, std::string& word) {
            // What lies outside the example is the same for all.
            const auto counterpart = [&](const auto& map, auto id) {
                id = map.contains(id) ? map.at(id) : id;
                if (!call.model.has(id))
                    fail("In block {}, what stands for \"{}\" is gone.", number, word);
                return id;
            };
            if (parameter.type == Parameter::Type::Node)
                word = nodeReference(call.model, counterpart(match.nodes, *node++));
            else if (parameter.isValue() && !word.empty())
                word = valueReference(call.model, counterpart(match.values, *value++));
            else
                for (std::size_t at = 0; (at = word.find("{n}", at)) != std::string::npos;)
                    word.replace(at, 3, std::to_string(number));
        });
        try {
            // Blocks may share a weight, which must be scaled once.
            if (done.insert(own.words()).second)
                call.report.notes.append_range(runCommand(own.words(), call).notes);
            call.transaction.takeIn();
        } catch (const NeedsOpset&) {
            throw;
        } catch (const Error& error) {
            fail("{}: {}", joinWords(own.words()), error.what());
        }
    }
    call.report.notes.insert(call.report.notes.begin(),
                             formatted("Made the edit in {}.", counted(done.size(), "place")));
}

} // namespace

std::vector<Command> patternCommands() {
    const CommandOption all{"--all", {}, "also wherever else nodes are wired so"};
    return {
        {.name = "replace",
         .parameters = {takes::node().many()},
         .summary = "Replace nodes by one op, or by other nodes.",
         .example = "replace div erf add mul half --with Gelu --all",
         .options = {{"--with", takes::op(), "the op, which gets their inputs and outputs"},
                     {"--attr", takes::word("NAME=CONTENT").many(), "an attribute of that op"},
                     {"--input", takes::value().many(), "its next input, if not all in their order"},
                     {"--text", takes::text(), "or nodes as ONNX text, in the names of the example"},
                     all},
         .effect = replace,
         .menu = "Nodes/Replace by structure",
         .outputs = Outputs::KeptByClaim,
         .isSlow = true},
        {.name = "make-function",
         .parameters = {takes::word("NAME"), takes::node().many()},
         .summary = "Turn nodes into a local function, and call it in their place.",
         .example = "make-function Swish gate product --all",
         .options = {{"--domain", takes::word("DOMAIN"), "local by default"}, all},
         .effect = makeFunction,
         .menu = "Functions/Make a function",
         .outputs = Outputs::Kept,
         .isSlow = true},
        {.name = "for-each",
         .parameters = {takes::command()},
         .summary = "Make an edit in every repeated block. {n} in it stands for the block's number.",
         .example = "for-each 'set-attr layer0/softmax axis 1'",
         .options = {{"--like", takes::node().many(), "in every match of this example instead"}},
         .effect = forEach,
         .menu = "Nodes/Edit every repeated block",
         .isSlow = true},
    };
}

} // namespace graft
