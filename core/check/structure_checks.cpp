#include "core/base/text.h"
#include "core/check/checks.h"
#include "core/model/call_expansion.h"
#include "core/model/command_words.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/ops/catalogue.h"
#include "core/ops/newer_ops.h"

#include <onnx/checker.h>

#include <unordered_set>

namespace graft {
namespace {

class StructureChecker {
    using enum Problem::Severity;

public:
    StructureChecker(const Model& model, Problems& problems, const Progress& progress)
        : m_model(model), m_problems(problems), m_progress(progress) {}

    void run() {
        checkVersions();
        if (const std::string refusal = expansionRefusal(m_model, m_model.nodes(m_model.main())); !refusal.empty())
            report(Warning, NodeId{}, "Graft cannot run the model or inline all its calls. " + refusal);
        for (const GraphId graph : m_model.graphs())
            checkGraph(graph);
    }

private:
    void report(Problem::Severity severity, NodeId node, std::string message, Fix fix = {}) {
        m_problems.push_back({severity, node, {}, std::move(message), std::move(fix)});
    }

    /// Once for the model, however many nodes it concerns.
    void reportOnce(Problem::Severity severity, NodeId node, const std::string& message, Fix fix = {}) {
        if (m_told.insert(message).second)
            report(severity, node, message, std::move(fix));
    }

    void checkVersions() {
        const onnx::ModelProto& proto = *m_model.root().proto;
        if (proto.ir_version() <= 0)
            report(Error, NodeId{}, "The model states no IR version.");
        if (proto.ir_version() > onnx::IR_VERSION)
            report(Warning, NodeId{},
                   formatted("IR version {} is newer than Graft knows ({}). Fields that it does not know are kept.",
                             proto.ir_version(), int{onnx::IR_VERSION}));
        if (proto.opset_import().empty() && proto.ir_version() >= 3)
            report(Error, NodeId{}, "The model imports no opset. The file may be truncated.");
        for (const onnx::OperatorSetIdProto& opset : proto.opset_import())
            if (const int newest = newestKnownOpset(opset.domain()); newest > 0 && opset.version() > newest)
                report(Warning, NodeId{},
                       formatted("Opset {} is newer than Graft knows ({}), so {}.", opset.version(), newest,
                                 canonicalDomain(opset.domain()).empty() && opset.version() <= newestDescribedOpset
                                     ? "an op that has changed since may lack its shapes"
                                     : "shapes and checks may be off"));
        if (m_model.graph(m_model.main()).outputs.empty())
            report(Warning, NodeId{}, "The model has no outputs.");
    }

    void checkGraph(GraphId graph) {
        std::unordered_set<NodeId> cyclic;
        bool toldUnsorted = m_model.graph(graph).sorted;
        if (!toldUnsorted)
            cyclic.insert_range(topologicalOrder(m_model, graph).cyclic);
        std::unordered_set<std::string_view> names(m_model.nodes(graph).size());
        for (const NodeId id : m_model.nodes(graph)) {
            m_progress.check();
            const Node& node = m_model.node(id);
            const Shared<OpDef> op = findOp(m_model, node);
            if (op)
                checkOp(id, *op);
            else
                reportUnknownOp(id);
            if (!node.name().empty() && !names.insert(node.name()).second)
                report(Warning, id,
                       formatted("Another node is also called \"{}\", which ONNX Runtime refuses.", node.name()),
                       plainFix("Make the names unique", {"unique-names"}));
            if (!toldUnsorted && !cyclic.contains(id))
                toldUnsorted = reportIfEarly(id);
            const auto isUsed = [this](ValueId output) { return output && m_model.isUsed(output); };
            if (std::ranges::none_of(node.outputs, isUsed) && (!op || !op->mayHaveEffect()))
                report(Warning, id, "Nothing uses its output.", plainFix("Remove dead nodes", {"drop-dead"}));
        }
    }

    void checkOp(NodeId id, const OpDef& op) {
        const Node& node = m_model.node(id);
        const int opset = opsetOf(m_model, node.graph, node.domain());
        if (op.function && opset == 0)
            reportUnimported(id);
        if (!op.schema && op.isDeprecatedAt(opset))
            report(Warning, id,
                   formatted("{} is deprecated since opset {}. {}", op.name, op.deprecatedSince, op.deprecation));
        else if (!op.schema && !op.function && op.domain.empty() && !isNewerThanItsRule(m_model, node)) {
            std::string message =
                formatted("{} is not in ONNX's opset {}, so ONNX's checker refuses it.", op.name, opset);
            if (onnx::checker::check_is_experimental_op(*node.proto))
                message = experimental(op.name);
            else if (op.isRuntimes)
                message += " ONNX Runtime has it as an op of its own.";
            reportOnce(Warning, id, message);
        }

        for (const onnx::AttributeProto& attribute : node.proto->attribute())
            if (!op.schema && !op.function && !op.takesAnyAttribute && !op.attribute(attribute.name()))
                reportOnce(Warning, id,
                           formatted("The declaration of {} has no attribute \"{}\".", op.name, attribute.name()));

        const GraphId function = op.schema ? outermostGraph(m_model, node.graph) : m_model.main();
        const int outerOpset = opsetOf(m_model, m_model.main(), node.domain());
        if (function == m_model.main() || outerOpset == 0 || outerOpset == opset)
            return;
        if (const Shared<OpDef> outer = standardOp(op.domain, op.name, outerOpset);
            !outer || outer->sinceVersion != op.sinceVersion)
            reportOnce(Error, id,
                       formatted("The function {} imports opset {} and the model {}, in which {} {}.",
                                 graphPath(m_model, function), opset, outerOpset, op.name,
                                 outer ? "is another version" : "does not exist"));
    }

    static std::string experimental(const std::string& op) {
        return formatted("{} is an experimental op that ONNX has dropped, and few runtimes have it.", op);
    }

    bool reportIfEarly(NodeId id) {
        const Node& node = m_model.node(id);
        for (const ValueId value : dependencies(m_model, id)) {
            const NodeId producer = m_model.producer(value);
            if (producer && m_model.node(producer).graph == node.graph && m_model.node(producer).order > node.order) {
                report(Warning, id,
                       formatted("The nodes are not sorted: this one comes before {}, which feeds it. ONNX's checker "
                                 "refuses that.",
                                 describe(m_model, producer)),
                       plainFix("Sort the nodes", {"sort"}));
                return true;
            }
        }
        return false;
    }

    void reportUnimported(NodeId id) {
        const Node& node = m_model.node(id);
        const std::string domain(node.domain().empty() ? "ai.onnx" : node.domain());
        // Which of ONNX's opsets the nodes were written for is not for a click to guess.
        const Fix fix{"Import it", [domain, graph = node.graph](const Model& model) {
                          return commandWords(model, graph, "import-domain", {domain, "1"});
                      }};
        reportOnce(Error, id, formatted("Its domain, {}, is not among the imported opsets.", domain),
                   node.domain().empty() ? Fix() : fix);
    }

    void reportUnknownOp(NodeId id) {
        const Node& node = m_model.node(id);
        const std::string_view domain = node.domain().empty() ? "ai.onnx" : node.domain();
        const int opset = opsetOf(m_model, node.graph, node.domain());
        if (opset == 0)
            reportUnimported(id);
        else if (onnx::checker::check_is_experimental_op(*node.proto))
            reportOnce(Warning, id, experimental(node.opType()));
        else if (const int first = firstOpsetOf(node.domain(), node.opType()))
            report(Error, id, formatted("{} needs opset {}, and the model imports {}.", node.opType(), first, opset));
        else if (opset <= newestKnownOpset(node.domain()))
            report(Error, id, formatted("{} is an unknown op: {} has none of that name.", node.opType(), domain));
        else
            report(
                Warning, id,
                formatted(
                    "{} of {} is an unknown op to Graft. Declare it to have its shapes inferred, or load its plugin.",
                    node.opType(), domain));
    }

    const Model& m_model;
    Problems& m_problems;
    const Progress& m_progress;
    std::unordered_set<std::string> m_told;
};

} // namespace

void checkStructure(const Model& model, Problems& problems, const Progress& progress) {
    StructureChecker(model, problems, progress).run();
}

} // namespace graft
