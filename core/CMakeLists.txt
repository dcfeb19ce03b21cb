graft_sources(sources *.cpp *.h)
list(FILTER sources EXCLUDE REGEX "/run/worker/")

add_library(graft_core STATIC ${sources})
set_target_properties(graft_core PROPERTIES AUTOMOC ON)
target_link_libraries(graft_core PUBLIC Qt6::Core ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf PRIVATE ${LIBZIP} Eigen3::Eigen)
target_precompile_headers(graft_core PRIVATE pch.h)

graft_sources(op_files ${PROJECT_SOURCE_DIR}/resources/ops/*)
qt_add_resources(graft_core graft_ops BASE ${PROJECT_SOURCE_DIR}/resources FILES ${op_files})

set(generated ${PROJECT_BINARY_DIR}/generated)
add_executable(generate-builders ${PROJECT_SOURCE_DIR}/cmake/generate_builders.cpp)
target_link_libraries(generate-builders PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/onnx_builders.h COMMAND generate-builders ${generated}/onnx_builders.h DEPENDS generate-builders)
add_custom_target(builders DEPENDS ${generated}/onnx_builders.h)
add_dependencies(graft_core builders)
target_include_directories(graft_core PUBLIC ${generated})
