graft_sources(sources *.cpp *.h)

add_library(graft_ui STATIC ${sources})
set_target_properties(graft_ui PROPERTIES AUTOMOC ON)
target_link_libraries(graft_ui PUBLIC graft_core Qt6::Widgets Qt6::Svg)
target_precompile_headers(graft_ui PRIVATE pch.h)
graft_compile_by_folder(graft_ui)

graft_sources(resources ${PROJECT_SOURCE_DIR}/resources/*)
list(FILTER resources EXCLUDE REGEX "/resources/ops/")
qt_add_resources(graft_ui graft_resources BASE ${PROJECT_SOURCE_DIR}/resources FILES ${resources})

# The icons are Microsoft's Codicons, under CC BY 4.0, as the package qtawesome holds them.
file(GLOB font_folders "${QT6_INSTALL_PREFIX}/lib/python3.??/site-packages/qtawesome/fonts")
find_file(ICON_FONT codicon-0.0.36.ttf PATHS ${font_folders} NO_CMAKE_FIND_ROOT_PATH REQUIRED)
string(REPLACE "codicon-0.0.36.ttf" "codicon-charmap-0.0.36.json" icon_names ${ICON_FONT})
set_source_files_properties(${ICON_FONT} PROPERTIES QT_RESOURCE_ALIAS codicon.ttf)
set_source_files_properties(${icon_names} PROPERTIES QT_RESOURCE_ALIAS codicon.json)
qt_add_resources(graft_ui graft_icons PREFIX /icons FILES ${ICON_FONT} ${icon_names})

graft_sources(manual ${PROJECT_SOURCE_DIR}/docs/*)
file(GLOB top_pages ${PROJECT_SOURCE_DIR}/*.md)
qt_add_resources(graft_ui graft_manual PREFIX /manual BASE ${PROJECT_SOURCE_DIR} FILES ${manual} ${top_pages} ${PROJECT_SOURCE_DIR}/LICENSE)
