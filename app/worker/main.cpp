#include "app/worker/runtime.h"

#include <cstdio>

int main(int argc, char** argv) {
    if (argc != 2 || !std::filesystem::path(argv[1]).is_absolute()) {
        std::fputs("graft-worker runs models for Graft, which starts it when needed.\n", stderr);
        return 2;
    }
    graft::serve(argv[1]);
    return 0;
}
