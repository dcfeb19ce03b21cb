#pragma once

#include "core/reduce/model_cutter.h"

namespace graft {

/// Makes the folder hold `model.onnx` and `test_data_set_0`, in ONNX's layout for tests, in place of a case that it
/// held. `outputs` may be empty, and so may `readme`. The new files are written whole before any old one goes.
void writeCase(const std::filesystem::path& folder, const TestCase& test, const std::vector<Datum>& outputs,
               const std::string& readme, const Progress& progress);
/// Throws if the folder holds a file that writeCase() would replace.
void requireNoCaseIn(const std::filesystem::path& folder);

} // namespace graft
