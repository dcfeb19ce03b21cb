#include "app/cli/command_line.h"
#include "core/io/scratch_folder.h"

#include <clocale>
#include <cstdlib>
#include <langinfo.h>
#include <malloc.h>
#include <string_view>
#include <sys/resource.h>

namespace {

/// A model may keep each weight in a file of its own, and Graft holds them all open.
void raiseOpenFileLimit() {
    if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/// Qt does the same in a container that has no locale, but with four lines of warning for each command.
void useUtf8() {
    const bool isInstalled = std::setlocale(LC_ALL, "") != nullptr;
    if (std::string_view(nl_langinfo(CODESET)) != "UTF-8")
        setenv(!isInstalled || std::getenv("LC_ALL") ? "LC_ALL" : "LC_CTYPE", "C.UTF-8", 1);
    std::setlocale(LC_ALL, "C");
}

} // namespace

int main(int argc, char** argv) {
    raiseOpenFileLimit();
    useUtf8();
#ifdef M_TOP_PAD
    // A large model is millions of small blocks, for which glibc would grow a thread's heap page by page.
    mallopt(M_TOP_PAD, 4 << 20);
#endif
    graft::removeAbandonedScratch();
    return graft::cli::dispatch(argc, argv);
}
