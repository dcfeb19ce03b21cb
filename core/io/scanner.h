#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

namespace graft {

/// The bytes of a file break the wire format.
struct WireFault {
    std::uint64_t offset = 0;
    /// Not 0 if the fault is that the file ends early: the size that it should at least have.
    std::uint64_t neededSize = 0;
};

class WireError : public Error {
public:
    explicit WireError(WireFault fault) : Error("The file breaks the protobuf format."), m_fault(fault) {}
    const WireFault& fault() const { return m_fault; }

private:
    WireFault m_fault;
};

/// Reads a model file's structure and steps over its large tensors, which become blobs of `model`.
onnx::ModelProto scanModel(const std::shared_ptr<const SourceFile>& file, Model& model, const Progress& progress);

/// Parses a message that may be nested as deep as Graft's limit, which protobuf's default does not allow.
bool parseModel(std::string_view bytes, onnx::ModelProto& into);

} // namespace graft
