# find_package(GraftPlugin) gives the target Graft::plugin: Graft's headers and ONNX Runtime's, and nothing to link.
find_path(GRAFT_PLUGIN_HEADERS graft/plugin.h
    PATHS "${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_CURRENT_LIST_DIR}/../../../include" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
find_path(ONNXRUNTIME_HEADERS onnxruntime_cxx_api.h
    HINTS "${GRAFT_PLUGIN_HEADERS}" PATH_SUFFIXES onnxruntime onnxruntime/core/session)
if(NOT ONNXRUNTIME_HEADERS)
    set(GraftPlugin_FOUND FALSE)
    set(GraftPlugin_NOT_FOUND_MESSAGE "Set ONNXRUNTIME_HEADERS to the folder that holds onnxruntime_cxx_api.h.")
elseif(NOT TARGET Graft::plugin)
    add_library(Graft::plugin INTERFACE IMPORTED)
    target_include_directories(Graft::plugin INTERFACE "${GRAFT_PLUGIN_HEADERS}" "${ONNXRUNTIME_HEADERS}")
    target_compile_features(Graft::plugin INTERFACE cxx_std_17)
    target_compile_definitions(Graft::plugin INTERFACE ORT_API_MANUAL_INIT)
    # Two plugins in one process must share none of the headers' static data.
    target_compile_options(Graft::plugin INTERFACE -fvisibility=hidden -fvisibility-inlines-hidden)
endif()
