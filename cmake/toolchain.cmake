# The compiler and libraries of the environment that ./dev installs, with no need to activate it.
get_filename_component(GRAFT_ENV "${CMAKE_CURRENT_LIST_DIR}/../.deps/env" ABSOLUTE)
set(CMAKE_CXX_COMPILER "${GRAFT_ENV}/bin/x86_64-conda-linux-gnu-g++")
set(CMAKE_PREFIX_PATH "${GRAFT_ENV}")
set(CMAKE_LINKER_TYPE MOLD)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-B \"${GRAFT_ENV}/bin\" -Wl,--as-needed")
# The sloppiness lets ccache see through precompiled headers.
set(CMAKE_CXX_COMPILER_LAUNCHER "${GRAFT_ENV}/bin/ccache" sloppiness=pch_defines,time_macros)
