# The compiler and libraries of the environment that ./dev installs, with no need to activate it.
get_filename_component(GRAFT_ENV "${CMAKE_CURRENT_LIST_DIR}/../.deps/env" ABSOLUTE)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GRAFT_CLANG)
if(GRAFT_CLANG)
    set(CMAKE_CXX_COMPILER "${GRAFT_ENV}/bin/clang-22" --driver-mode=g++)
    set(CMAKE_CXX_COMPILER_TARGET x86_64-conda-linux-gnu)
    # The libraries were built by GCC, which mangles some templates as Clang 17 did.
    set(CMAKE_CXX_FLAGS_INIT
        "--sysroot=\"${GRAFT_ENV}/x86_64-conda-linux-gnu/sysroot\" --gcc-toolchain=\"${GRAFT_ENV}\" -fclang-abi-compat=17")
else()
    set(CMAKE_CXX_COMPILER "${GRAFT_ENV}/bin/x86_64-conda-linux-gnu-g++")
endif()
set(CMAKE_PREFIX_PATH "${GRAFT_ENV}")
set(CMAKE_LINKER_TYPE MOLD)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-B \"${GRAFT_ENV}/bin\" -Wl,--as-needed")
# The sloppiness lets ccache see through precompiled headers.
set(CMAKE_CXX_COMPILER_LAUNCHER "${GRAFT_ENV}/bin/ccache" sloppiness=pch_defines,time_macros)
