#include "app/cli/subcommands.h"
#include "core/io/datum_files.h"
#include "core/io/npy.h"
#include "core/io/open.h"
#include "core/io/pending_file.h"
#include "core/model/naming.h"
#include "core/run/inputs.h"
#include "core/run/run_session.h"
#include "core/run/size_search.h"
#include "core/tensor/statistics.h"

#include "core/debug/reproducer.h"
#include "core/model/call_expansion.h"
#include <unordered_set>

namespace graft::cli {
namespace fs = std::filesystem;
namespace {

class Runner {
public:
    explicit Runner(const Arguments& arguments)
        : m_arguments(arguments),
          m_model(openModel(arguments.model).model),
          m_shapes(m_model),
          m_wanted(modelOutputs(m_model)),
          m_options(runtimeOptionsOf(m_model, arguments)) {
        for (const std::string& name : arguments.values)
            m_wanted.push_back(findValue(m_model, {}, name));
        if (arguments.all) {
            const std::unordered_set<ValueId> listed(m_wanted.begin(), m_wanted.end());
            for (const ValueId id : computedValues(m_model))
                if (!listed.contains(id))
                    m_wanted.push_back(id);
        }
        std::erase(m_wanted, ValueId{});
        for (const std::string& text : arguments.breaks)
            m_breakpoints.add(m_model, text);
        m_steps = arguments.step || !m_breakpoints.empty() || !arguments.reproducer.empty();
        if (m_steps && m_options != m_options.unoptimised())
            fail("Steps are never optimised. To see what optimisation changes, use \"graft compare --optimised\".");
        if (m_steps)
            requireBoundedCalls(m_model, m_model.nodes(m_model.main()));
    }

    ExitCode run() {
        const InputSpec spec = inputSpecOf(m_model, m_arguments);
        if (inputSetsIn(spec.set).empty())
            return runSet(spec, m_arguments.output);
        if (hasExtension(m_arguments.output, ".npz"))
            fail("{} holds several sets of inputs, so -o must name a folder.", m_arguments.inputSet);
        ExitCode code = Fine;
        for (const InputSpec& each : splitIntoSets(spec)) {
            printLine(each.set.filename().string() + ":");
            code = std::max(
                code, runSet(each, m_arguments.output.empty() ? fs::path() : m_arguments.output / each.set.filename()));
        }
        return code;
    }

private:
    const std::string& nameOf(ValueId id) const { return m_model.value(id).name; }
    bool isInner(ValueId id) const { return m_model.value(id).graph != m_model.main(); }

    ExitCode runSet(const InputSpec& spec, const fs::path& output) {
        // A reproducer is asked for in order to keep a failure.
        if (!m_arguments.reproducer.empty())
            return runOn(makeInputs(m_model, m_shapes, spec), output);
        return atRunnableSizes(m_model, spec, {}, [&](const InputSpec& sized) {
            return runOn(makeInputs(m_model, m_shapes, sized), output);
        });
    }

    ExitCode runOn(const Inputs& inputs, const fs::path& output) {
        std::vector<ValueId> outer = m_wanted;
        std::erase_if(outer, [this](ValueId id) { return isInner(id); });
        Debugger debugger(m_worker);
        ValueData values;
        try {
            if (m_steps || outer.size() < m_wanted.size()) {
                debugger.evaluator().setOptions(m_options, budgetOf(m_arguments));
                debugger.load(m_model, m_shapes, inputs.data,
                              outer.size() < m_wanted.size() ? std::vector<ValueId>() : outer);
            }
            if (m_steps && stepToBreak(debugger))
                return Found;
            if (!m_steps) {
                RunSession session(m_model, m_shapes, m_worker, inputs.data, outer);
                session.runAll({}, m_options, !inputSetsIn(m_arguments.inputSet).empty());
                values = session.values();
            }
            for (const ValueId id : m_wanted)
                if (!values.contains(id))
                    values[id] = debugger.valueOf(id)->datum;
        } catch (const RunError& error) {
            if (m_steps && error.node())
                reproduce(debugger, error.node());
            throw withDoubtfulInputs(error, m_model, inputs);
        }
        if (hasExtension(output, ".npz"))
            writeArchive(values, output);
        else if (!output.empty())
            writeFolder(values, output);
        for (const ValueId id : m_wanted)
            printValue(id, values.at(id));
        return Fine;
    }

    bool stepToBreak(Debugger& debugger) {
        if (m_wanted.empty())
            fail("The model has no outputs, so there is nothing to run.");
        debugger.breakpoints = m_breakpoints;
        debugger.entersAll = m_arguments.step;
        debugger.resume();
        const Pause pause = debugger.pause();
        if (!pause.reason.empty()) {
            printLine(pause.reason);
            for (const Pause::Level& level : pause.stack)
                if (level.iteration)
                    printLine(formatted("In iteration {} of {}.", *level.iteration, graphPath(m_model, level.graph)));
            for (const ValueId id : pause.culprit ? std::vector{pause.culprit} : m_model.node(pause.node()).outputs)
                if (id)
                    printValue(id, debugger.valueOf(id)->datum);
            for (const ValueId id : m_model.node(pause.node()).inputs)
                if (id)
                    printValue(id, debugger.valueOf(id)->datum, "  from ");
            reproduce(debugger, pause.node());
        }
        if (const std::string overflow = debugger.steppingOverflow(m_worker); !overflow.empty())
            printMessage("note: " + overflow);
        return !pause.reason.empty();
    }

    void reproduce(Debugger& debugger, NodeId id) {
        if (m_arguments.reproducer.empty() || std::exchange(m_hasReproduced, true))
            return;
        try {
            saveReproducer(debugger, id, m_arguments.reproducer);
            printMessage(
                formatted("note: {} and its inputs are in {}.", describe(m_model, id), m_arguments.reproducer));
        } catch (const Error& error) {
            printMessage(formatted("warning: no reproducer was written. {}", error.what()));
        }
    }

    void printValue(ValueId id, const Datum& datum, std::string_view before = {}) const {
        const std::string statistics = statisticsText(statisticsOf(datum));
        printLine(
            formatted("{}{}  {}{}{}", before, nameOf(id), describe(datum), statistics.empty() ? "" : "  ", statistics));
    }

    void writeArchive(const ValueData& values, const fs::path& path) const {
        NamedTensors tensors;
        for (const ValueId id : m_wanted) {
            if (values.at(id).kind != Datum::Kind::Tensor)
                fail("\"{}\" is a {}, which a .npz file cannot hold. Write to a folder instead.", nameOf(id),
                     describe(values.at(id)));
            tensors.emplace_back(nameOf(id), values.at(id).tensor);
        }
        writeNpz(path, tensors);
    }

    void writeFolder(const ValueData& values, const fs::path& folder) const {
        if (std::error_code error; !fs::create_directories(folder, error) && error)
            fail("Cannot make the folder {}: {}.", folder.string(), error.message());
        for (std::size_t k = 0; k < m_wanted.size(); ++k)
            writeFile(folder / formatted("output_{}.pb", k),
                      serializeDatum({nameOf(m_wanted[k]), values.at(m_wanted[k])}, m_shapes.type(m_wanted[k])));
        if (const fs::path next = folder / formatted("output_{}.pb", m_wanted.size()); fs::exists(next))
            printMessage(formatted("warning: {} and any later ones are left from another run.", next.string()));
    }

    const Arguments& m_arguments;
    Model m_model;
    Shapes m_shapes;
    std::vector<ValueId> m_wanted;
    RuntimeOptions m_options;
    Breakpoints m_breakpoints;
    bool m_steps = false;
    bool m_hasReproduced = false;
    WorkerClient m_worker;
};

} // namespace

ExitCode run(const Arguments& arguments) {
    return Runner(arguments).run();
}

} // namespace graft::cli
