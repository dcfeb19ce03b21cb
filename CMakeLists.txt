cmake_minimum_required(VERSION 3.29)
project(Graft VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# In a conda environment and in the bundle the libraries lie beside Graft's own.
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON CACHE BOOL "An installation finds the libraries where the build found them")

find_package(Qt6 6.8 REQUIRED COMPONENTS Core Gui Widgets Svg Test)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(onnxruntime CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(dnnl CONFIG REQUIRED)
find_package(mimalloc CONFIG REQUIRED)
find_library(LIBZIP zip REQUIRED)
find_library(LIBSNDFILE sndfile REQUIRED)
find_library(LIBSOXR soxr REQUIRED)
find_library(LIBZIMG zimg REQUIRED)

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fpch-preprocess)
add_compile_definitions(_GLIBCXX_ASSERTIONS QT_NO_KEYWORDS)
include_directories("${PROJECT_SOURCE_DIR}")

# Every source file under the calling folder.
function(graft_sources result)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
    set(${result} ${files} PARENT_SCOPE)
endfunction()

# Compiles the target's sources folder by folder. Most of a small file's time goes into the templates that it shares with
# its neighbours, so this is several times as fast. The files of a folder must therefore not define the same name twice,
# even in unnamed namespaces, unless they have the property SKIP_UNITY_BUILD_INCLUSION.
function(graft_compile_by_folder target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
        cmake_path(ABSOLUTE_PATH source)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
        string(MAKE_C_IDENTIFIER ${folder} group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()

add_subdirectory(plugins)
add_subdirectory(core)
add_subdirectory(ui)
add_subdirectory(app)

install(FILES packaging/graft.desktop DESTINATION share/applications)
install(FILES packaging/graft-onnx.xml DESTINATION share/mime/packages)
install(FILES resources/icons/graft.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION share/doc/graft)
install(DIRECTORY docs DESTINATION share/doc/graft)
install(DIRECTORY plugins/example DESTINATION share/doc/graft/plugins)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
