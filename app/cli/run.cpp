#include "app/cli/subcommands.h"
#include "core/io/datum_files.h"
#include "core/io/npy.h"
#include "core/io/open.h"
#include "core/io/pending_file.h"
#include "core/model/naming.h"
#include "core/run/inputs.h"
#include "core/run/run_session.h"
#include "core/run/statistics.h"

#include <unordered_set>

namespace graft::cli {
namespace fs = std::filesystem;
namespace {

/// An input's name may hold "=", and so may a path, so the split is where the left side names an input.
std::pair<std::string, fs::path> splitInputFile(const Model& model, const std::string& text) {
    std::size_t split = text.find('=');
    for (std::size_t at = split; at != std::string::npos; at = text.find('=', at + 1))
        if (!model.valuesNamed(text.substr(0, at)).empty())
            split = at;
    if (split == std::string::npos)
        fail("--input takes NAME=FILE, and \"{}\" has no \"=\".", text);
    return {text.substr(0, split), text.substr(split + 1)};
}

class Runner {
public:
    explicit Runner(const Arguments& arguments)
        : m_arguments(arguments),
          m_model(openModel(arguments.model).model),
          m_shapes(m_model),
          m_wanted(modelOutputs(m_model)) {
        for (const std::string& name : arguments.values) {
            const ValueId id = m_wanted.emplace_back(findValue(m_model, {}, name));
            if (m_model.value(id).graph != m_model.main())
                fail("\"{}\" lies inside {}, and only values of the main graph can be fetched.", name,
                     graphPath(m_model, m_model.value(id).graph));
        }
        if (arguments.all) {
            const std::unordered_set<ValueId> listed(m_wanted.begin(), m_wanted.end());
            for (const ValueId id : computedValues(m_model))
                if (!listed.contains(id))
                    m_wanted.push_back(id);
        }
        m_spec = inputSpecOf(m_model, arguments);
    }

    ExitCode run() {
        const std::vector<fs::path> sets = inputSetsIn(m_arguments.inputSet);
        if (sets.empty())
            return runSet(m_arguments.inputSet, m_arguments.output);
        if (hasExtension(m_arguments.output, ".npz"))
            fail("{} holds several sets of inputs, so -o must name a folder.", m_arguments.inputSet);
        ExitCode code = Fine;
        for (const fs::path& set : sets) {
            printLine(set.filename().string() + ":");
            code = std::max(code,
                            runSet(set, m_arguments.output.empty() ? fs::path() : m_arguments.output / set.filename()));
        }
        return code;
    }

private:
    const std::string& nameOf(ValueId id) const { return m_model.value(id).name; }

    ExitCode runSet(const fs::path& set, const fs::path& output) {
        m_spec.set = set;
        const Inputs inputs = makeInputs(m_model, m_spec);
        if (!set.empty() || !m_spec.files.empty())
            for (const ValueId id : inputs.generated)
                printMessage(formatted("note: \"{}\" was not given, so it is generated.", nameOf(id)));
        RunSession session(m_model, m_shapes, m_worker, inputs.data, m_wanted);
        try {
            if ((m_arguments.step || !m_arguments.breakOn.empty()) && stepToBreak(session))
                return Found;
            session.runAll();
        } catch (const RunError& error) {
            if (inputs.generated.empty() || !error.inKernel())
                throw;
            fail("{} Some inputs were generated; if the model needs real sizes or values, use --dim or --input.",
                 error.what());
        }
        if (hasExtension(output, ".npz"))
            writeArchive(session.values(), output);
        else if (!output.empty())
            writeFolder(session.values(), output);
        for (const ValueId id : m_wanted)
            printValue(id, session.values().at(id));
        return Fine;
    }

    bool stepToBreak(RunSession& session) const {
        while (!session.finished()) {
            const NodeId node = session.step();
            for (const ValueId id : m_model.node(node).outputs) {
                if (id && !m_arguments.breakOn.empty() && holdsNan(session.values().at(id))) {
                    printLine(formatted("The first NaN is in \"{}\", from {}.", nameOf(id), describe(m_model, node)));
                    printValue(id, session.values().at(id));
                    return true;
                }
            }
            session.releaseUnneeded();
        }
        return false;
    }

    void printValue(ValueId id, const Datum& datum) const {
        const std::string statistics = statisticsText(statisticsOf(datum.tensor));
        printLine(formatted("{}  {}{}{}", nameOf(id), describe(datum), statistics.empty() ? "" : "  ", statistics));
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
    InputSpec m_spec;
    WorkerClient m_worker;
};

} // namespace

InputSpec inputSpecOf(const Model& model, const Arguments& arguments) {
    InputSpec spec{.set = arguments.inputSet, .dims = parseDimValues(model, arguments.dims), .seed = arguments.seed};
    for (const std::string& text : arguments.inputFiles)
        spec.files.push_back(splitInputFile(model, text));
    return spec;
}

ExitCode run(const Arguments& arguments) {
    return Runner(arguments).run();
}

} // namespace graft::cli
