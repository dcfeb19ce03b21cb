set(GraftPlugin_DIR ${CMAKE_CURRENT_SOURCE_DIR}/sdk)
find_package(GraftPlugin CONFIG REQUIRED)

graft_sources(sources onednn/*.cpp)
add_library(graft-onednn MODULE ${sources})
target_link_libraries(graft-onednn PRIVATE Graft::plugin DNNL::dnnl)
target_precompile_headers(graft-onednn PRIVATE onednn/pch.h)
graft_compile_by_folder(graft-onednn)
# Where the worker looks for it, in a build as in an installation.
set_target_properties(graft-onednn PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/graft INSTALL_RPATH "$ORIGIN/..")

add_subdirectory(example)

install(TARGETS graft-onednn DESTINATION lib/graft)
install(DIRECTORY sdk/graft DESTINATION include COMPONENT sdk)
install(FILES sdk/GraftPluginConfig.cmake DESTINATION lib/cmake/GraftPlugin COMPONENT sdk)
