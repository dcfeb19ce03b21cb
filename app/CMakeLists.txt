graft_sources(worker_sources worker/*.cpp)
add_executable(graft-worker ${worker_sources})
# The worker stands in for the runtime's one entry point, so it names nothing else of that library.
target_link_libraries(graft-worker PRIVATE graft_core -Wl,--no-as-needed onnxruntime::onnxruntime -Wl,--as-needed)
target_link_options(graft-worker PRIVATE LINKER:--export-dynamic-symbol=OrtGetApiBase)
target_precompile_headers(graft-worker PRIVATE worker/pch.h)
# Which runtime it calls is known only once it runs.
target_compile_definitions(graft-worker PRIVATE ORT_API_MANUAL_INIT)
graft_compile_by_folder(graft-worker)
add_dependencies(graft-worker graft-onednn)

# The sanitizers bring an allocator of their own.
add_library(graft_allocator INTERFACE)
if(NOT GRAFT_CLANG)
    target_sources(graft_allocator INTERFACE allocator.cpp)
    target_link_libraries(graft_allocator INTERFACE mimalloc)
endif()

graft_sources(cli_sources cli/*.cpp serve/*.cpp)
add_executable(graft main.cpp window_app.cpp ${cli_sources})
target_link_libraries(graft PRIVATE graft_ui graft_allocator CLI11::CLI11)
target_compile_definitions(graft PRIVATE GRAFT_VERSION="${PROJECT_VERSION}")
graft_compile_by_folder(graft)
add_dependencies(graft graft-worker)

install(TARGETS graft graft-worker DESTINATION bin)
install(DIRECTORY python/ DESTINATION share/graft/python PATTERN __pycache__ EXCLUDE)
