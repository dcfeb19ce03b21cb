#include "app/worker/checker.h"

#include "core/base/error.h"
#include "core/model/proto_walk.h"

#include <onnx/checker.h>

namespace graft {

void runChecker(const std::string& model) {
    onnx::ModelProto proto;
    if (!proto.ParseFromString(model))
        fail("Protobuf cannot parse it, as happens when bodies nest too deep.");
    // For such a location the checker does not look for the file.
    forEachTensor(proto, [](onnx::TensorProto& tensor, TensorRole) {
        for (onnx::StringStringEntryProto& entry : *tensor.mutable_external_data())
            if (entry.key() == "location")
                entry.set_value("#");
    });
    onnx::checker::check_model(proto);
    try {
        onnx::checker::check_model(proto, true);
    } catch (const std::exception& error) {
        fail("With full_check: {}", error.what());
    }
}

} // namespace graft
