graft_sources(sources *.cpp *.h)

add_library(graft_ui STATIC ${sources})
set_target_properties(graft_ui PROPERTIES AUTOMOC ON)
target_link_libraries(graft_ui PUBLIC graft_core Qt6::Widgets Qt6::Svg)
target_precompile_headers(graft_ui PRIVATE pch.h)
graft_compile_by_folder(graft_ui)

graft_sources(resources ${PROJECT_SOURCE_DIR}/resources/*)
list(FILTER resources EXCLUDE REGEX "/resources/ops/")
qt_add_resources(graft_ui graft_resources BASE ${PROJECT_SOURCE_DIR}/resources FILES ${resources})
