cmake_minimum_required(VERSION 3.29)
project(Graft VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

find_package(Qt6 6.8 REQUIRED COMPONENTS Core Gui Widgets Svg Test)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(onnxruntime CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(dnnl CONFIG REQUIRED)
find_library(LIBZIP zip REQUIRED)

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fpch-preprocess)
add_compile_definitions(_GLIBCXX_ASSERTIONS QT_NO_KEYWORDS)
include_directories("${PROJECT_SOURCE_DIR}")

# Every source file under the calling folder.
function(graft_sources result)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
    set(${result} ${files} PARENT_SCOPE)
endfunction()

add_subdirectory(plugins)
add_subdirectory(core)
add_subdirectory(ui)
add_subdirectory(app)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
