#include "app/cli/options.h"
#include "app/cli/reports.h"
#include "app/cli/subcommand.h"
#include "core/infer/symbols.h"
#include "core/jobs/shapes_job.h"
#include "core/model/naming.h"
#include "core/model/type_text.h"

namespace graft::cli {
namespace {

void printShapes(const ShapesResult& result) {
    const Model& model = result.model;
    for (const GraphId graph : model.graphs()) {
        Rows rows;
        for (const ValueId id : result.valuesOf(graph))
            rows.emplace_back(model.value(id).name, typeText(result.sized.shapes.type(id)));
        const bool isMain = graph == model.main();
        if (!isMain)
            printLine("In " + graphPath(model, graph) + ":");
        printTable(rows, isMain ? "" : "  ");
    }
    printRequirements(model, result.sized.requirements);
}

class ShapesSubcommand final : public Subcommand {
public:
    CLI::App& addTo(CLI::App& program) override {
        CLI::App& command = addSubcommand(program, "shapes", "Print the inferred type and shape of every value",
                                          "  graft shapes model.onnx\n  graft shapes model.onnx --dim batch=4 --json");
        addModel(command, m_model);
        addDims(command, m_dims);
        addJson(command, m_json);
        return command;
    }

    ExitCode run(Session& session) override {
        const Model model = session.open(m_model);
        const ShapesResult result = runJob(ShapesRequest{model, parseDimValues(model, m_dims)}, session.jobContext());
        if (m_json)
            printJson(result.toJson());
        else
            printShapes(result);
        warnOfBrokenRequirements(model, result.sized);
        return Fine;
    }

private:
    std::string m_model;
    std::vector<std::string> m_dims;
    bool m_json = false;
};

} // namespace

std::unique_ptr<Subcommand> shapesSubcommand() {
    return std::make_unique<ShapesSubcommand>();
}

} // namespace graft::cli
