graft_sources(sources *.cpp *.h)

add_library(graft_core STATIC ${sources})
set_target_properties(graft_core PROPERTIES AUTOMOC ON)
target_link_libraries(graft_core PUBLIC Qt6::Core ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf
                      PRIVATE ${LIBZIP} ${LIBSNDFILE} ${LIBSOXR} ${LIBZIMG} Eigen3::Eigen ${CMAKE_DL_LIBS})
target_precompile_headers(graft_core PRIVATE pch.h)
graft_compile_by_folder(graft_core)
# Each table of rules names its functions after the ops.
set_source_files_properties(infer/rules/element_rules.cpp infer/rules/input_matches.cpp infer/rules/library_rule.cpp
                            infer/rules/shape_rules.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "sanitize=address")
    target_compile_options(graft_core PRIVATE -fsanitize=fuzzer-no-link)
endif()

graft_sources(op_files ${PROJECT_SOURCE_DIR}/resources/ops/* ${PROJECT_SOURCE_DIR}/resources/targets/*)
qt_add_resources(graft_core graft_ops BASE ${PROJECT_SOURCE_DIR}/resources FILES ${op_files})
qt_add_resources(graft_core graft_tokenizer BASE companions FILES companions/tokenizer_server.py)
# Graft looks for Python beside itself first, so a build uses that of its environment, which has the tokenizer.
if(GRAFT_ENV)
    file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    file(CREATE_LINK ${GRAFT_ENV}/bin/python3 ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/python3 SYMBOLIC)
endif()

set(generated ${PROJECT_BINARY_DIR}/generated)
add_executable(generate-builders ${PROJECT_SOURCE_DIR}/cmake/generate_builders.cpp)
target_link_libraries(generate-builders PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/onnx_builders.h COMMAND generate-builders ${generated}/onnx_builders.h DEPENDS generate-builders)
set(messages ${generated}/worker_messages.pb)
add_custom_command(OUTPUT ${messages}.h ${messages}.cc
                   COMMAND protobuf::protoc --cpp_out=${generated} worker_messages.proto
                   WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/runtime/worker
                   DEPENDS runtime/worker/worker_messages.proto)
set_source_files_properties(${messages}.h ${messages}.cc PROPERTIES SKIP_AUTOGEN ON SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -w)
add_custom_target(generated-sources DEPENDS ${generated}/onnx_builders.h ${messages}.h)
add_dependencies(graft_core generated-sources)
target_sources(graft_core PRIVATE ${messages}.cc)
target_include_directories(graft_core SYSTEM PUBLIC ${generated})
