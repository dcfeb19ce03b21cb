find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
find_program(PYTEST pytest REQUIRED)

graft_sources(probes bench/*.cpp)
add_executable(graft-probe EXCLUDE_FROM_ALL ${probes})
target_link_libraries(graft-probe PRIVATE graft_ui graft_allocator Qt6::Test onnxruntime::onnxruntime DNNL::dnnl)
graft_compile_by_folder(graft-probe)

# Optimising test code would double its build time and gain nothing.
add_compile_options(-O0)

# Against ONNX Runtime's header alone, as a library is that knows nothing of Graft.
foreach(name stock faulty)
    add_library(${name} MODULE plugins/${name}_plugin.cpp)
    target_include_directories(${name} SYSTEM PRIVATE ${ONNXRUNTIME_HEADERS})
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tests)
endforeach()

graft_sources(core_tests core/*.cpp properties/*.cpp support/*.cpp fuzz/readers.cpp)
add_executable(core_tests ${core_tests})
target_link_libraries(core_tests PRIVATE graft_core GTest::gmock rapidcheck)
target_precompile_headers(core_tests PRIVATE support/pch.h)
target_compile_definitions(core_tests PRIVATE GRAFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
file(GLOB node_tests "${GRAFT_ENV}/lib/python3.??/site-packages/onnx/backend/test/data/node")
set_source_files_properties(core/backend_test.cpp ui/backend_models_test.cpp PROPERTIES COMPILE_DEFINITIONS GRAFT_NODE_TESTS="${node_tests}")
graft_compile_by_folder(core_tests)
add_dependencies(core_tests graft-worker)

# Only the asan preset has libFuzzer to link; the others list it for clang-tidy.
add_executable(graft-fuzz EXCLUDE_FROM_ALL fuzz/main.cpp fuzz/readers.cpp support/models.cpp)
target_link_libraries(graft-fuzz PRIVATE graft_core)
target_compile_definitions(graft-fuzz PRIVATE GRAFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_precompile_headers(graft-fuzz PRIVATE ${PROJECT_SOURCE_DIR}/core/pch.h)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=lib/linux/libclang_rt.fuzzer_no_main-x86_64.a
                OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)
target_link_options(graft-fuzz PRIVATE LINKER:--whole-archive,${libfuzzer},--no-whole-archive)

graft_sources(window_tests ui/*.cpp ui/*.h)
add_executable(window_tests ${window_tests} support/models.cpp support/random_edits.cpp)
set_target_properties(window_tests PROPERTIES AUTOMOC ON)
target_link_libraries(window_tests PRIVATE graft_ui Qt6::Test)
target_precompile_headers(window_tests PRIVATE support/window_pch.h)
target_compile_definitions(window_tests PRIVATE GRAFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" GRAFT_PYTHON="${GRAFT_ENV}/bin/python")
graft_compile_by_folder(window_tests)
add_dependencies(window_tests graft-worker stock faulty)
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "sanitize=thread")
    # What QMetaObject::invokeMethod calls for a function object.
    set(invoke _ZN11QMetaObject16invokeMethodImplEP7QObjectPN9QtPrivate15QSlotObjectBaseEN2Qt14ConnectionTypeExPKPKvPKPKcPKPKNS2_18QMetaTypeInterfaceE)
    set_source_files_properties(ui/test_application.cpp PROPERTIES COMPILE_DEFINITIONS GRAFT_WRAPPED_INVOKE="${invoke}")
    target_link_options(window_tests PRIVATE LINKER:--wrap=${invoke})
endif()

add_test(NAME core COMMAND core_tests --gtest_filter=-*Property*)
add_test(NAME properties COMMAND core_tests --gtest_filter=*Property*)
# The window's tests run side by side, in a process for each file.
file(GLOB window_files CONFIGURE_DEPENDS ui/*_test.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ui/window_test.h)
foreach(file IN LISTS window_files)
    file(STRINGS ${file} functions REGEX "^void WindowTest::")
    list(TRANSFORM functions REPLACE "^void WindowTest::([A-Za-z0-9]+).*" "\\1")
    cmake_path(GET file STEM feature)
    string(REPLACE "_test" "" feature ${feature})
    add_test(NAME window-${feature} COMMAND window_tests ${functions})
endforeach()
add_test(NAME cli COMMAND ${PYTEST} -q -rs -n auto -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/cli)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
set_tests_properties(cli PROPERTIES PROCESSORS ${cores}
                     ENVIRONMENT "GRAFT_BINARY=$<TARGET_FILE:graft>;PYTHONDONTWRITEBYTECODE=1;GRAFT_SANITIZED=${GRAFT_CLANG}")

get_property(all_tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${all_tests} PROPERTIES TIMEOUT $<IF:$<BOOL:${GRAFT_CLANG}>,7200,1200>)
# Protobuf's headers mark the unused part of a repeated field as forbidden. Its library, built without the sanitizer,
# fills that part and does not lift the mark. No other container here makes such marks, so that check is off.
set_property(TEST ${all_tests} APPEND PROPERTY ENVIRONMENT
             "ASAN_OPTIONS=detect_container_overflow=0"
             "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/foreign_leaks.txt:print_suppressions=0"
             "TSAN_OPTIONS=ignore_noninstrumented_modules=1")
if(GRAFT_CLANG)
    # A case takes fifty times as long there.
    set_property(TEST properties APPEND PROPERTY ENVIRONMENT "RC_PARAMS=seed=1 max_success=20")
endif()
