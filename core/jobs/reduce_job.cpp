#include "core/jobs/reduce_job.h"

#include "core/base/text.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "core/ops/newer_ops.h"
#include "core/placement/flat_model.h"
#include "core/reduce/case_folder.h"
#include "core/reduce/node_search.h"
#include "core/runtime/provider_names.h"
#include "core/samples/sample_stream.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

std::vector<NodeId> computingNodes(const Model& model) {
    std::vector<NodeId> nodes = topologicalOrder(model, model.main()).nodes;
    std::erase_if(nodes, [&model](NodeId id) { return model.node(id).is("Constant"); });
    return nodes;
}

class Reducer {
public:
    Reducer(const ReduceRequest& request, const JobContext& context)
        : m_request(request),
          m_context(context),
          m_progress{context.startStage("Trying the whole model").stop},
          m_shapes(request.model, {}, m_progress),
          m_tested(context.runtimes()),
          m_reference(request.reference.runtimeBeside(*m_tested, request.options)),
          m_finder{*m_tested,
                   request.options,
                   *m_reference,
                   referenceOptions(),
                   request.tolerance.between(request.model, m_shapes, request.model, m_shapes),
                   request.check,
                   request.timeLimit},
          m_result{.folder = request.folder} {}

    ReduceResult run() {
        requireNoCaseIn(m_request.folder);
        m_setup = setupText();
        m_tested->setTimeLimit(m_request.timeLimit);
        m_reference->setTimeLimit(m_request.timeLimit);
        findFault();
        shrink();
        // What a function holds can be told apart only once it is inlined.
        const TestCase called = m_result.smallest;
        if (!called.model.root().functions.empty() &&
            keepIfFaulty({FlatModel(called.model, m_progress).model(), called.inputs, called.hasMadeUpInputs}))
            shrink();
        addExpectedOutputs();
        return std::move(m_result);
    }

private:
    /// With nothing else to tell the two sides apart, the fault may be in the runtime's optimization.
    RuntimeOptions referenceOptions() const {
        const RuntimeOptions options = m_request.reference.optionsBeside(m_request.options);
        return m_tested->install() == m_reference->install() && !options.usesProvider() ? options.unoptimised()
                                                                                        : options;
    }

    void findFault() {
        const auto showsFault = [this](const Inputs& inputs) {
            m_result.smallest = {m_request.model, inputs.data};
            ++m_result.trials;
            const std::optional<ObservedFault> fault = m_finder.faultOf(m_result.smallest, m_progress);
            m_result.fault = fault.value_or(ObservedFault());
            return fault.has_value();
        };
        SampleStream samples(m_request.inputs);
        while (const std::optional<Sample> sample = samples.next()) {
            if (!showsFault(makeInputs(m_request.model, m_shapes, sample->inputs)))
                continue;
            m_result.nodesBefore = m_result.smallest.nodeCount();
            write({});
            return;
        }
        if (!m_request.check.empty())
            fail("The check passes on the whole model, so there is nothing to reduce. It must exit with another code "
                 "than 0 while the fault is there.");
        fail("The model runs on these inputs and does not differ from the reference, so there is nothing to reduce.");
    }

    bool keepIfFaulty(TestCase test) {
        if (m_result.trials >= m_request.maxTrials) {
            m_result.isMinimal = false;
            return false;
        }
        ++m_result.trials;
        m_context.startStage(formatted("Trial {}, of {}", m_result.trials, counted(test.nodeCount(), "node")));
        const std::optional<ObservedFault> fault = m_finder.faultOf(test, m_progress);
        if (!fault || !fault->isSameAs(m_result.fault))
            return false;
        m_result.smallest = std::move(test);
        m_result.fault = *fault;
        write({});
        return true;
    }

    void shrink() {
        ModelCutter cutter(m_result.smallest, *m_reference, m_finder.referenceOptions, m_progress);
        const Model& model = cutter.model();
        // A runtime never sees a node that no output needs, but another program may.
        const std::vector<NodeId> nodes =
            m_request.check.empty() ? neededNodes(model, modelOutputs(model)) : computingNodes(model);
        const auto showsFault = [&](const std::vector<NodeId>& kept) {
            if (!m_result.isMinimal)
                return false;
            TestCase test;
            try {
                test = cutter.cut(kept);
            } catch (const Cancelled&) {
                throw;
            } catch (const SetupFailure&) {
                throw;
            } catch (const Error&) {
                return false; // Nothing is known of a value at that cut, so no input can stand for it.
            }
            return keepIfFaulty(std::move(test));
        };
        if (nodes.size() == 1 && m_result.smallest.nodeCount() > 1)
            showsFault(nodes);
        else
            searchNodes(model, nodes,
                        m_result.fault.node ? ancestorIn(model, m_result.fault.node, model.main()) : NodeId{},
                        showsFault);
    }

    void addExpectedOutputs() {
        std::vector<Datum> outputs;
        const bool hangsThereToo =
            m_result.fault.kind == ObservedFault::Kind::Hangs && !m_request.options.usesProvider();
        try {
            if (!hangsThereToo)
                outputs = runCase(m_result.smallest, *m_reference, m_finder.referenceOptions, m_progress);
        } catch (const Error&) {
            m_progress.check(); // The reference may have the same fault.
        }
        write(outputs);
    }

    std::string versionsText() const {
        const Model& model = m_request.model;
        const int opset = opsetOf(model, model.main(), "");
        if (opset <= opsetOfEveryRuntime && model.root().proto->ir_version() < newestDescribedIrVersion)
            return {};
        return formatted(
            "The model has opset {} and IR version {}. Where a runtime is older, Graft runs a copy in that "
            "runtime's versions, and other programs must convert it first.\n",
            opset, model.root().proto->ir_version());
    }

    std::string setupText() const {
        if (!m_request.check.empty())
            return formatted("Check: {}\n", m_request.check);
        const RuntimeOptions& options = m_request.options;
        Words command{"graft",    "reduce",          "model.onnx",
                      "--inputs", "test_data_set_0", "-o",
                      "again",    "--optimization",  std::string(options.optimisationName())};
        if (!m_tested->install().isBuiltIn())
            command.append_range(Words{"--runtime", "YOUR_RUNTIME"});
        if (options.usesProvider())
            command.append_range(Words{"--provider", providerTitle(options.provider)});
        for (const auto& [key, value] : options.providerOptions)
            command.append_range(Words{"--provider-option", formatted("{}={}", key, value)});
        for (const auto& [key, value] : options.session)
            command.append_range(Words{"--session-option", formatted("{}={}", key, value)});
        if (m_request.timeLimit.count() != ReduceRequest::usualSeconds)
            command.append_range(Words{"--timeout", std::to_string(m_request.timeLimit.count())});
        if (const std::optional<double> absolute = m_request.tolerance.absolute)
            command.append_range(Words{"--atol", formatted("{}", *absolute)});
        if (const std::optional<double> relative = m_request.tolerance.relative)
            command.append_range(Words{"--rtol", formatted("{}", *relative)});
        return versionsText() +
               formatted("Tested: {}, with optimization {}\nReference: {}, with optimization {}\nTo see it again: {}\n",
                         sideText(*m_tested, options, m_progress), options.optimisationName(),
                         sideText(*m_reference, m_finder.referenceOptions, m_progress),
                         m_finder.referenceOptions.optimisationName(), joinWords(command));
    }

    void write(const std::vector<Datum>& outputs) const {
        const std::string readme =
            formatted("{}\n\n{}\nThe inputs are in test_data_set_0{}.\n", joined(m_result.sentences(), "\n"), m_setup,
                      outputs.empty() ? "" : ", with the outputs that the reference gives");
        writeCase(m_request.folder, m_result.smallest, outputs, readme, m_progress);
        if (m_request.onWritten)
            m_request.onWritten(m_result.smallest.nodeCount());
    }

    const ReduceRequest& m_request;
    const JobContext& m_context;
    Progress m_progress;
    Shapes m_shapes;
    std::unique_ptr<Runtime> m_tested;
    std::unique_ptr<Runtime> m_reference;
    FaultFinder m_finder;
    std::string m_setup;
    ReduceResult m_result;
};

} // namespace

std::vector<std::string> ReduceResult::sentences() const {
    constexpr std::size_t maxNamed = 8;
    const Model& model = smallest.model;
    const std::vector<NodeId> nodes = computingNodes(model);
    const std::string names =
        joined(nodes | std::views::take(maxNamed), ", ", [&model](NodeId id) { return describe(model, id); });
    std::vector<std::string> lines{formatted("Reduced {} to {} in {}: {}{}.", counted(nodesBefore, "node"),
                                             nodes.size(), counted(trials, "trial"), names,
                                             nodes.size() > maxNamed ? " and more" : ""),
                                   fault.message};
    if (!isMinimal)
        lines.emplace_back("The trials ran out, so a smaller model may show it too.");
    if (smallest.hasMadeUpInputs)
        lines.emplace_back(
            "Some inputs are made up, since the reference cannot compute what the whole model has there.");
    return lines;
}

QJsonObject ReduceResult::toJson() const {
    const auto nameOf = [this](NodeId id) { return nodeReference(smallest.model, id); };
    return {{"model", json((folder / "model.onnx").string())},
            {"fault", json(fault.kindName())},
            {"message", json(fault.message)},
            {"nodes", jsonList(computingNodes(smallest.model) | std::views::transform(nameOf))},
            {"nodes_before", static_cast<qint64>(nodesBefore)},
            {"trials", static_cast<qint64>(trials)},
            {"is_minimal", isMinimal},
            {"has_made_up_inputs", smallest.hasMadeUpInputs}};
}

ReduceResult runJob(const ReduceRequest& request, const JobContext& context) {
    return Reducer(request, context).run();
}

} // namespace graft
