#include "app/cli/options.h"

#include "core/base/text.h"

namespace graft::cli {

CLI::App& addSubcommand(CLI::App& program, const std::string& name, const std::string& summary,
                        const std::string& examples) {
    return *program.add_subcommand(name, summary)->footer("Examples:\n" + examples);
}

void addModel(CLI::App& command, std::string& path) {
    command.add_option("MODEL", path, "The .onnx file")->required();
}

void addList(CLI::App& command, const std::string& name, std::vector<std::string>& list, const std::string& value,
             const std::string& help) {
    command.add_option(name, list, help + "; repeatable")->type_name(value)->allow_extra_args(false);
}

void addJson(CLI::App& command, bool& json) {
    command.add_flag("--json", json, "Print JSON");
}

CLI::Validator notEmpty() {
    return {[](const std::string& text) { return trimmed(text).empty() ? "It must not be empty." : ""; }, ""};
}

void addDims(CLI::App& command, std::vector<std::string>& dims) {
    addList(command, "--dim", dims, "NAME=N", "A size for a dimension of the inputs");
}

void addTolerances(CLI::App& command, ChosenTolerance& tolerance) {
    command.add_option("--atol", tolerance.absolute, "The absolute tolerance")
        ->type_name("X")
        ->check(CLI::NonNegativeNumber);
    command.add_option("--rtol", tolerance.relative, "The tolerance relative to each element")
        ->type_name("X")
        ->check(CLI::NonNegativeNumber);
}

} // namespace graft::cli
