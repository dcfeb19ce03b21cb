#pragma once

#include "core/io/npz_reader.h"
#include "core/model/model.h"

namespace graft {

/// The data in the element type and shape that `type` declares, where that keeps its meaning. The rows of a table may
/// stand for several axes. Throws, with a sentence that may be empty, if it does not fit.
Datum conformedDatum(Datum datum, const onnx::TypeProto& type, bool isTable = false);

/// Which array of a `.npz` file each input takes.
struct ArchiveMatch {
    std::vector<std::pair<ValueId, std::string>> taken;
    /// The arrays that no input takes.
    std::vector<std::string> unused;
};

/// By name, or by position for the arrays that `numpy.savez` numbered. A model's only input also takes the only array
/// that is no label. Throws if an unused array may have been meant for an input that is not among `givenElsewhere`.
ArchiveMatch matchArchive(const Model& model, const NpzReader& archive, const std::string& source,
                          const std::vector<ValueId>& givenElsewhere);

/// The input of the main graph that has this name, if any. It may have a default.
ValueId inputNamed(const Model& model, const std::string& name);

} // namespace graft
