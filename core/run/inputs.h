#pragma once

#include "core/run/run_copy.h"

namespace graft {

/// Where the inputs of a run come from. What is not given is generated.
struct InputSpec {
    /// A folder of `input_K.pb` files, or a `.npz` file.
    std::filesystem::path set;
    /// By the name of the input. These win over `set`.
    std::vector<std::pair<std::string, std::filesystem::path>> files;
    DimValues dims;
    std::uint64_t seed = 0;
};

struct Inputs {
    ValueData data;
    std::vector<ValueId> generated;
};

/// Throws, with what was expected, if something given does not fit its input.
Inputs makeInputs(const Model& model, const InputSpec& spec);

/// The subfolders of `folder` that hold inputs, if it holds none itself. By name, with numbers in their order.
std::vector<std::filesystem::path> inputSetsIn(const std::filesystem::path& folder);

} // namespace graft
