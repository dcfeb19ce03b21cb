#pragma once

#include "core/runtime/worker/codec.h"

namespace graft {

/// Loads the model, warms it up and times its runs.
message::Timing timeModel(const message::Request::Time& task, const DatumCodec& codec);

} // namespace graft
