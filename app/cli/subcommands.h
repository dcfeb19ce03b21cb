#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

class QJsonObject;

namespace graft {
class Model;
struct InputSpec;
struct RuntimeOptions;
} // namespace graft

namespace graft::cli {

enum ExitCode : std::uint8_t { Fine = 0, Found = 1, Failed = 2 };

/// The options of all subcommands.
struct Arguments {
    std::string model;
    std::string output;
    bool json = false;
    std::vector<std::string> dims;

    bool nodes = false;
    bool groups = false;
    std::string target;
    std::optional<bool> verdicts;

    std::string recipe;
    std::vector<std::string> commands;
    /// None leaves it to what each command promises.
    std::optional<bool> verify;
    std::optional<double> atol;
    std::optional<double> rtol;
    std::optional<bool> externalData;
    /// Of nodes or of a weight.
    std::vector<std::string> names;

    std::string inputSet;
    std::vector<std::string> inputFiles;
    std::vector<std::string> inputValues;
    std::vector<std::string> imageOptions;
    std::uint64_t seed = 0;
    std::vector<std::string> values;
    bool all = false;
    bool step = false;
    std::vector<std::string> breaks;
    std::string reproducer;

    std::string optimisation;
    int threads = 0;
    std::vector<std::string> sessionOptions;
    std::string provider;
    std::string engine;
    std::vector<std::string> engineNodes;
    /// In MB.
    std::optional<std::uint64_t> memory;

    std::string otherModel;
    bool optimised = false;
    bool quantised = false;
    bool window = false;

    std::optional<int> warmUp;
    int repeats = 0;
    std::string listing = "node";
    std::string trace;
    std::string csv;
    std::string optimisedModel;
    std::string baseline;
    std::string imported;
    std::string sweep;
    bool roofline = false;

    std::string graph;
    bool expand = false;
    bool hideShapeArithmetic = false;
    std::string theme = "light";
};

// Each throws Error if it cannot do its job.
ExitCode info(const Arguments& arguments);
ExitCode check(const Arguments& arguments);
ExitCode shapes(const Arguments& arguments);
ExitCode edit(const Arguments& arguments);
/// As edit, from an empty model.
ExitCode create(const Arguments& arguments);
ExitCode sample(const Arguments& arguments);
ExitCode find(const Arguments& arguments);
ExitCode weight(const Arguments& arguments);
ExitCode run(const Arguments& arguments);
ExitCode compare(const Arguments& arguments);
ExitCode diff(const Arguments& arguments);
ExitCode profile(const Arguments& arguments);
ExitCode plugins(const Arguments& arguments);
ExitCode render(const Arguments& arguments);

/// From --inputs, --input, --input-value, --image, --dim and --seed.
InputSpec inputSpecOf(const Model& model, const Arguments& arguments);
RuntimeOptions runtimeOptionsOf(const Model& model, const Arguments& arguments);
std::uint64_t budgetOf(const Arguments& arguments);

/// One line to standard output. Control characters in it, which may come from a model, are escaped.
void printLine(const std::string& line);
void printJson(const QJsonObject& object);
/// To standard error, after "graft: ".
void printMessage(const std::string& message);

} // namespace graft::cli
