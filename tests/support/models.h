#pragma once

#include "core/model/model.h"
#include "core/runtime/worker/worker_runtime.h"

#include <QTemporaryDir>

namespace graft::testing {

/// From ONNX text, at IR 10 and opset 18, with the domain "local" for functions.
onnx::ModelProto parseProto(const std::string& text);
Model parseModel(const std::string& text);
std::string bytesOf(const Model& model);

/// y = (x·v)·w, with 64×64 weights, which are large enough to stay in their file.
Model twoLayers();

/// In `../shared`: "mnist-cntk", and the folder with its inputs and outputs.
std::filesystem::path sharedModel(const std::string& name);
std::filesystem::path sharedInputs(const std::string& name);
/// Whether that folder is absent.
bool skipsSharedTests();

/// A folder that goes with the test.
class Folder {
public:
    std::filesystem::path operator/(const std::string& name) const;

private:
    QTemporaryDir m_folder;
};

/// Points Qt's folders for settings, state and cache into `home`.
void useHome(const Folder& home);

} // namespace graft::testing
