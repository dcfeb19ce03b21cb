#pragma once

#include "core/runtime/worker/codec.h"

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

namespace graft {

/// The feeds and fetches of a request, as ONNX Runtime takes them. It borrows from the message.
class OrtCall {
public:
    OrtCall(const message::Call& call, const DatumCodec& codec);

    std::vector<Ort::Value> runOn(Ort::Session& session) const;

private:
    /// The inputs borrow the bytes of these.
    std::vector<Datum> m_data;
    std::vector<const char*> m_inputNames;
    std::vector<Ort::Value> m_inputs;
    std::vector<const char*> m_outputNames;
};

} // namespace graft
