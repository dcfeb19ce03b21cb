#include "core/compare/diff.h"

#include "core/base/text.h"
#include "core/compare/weight_comparison.h"
#include "core/infer/symbols.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/literals.h"
#include "core/tensor/stored_data.h"

#include "core/base/platform/files.h"
#include "core/io/open.h"
#include "core/model/importer.h"
#include <onnx/onnx_pb.h>

namespace graft {

namespace {

using enum Change::Kind;
using Subject = Change::Subject;
using Details = std::vector<std::string>;

/// What is shown of a setting, and what is compared.
struct Setting {
    std::string text;
    std::string content;
};
using Settings = std::map<std::string, Setting>;

void addDifferences(const Settings& before, const Settings& after, Details& details) {
    constexpr std::size_t longest = 80;
    const auto textIn = [](const Settings& settings, const std::string& name) {
        const auto found = settings.find(name);
        const std::string text = found == settings.end() ? "none" : found->second.text;
        return text.size() > longest ? QString::fromStdString(text).left(longest).toStdString() + "…" : text;
    };
    Settings all = before;
    all.insert(after.begin(), after.end());
    for (const auto& [name, setting] : all) {
        const auto now = after.find(name);
        if (now != after.end() && before.contains(name) && now->second.text == setting.text &&
            now->second.content == setting.content)
            continue;
        const std::string was = textIn(before, name);
        details.push_back(was == textIn(after, name) ? name + " differs"
                                                     : formatted("{}: {} → {}", name, was, textIn(after, name)));
    }
}

Settings attributesOf(const Model& model, const google::protobuf::RepeatedPtrField<onnx::AttributeProto>& attributes) {
    Settings settings;
    for (onnx::AttributeProto attribute : attributes) {
        if (attribute.has_g() || attribute.graphs_size() > 0)
            continue;
        const std::optional<std::string> text =
            attribute.ref_attr_name().empty() ? attributeText(model, attribute) : "@" + attribute.ref_attr_name();
        if (!text && attribute.has_t() && dataProblem(model, attribute.t()).empty())
            *attribute.mutable_t() = toProto(loadTensor(model, attribute.t()));
        settings[attribute.name()] = {
            text.value_or(std::string(attributeTypeName(static_cast<AttributeType>(attribute.type())))),
            text ? "" : attribute.SerializeAsString()};
    }
    return settings;
}

Settings headerOf(const Model& model) {
    const onnx::ModelProto& proto = *model.root().proto;
    Settings settings{{"IR version", {std::to_string(proto.ir_version())}}};
    for (const onnx::OperatorSetIdProto& opset : proto.opset_import())
        settings[std::string(trimmed("opset " + std::string(canonicalDomain(opset.domain()))))] = {
            std::to_string(opset.version())};
    for (const onnx::StringStringEntryProto& entry : proto.metadata_props())
        settings[formatted("metadata \"{}\"", entry.key())] = {entry.value()};
    return settings;
}

class Differ {
public:
    Differ(const Model& a, const Model& b, const Progress& progress)
        : m_a(a), m_b(b), m_progress(progress), m_matching(matchModels(a, b, progress)) {}

    ModelDiff diff() {
        Change header{.subject = Subject::Model};
        addDifferences(headerOf(m_a), headerOf(m_b), header.details);
        keepIfChanged(std::move(header));
        diffGraph(m_a.main(), m_b.main());
        for (const GraphId id : m_a.root().functions)
            if (!m_matching.graphs.inB[id])
                m_diff.changes.push_back({Removed, Subject::Function, graphPath(m_a, id)});
        for (const GraphId id : m_b.root().functions) {
            const GraphId old = m_matching.graphs.inA[id];
            Change change{old ? Changed : Added, Subject::Function, graphPath(m_b, id)};
            if (old)
                addDifferences(attributesOf(m_a, m_a.graph(old).function->attribute_proto()),
                               attributesOf(m_b, m_b.graph(id).function->attribute_proto()), change.details);
            keepIfChanged(std::move(change));
            if (old)
                diffGraph(old, id);
        }
        return std::move(m_diff);
    }

private:
    void keepIfChanged(Change change) {
        if (change.kind != Changed || !change.details.empty())
            m_diff.changes.push_back(std::move(change));
    }

    static std::string pathOf(const Model& model, GraphId graph) {
        return graph == model.main() ? "" : graphPath(model, graph);
    }

    static Change ofNode(Change::Kind kind, const Model& model, NodeId id) {
        return {kind, Subject::Node, nodeReference(model, id), model.node(id).opType(),
                pathOf(model, model.node(id).graph)};
    }

    static Change ofValue(Change::Kind kind, Subject subject, const Model& model, ValueId id) {
        return {.kind = kind,
                .subject = subject,
                .name = model.value(id).name,
                .graph = pathOf(model, model.value(id).graph),
                .value = kind == Removed ? ValueId{} : id};
    }

    void diffGraph(GraphId inA, GraphId inB) {
        diffPorts(Subject::Input, inA, inB);
        // Removed nodes are listed where they were: before the first node that is left of what followed them.
        std::unordered_map<NodeId, std::vector<NodeId>> removedBefore;
        Table<NodeId, NodeId> follower;
        for (const NodeId id : m_a.nodes(inA) | std::views::reverse) {
            follower.edit(id) = m_matching.nodes.inB[id];
            if (!follower[id] && !holdsStoredData(m_a, id)) {
                for (const ValueId output : m_a.node(id).outputs) {
                    if (!output)
                        continue;
                    for (const NodeId user : usersInGraph(m_a, output))
                        if (!follower[id])
                            follower.edit(id) = follower[user];
                }
                removedBefore[follower[id]].push_back(id);
            }
        }
        const auto listRemoved = [&](NodeId before) {
            if (const auto found = removedBefore.find(before); found != removedBefore.end())
                for (const NodeId id : found->second | std::views::reverse)
                    m_diff.changes.emplace_back(ofNode(Removed, m_a, id)).node = before;
        };
        for (const NodeId id : m_b.nodes(inB)) {
            m_progress.check();
            listRemoved(id);
            if (const NodeId old = m_matching.nodes.inA[id])
                diffNode(old, id);
            else if (!holdsStoredData(m_b, id))
                m_diff.changes.emplace_back(ofNode(Added, m_b, id)).node = id;
        }
        listRemoved({});
        diffPorts(Subject::Output, inA, inB);
        diffUnusedWeights(inA, inB);
    }

    /// Whether what stands in a slot differs by more than nodes that are listed as added or removed.
    bool isRewired(ValueId was, ValueId is) const {
        if (!was || !is)
            return was || is;
        const auto isUnpaired = [](const Model& model, const Table<NodeId, NodeId>& partners, ValueId id) {
            return model.producer(id) && !hasStoredData(model, id) && !partners[model.producer(id)];
        };
        const bool areDangling = !m_a.isDefined(was) && !m_b.isDefined(is);
        return m_matching.values.inB[was] != is && !areDangling && !isUnpaired(m_a, m_matching.nodes.inB, was) &&
               !isUnpaired(m_b, m_matching.nodes.inA, is);
    }

    void diffSlot(const std::string& slot, ValueId was, ValueId is, NodeId user, Details& details) {
        const bool isNamesake = was && is && m_a.value(was).name == m_b.value(is).name;
        const auto quoted = [isNamesake](const Model& model, ValueId id) -> std::string {
            if (!id)
                return "none";
            if (isNamesake && model.producer(id))
                return "from " + describe(model, model.producer(id));
            return '"' + model.value(id).name + '"';
        };
        if (was && is && hasStoredData(m_a, was) && hasStoredData(m_b, is))
            diffWeight(was, is, user);
        else if (isRewired(was, is))
            details.push_back(formatted("{}: {} → {}", slot, quoted(m_a, was), quoted(m_b, is)));
    }

    void diffWeight(ValueId was, ValueId is, NodeId user) {
        if (!m_comparedWeights.emplace(was, is).second)
            return;
        m_diff.renamedValues += m_a.value(was).name != m_b.value(is).name ? 1 : 0;
        try {
            if (std::string difference = weightDifference(m_a, was, m_b, is, m_progress); !difference.empty()) {
                Change& change = m_diff.changes.emplace_back(ofValue(Changed, Subject::Weight, m_b, is));
                change.details = {std::move(difference)};
                change.node = user;
            }
        } catch (const Cancelled&) {
            throw;
        } catch (const Error&) {
            ++m_diff.unreadWeights;
        }
    }

    void diffNode(NodeId old, NodeId id) {
        const Node& was = m_a.node(old);
        const Node& is = m_b.node(id);
        Change change = ofNode(Changed, m_b, id);
        change.node = id;
        const GraphId function = calledFunction(m_a, was);
        const auto opOf = [](const Node& node) {
            return node.domain().empty() ? node.opType() : formatted("{}::{}", node.domain(), node.opType());
        };
        if (opOf(was) != opOf(is) && (!function || m_matching.graphs.inB[function] != calledFunction(m_b, is)))
            change.details.push_back(formatted("op: {} → {}", opOf(was), opOf(is)));
        if (was.proto != is.proto)
            addDifferences(attributesOf(m_a, was.proto->attribute()), attributesOf(m_b, is.proto->attribute()),
                           change.details);
        for (std::size_t slot = 0; slot < std::max(was.inputs.size(), is.inputs.size()); ++slot)
            diffSlot(formatted("input {}", slot), was.input(slot), is.input(slot), id, change.details);
        if (was.outputs.size() != is.outputs.size())
            change.details.push_back(formatted("outputs: {} → {}", was.outputs.size(), is.outputs.size()));
        m_diff.renamedNodes += was.name() != is.name() ? 1 : 0;
        for (const auto& [first, second] : std::views::zip(was.outputs, is.outputs))
            m_diff.renamedValues += first && second && m_a.value(first).name != m_b.value(second).name ? 1 : 0;
        keepIfChanged(std::move(change));
        for (const GraphId body : is.bodies)
            if (const GraphId oldBody = m_matching.graphs.inA[body])
                diffGraph(oldBody, body);
    }

    /// For each port of B, the position of its partner in A or none.
    std::vector<std::optional<std::size_t>> pairPorts(std::span<const Port> was, std::span<const Port> is,
                                                      bool isMain) const {
        std::unordered_map<std::string_view, std::size_t> byName;
        std::unordered_map<ValueId, std::size_t> byValue;
        for (const auto& [position, port] : std::views::enumerate(was)) {
            if (port.value) {
                byName[m_a.value(port.value).name] = position;
                byValue[m_matching.values.inB[port.value]] = position;
            }
        }
        std::vector<std::optional<std::size_t>> partners(is.size());
        std::vector<bool> isTaken(was.size());
        const auto take = [&](std::size_t k, std::size_t position) {
            if (!partners[k] && position < was.size() && !isTaken[position]) {
                partners[k] = position;
                isTaken[position] = true;
            }
        };
        for (std::size_t k = 0; isMain && k < is.size(); ++k)
            if (const auto named = is[k].value ? byName.find(m_b.value(is[k].value).name) : byName.end();
                named != byName.end())
                take(k, named->second);
        for (std::size_t k = 0; k < is.size(); ++k)
            if (const auto paired = byValue.find(is[k].value); !isMain || paired != byValue.end())
                take(k, isMain ? paired->second : k);
        return partners;
    }

    void diffPorts(Subject subject, GraphId inA, GraphId inB) {
        const bool isMain = inA == m_a.main();
        const auto portsOf = [subject](const Model& model, GraphId graph) {
            std::vector<Port> ports =
                (subject == Subject::Input ? model.graph(graph).inputs : model.graph(graph).outputs).toVector();
            std::erase_if(ports, [&](const Port& port) {
                return !port.value || (subject == Subject::Input && model.value(port.value).isWeight());
            });
            return ports;
        };
        const auto typeOf = [](const Port& port) { return typeText(port.info ? &port.info->type() : nullptr); };
        const std::vector<Port> was = portsOf(m_a, inA);
        const std::vector<Port> is = portsOf(m_b, inB);
        const auto partners = pairPorts(was, is, isMain);
        const std::set<std::optional<std::size_t>> kept(partners.begin(), partners.end());
        for (std::size_t k = 0; k < was.size(); ++k)
            if (!kept.contains(k))
                m_diff.changes.emplace_back(ofValue(Removed, subject, m_a, was[k].value)).details = {typeOf(was[k])};
        const bool areSame = was.size() == is.size() && !kept.contains(std::nullopt);
        for (std::size_t k = 0; k < is.size(); ++k) {
            const std::optional<std::size_t> partner = partners[k];
            Change change = ofValue(partner ? Changed : Added, subject, m_b, is[k].value);
            if (!partner) {
                change.details = {typeOf(is[k])};
            } else {
                const Port& old = was[*partner];
                const auto settingsOf = [&](const Model& model, const Port& port, std::size_t position) {
                    return Settings{{"name", {model.value(port.value).name}},
                                    {"type", {typeOf(port)}},
                                    {"position", {areSame ? std::to_string(position) : ""}}};
                };
                if (isMain)
                    addDifferences(settingsOf(m_a, old, *partner), settingsOf(m_b, is[k], k), change.details);
                if (subject == Subject::Output)
                    diffSlot("value", old.value, is[k].value, {}, change.details);
            }
            keepIfChanged(std::move(change));
        }
    }

    /// Those in use come and go with their nodes.
    void diffUnusedWeights(GraphId inA, GraphId inB) {
        const auto list = [this](Change::Kind kind, const Model& model, GraphId graph, const Model& other,
                                 GraphId otherGraph) {
            const auto unusedIn = [](const Model& each, GraphId id) {
                return each.graph(id).initializers |
                       std::views::filter([&each](ValueId weight) { return !each.isUsed(weight); });
            };
            std::multiset<std::string> others;
            for (const ValueId id : unusedIn(other, otherGraph))
                others.insert(describe(Datum{.tensor = storedShape(other, id)}));
            for (const ValueId id : unusedIn(model, graph))
                if (const std::string type = describe(Datum{.tensor = storedShape(model, id)}); !others.extract(type))
                    m_diff.changes.emplace_back(ofValue(kind, Subject::Weight, model, id)).details = {type +
                                                                                                      ", unused"};
        };
        list(Removed, m_a, inA, m_b, inB);
        list(Added, m_b, inB, m_a, inA);
    }

    const Model& m_a;
    const Model& m_b;
    const Progress& m_progress;
    Matching m_matching;
    std::set<std::pair<ValueId, ValueId>> m_comparedWeights;
    ModelDiff m_diff;
};

} // namespace

std::string Change::title() const {
    const std::string_view what = subject == Subject::Node ? opType : subjectNames[std::to_underlying(subject)];
    return formatted("{}{}{}", what, subject == Subject::Model ? "" : " \"" + name + "\"",
                     graph.empty() ? "" : " in " + graph);
}

std::string ModelDiff::summary() const {
    std::vector<std::string> counts;
    for (const Change::Kind kind : {Added, Removed, Changed})
        if (const auto count = std::ranges::count(changes, kind, &Change::kind); count > 0)
            counts.push_back(formatted("{} {}", count, Change::kindNames[std::to_underlying(kind)]));
    std::string text = counts.empty() ? "No differences." : joined(counts, ", ") + ".";
    if (renamedNodes + renamedValues > 0)
        text += formatted(" Renamed: {} and {}.", counted(renamedNodes, "node"), counted(renamedValues, "value"));
    if (unreadWeights > 0)
        text +=
            formatted(" Compared by shape alone, as their data is not at hand: {}.", counted(unreadWeights, "weight"));
    return text;
}

Model openVersion(const std::filesystem::path& path, const Progress& progress) {
    std::error_code absent;
    if (!isNullDevice(path) && std::filesystem::file_size(path, absent) != 0)
        return openModel(path, progress).model;
    onnx::ModelProto nothing;
    nothing.mutable_graph();
    return modelFromProto(std::move(nothing));
}

ModelDiff diffModels(const Model& before, const Model& after, const Progress& progress) {
    return Differ(before, after, progress).diff();
}

} // namespace graft
