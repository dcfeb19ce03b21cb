#pragma once

#include "core/runtime/worker/codec.h"

#include <map>
#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

namespace graft {

/// An output that stays in the worker for a later run.
struct HeldOutput {
    Ort::Value value{nullptr};
    /// Of the model that made it.
    std::uint64_t handle = 0;
};
using HeldOutputs = std::map<std::string, HeldOutput>;

/// The feeds and fetches of a request, as ONNX Runtime takes them. It borrows from the message.
class OrtCall {
public:
    OrtCall(const message::Call& call, const DatumCodec& codec, const HeldOutputs& held = {});

    /// Returns the fetched values, and after them those to be held.
    std::vector<Ort::Value> runOn(Ort::Session& session) const;

private:
    /// The inputs borrow the bytes of these.
    std::vector<Datum> m_data;
    std::vector<const char*> m_inputNames;
    std::vector<Ort::Value> m_fed;
    /// The fed values, and after them the held ones.
    std::vector<const OrtValue*> m_inputs;
    std::vector<const char*> m_outputNames;
};

} // namespace graft
