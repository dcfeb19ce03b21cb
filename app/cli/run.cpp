#include "app/cli/options.h"
#include "app/cli/subcommand.h"
#include "core/io/datum_files.h"
#include "core/io/npy.h"
#include "core/io/open.h"
#include "core/io/pending_file.h"
#include "core/model/naming.h"
#include "core/runtime/run_session.h"
#include "core/samples/inputs.h"
#include "core/samples/size_search.h"
#include "core/tensor/statistics.h"

#include "core/debug/reproducer.h"
#include "core/model/call_expansion.h"
#include <unordered_set>

namespace graft::cli {
namespace fs = std::filesystem;
namespace {

struct RunArguments {
    std::string model;
    InputOptions inputs;
    RunnerOptions runtime;
    std::vector<std::string> values;
    bool all = false;
    bool step = false;
    std::vector<std::string> breaks;
    std::string reproducer;
    std::string output;
};

class Runner {
public:
    Runner(const RunArguments& arguments, Terminal& terminal)
        : m_arguments(arguments),
          m_terminal(terminal),
          m_model(openModel(arguments.model, terminal.start("Opening")).model),
          m_shapes(m_model),
          m_wanted(modelOutputs(m_model)),
          m_options(arguments.runtime.optionsFor(m_model)) {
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
        const InputSpec spec = m_arguments.inputs.specFor(m_model, m_terminal);
        m_hasSeveralSets = !inputSetsIn(spec.set).empty();
        if (!m_hasSeveralSets)
            return runSet(spec, m_arguments.output);
        if (hasExtension(m_arguments.output, ".npz"))
            fail("{} holds several sets of inputs, so -o must name a folder.", spec.set.string());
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
        m_progress = m_terminal.start("Running");
        // A reproducer is asked for in order to keep a failure.
        if (!m_arguments.reproducer.empty())
            return runOn(makeInputs(m_model, m_shapes, spec), output);
        return atRunnableSizes(m_model, spec, m_progress, [&](const InputSpec& sized) {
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
                debugger.evaluator().setOptions(m_options, m_arguments.runtime.budget());
                debugger.load(m_model, m_shapes, inputs.data,
                              outer.size() < m_wanted.size() ? std::vector<ValueId>() : outer);
            }
            if (m_steps && stepToBreak(debugger))
                return Found;
            if (!m_steps) {
                RunSession session(m_model, m_shapes, m_worker, inputs.data, outer);
                session.runAll(m_progress, m_options, m_hasSeveralSets);
                values = session.values();
            }
            for (const ValueId id : m_wanted)
                if (!values.contains(id))
                    values[id] = debugger.valueOf(id, m_progress)->datum;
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
        debugger.resume(m_progress);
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
        if (const std::string overflow = debugger.steppingOverflow(m_worker, m_progress); !overflow.empty())
            m_terminal.tell("note: " + overflow);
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

    const RunArguments& m_arguments;
    Terminal& m_terminal;
    Progress m_progress;
    Model m_model;
    Shapes m_shapes;
    std::vector<ValueId> m_wanted;
    RuntimeOptions m_options;
    Breakpoints m_breakpoints;
    bool m_steps = false;
    bool m_hasSeveralSets = false;
    bool m_hasReproduced = false;
    WorkerClient m_worker;
};

class RunSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command =
            addSubcommand(program, "run", "Run a model in ONNX Runtime; inputs that are not given are generated",
                          "  graft run model.onnx --dim batch=4\n"
                          "  graft run model.onnx --input image=cat.npy --value pooled -o result.npz\n"
                          "  graft run model.onnx --inputs test_data_set_0 --break nan");
        addModel(command, m_arguments.model);
        m_arguments.inputs.addTo(command);
        m_arguments.runtime.addTo(command);
        m_arguments.runtime.addMemoryTo(command);
        addList(command, "--value", m_arguments.values, "NAME", "An inner value to fetch too");
        command.add_flag("--all", m_arguments.all, "Fetch every value of the main graph");
        command.add_flag("--step", m_arguments.step, "Run node by node, into bodies and functions too");
        addList(command, "--break", m_arguments.breaks, "WHEN",
                "Step, and exit 1 at the first nan, inf, fp16 (would overflow), bound=X, op=TYPE or node=NODE");
        command
            .add_option("--reproducer", m_arguments.reproducer,
                        "Step, and write the node that fails or breaks as a model with test data")
            ->type_name("DIR");
        command.add_option("-o,--output", m_arguments.output, "A folder for output_K.pb files, or a .npz file")
            ->type_name("DIR|FILE.npz");
        return command;
    }

    ExitCode run(Terminal& terminal) override { return Runner(m_arguments, terminal).run(); }

private:
    RunArguments m_arguments;
};

} // namespace

std::unique_ptr<Subcommand> runSubcommand() {
    return std::make_unique<RunSubcommand>();
}

} // namespace graft::cli
