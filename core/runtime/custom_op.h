#pragma once

#include "core/ops/catalogue.h"

namespace graft {

/// One OrtCustomOp, as its callbacks describe it. An op that takes several types has one for each.
struct CustomOp {
    struct Parameter {
        /// Undefined takes any.
        int type = 0;
        OpParameter::Arity arity = OpParameter::Arity::Required;
        int minCount = 1;
        bool isHomogeneous = false;

        /// "float32", "optional any", "int64…".
        std::string text() const;
    };

    std::string domain;
    std::string name;
    int sinceVersion = 1;
    /// Of ONNX Runtime's API, when the library was built.
    int apiVersion = 0;
    std::string provider;
    /// Its kernel returns a status, and does not throw.
    bool isV2 = false;
    bool infersShapes = false;
    std::vector<Parameter> inputs;
    std::vector<Parameter> outputs;

    /// "(float32, int64) → float32".
    std::string signature() const;
};

/// What a custom-op library registers with the runtime.
struct LibraryContents {
    std::vector<CustomOp> ops;
    /// The text that declares its ops, if it was made with Graft's SDK.
    std::string declarations;
};

} // namespace graft
