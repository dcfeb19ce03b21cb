#include "app/cli/command_line.h"

#include <sys/resource.h>

namespace {

/// A model may keep each weight in a file of its own, and Graft holds them all open.
void raiseOpenFileLimit() {
    if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

} // namespace

int main(int argc, char** argv) {
    raiseOpenFileLimit();
    return graft::cli::dispatch(argc, argv);
}
