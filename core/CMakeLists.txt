graft_sources(sources *.cpp *.h)
list(FILTER sources EXCLUDE REGEX "/run/worker/")

add_library(graft_core STATIC ${sources})
set_target_properties(graft_core PROPERTIES AUTOMOC ON)
target_link_libraries(graft_core PUBLIC Qt6::Core ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf PRIVATE ${LIBZIP})
target_precompile_headers(graft_core PRIVATE pch.h)

graft_sources(op_files ${PROJECT_SOURCE_DIR}/resources/ops/*)
qt_add_resources(graft_core graft_ops BASE ${PROJECT_SOURCE_DIR}/resources FILES ${op_files})
