#include "app/cli/command_line.h"
#include "core/base/platform/process.h"
#include "core/io/scratch_folder.h"

int main(int argc, char** argv) {
    graft::prepareProcess();
    graft::removeAbandonedScratch();
    return graft::cli::dispatch(argc, argv);
}
