graft_sources(worker_sources ${PROJECT_SOURCE_DIR}/core/run/worker/*.cpp)
add_executable(graft-worker worker_main.cpp ${worker_sources})
target_link_libraries(graft-worker PRIVATE graft_core onnxruntime::onnxruntime)

graft_sources(cli_sources cli/*.cpp)
add_executable(graft main.cpp window_app.cpp ${cli_sources})
target_link_libraries(graft PRIVATE graft_ui CLI11::CLI11)
target_compile_definitions(graft PRIVATE GRAFT_VERSION="${PROJECT_VERSION}")
add_dependencies(graft graft-worker)
