#include "app/cli/command_line.h"

#include <malloc.h>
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
#ifdef M_TOP_PAD
    // A large model is millions of small blocks, for which glibc would grow a thread's heap page by page.
    mallopt(M_TOP_PAD, 4 << 20);
#endif
    return graft::cli::dispatch(argc, argv);
}
