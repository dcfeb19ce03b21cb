#pragma once

#include "core/base/progress.h"
#include "core/model/onnx_fwd.h"
#include "core/model/tensor.h"

namespace graft {

struct NamedDatum {
    std::string name;
    Datum datum;
};

/// A `.npy`, `.npz`, `.csv`, `.tsv` or `.pb` file. The last does not say which message it holds, so `expected` does;
/// null means a tensor. Of several arrays in a `.npz` file, the one called `name` is read.
NamedDatum readDatumFile(const std::filesystem::path& path, const onnx::TypeProto* expected,
                         const std::string& name = {});
/// Whether it is a `.csv` or `.tsv` file, which has rows and columns whatever the shape of its tensor.
bool isTableFile(const std::filesystem::path& path);
/// As the TensorProto, SequenceProto, MapProto or OptionalProto that fits. `type` may be null.
std::string serializeDatum(const NamedDatum& value, const onnx::TypeProto* type);

/// As `.npy`, `.pb` or `.csv`, by the extension.
void writeTensorFile(const std::filesystem::path& path, const Tensor& tensor, const std::string& name,
                     const Progress& progress = {});

/// Whatever the letter case.
bool hasExtension(const std::filesystem::path& path, std::string_view extension);

} // namespace graft
