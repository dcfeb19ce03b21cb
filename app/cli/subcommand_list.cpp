#include "app/cli/subcommand.h"

namespace graft::cli {

// Each of these functions is defined beside its class.
#define GRAFT_SUBCOMMANDS(X)                                                                                           \
    X(infoSubcommand)                                                                                                  \
    X(checkSubcommand)                                                                                                 \
    X(shapesSubcommand)                                                                                                \
    X(editSubcommand)                                                                                                  \
    X(newSubcommand)                                                                                                   \
    X(sampleSubcommand)                                                                                                \
    X(findSubcommand)                                                                                                  \
    X(weightSubcommand)                                                                                                \
    X(runSubcommand)                                                                                                   \
    X(generateSubcommand)                                                                                              \
    X(evalSubcommand)                                                                                                  \
    X(compareSubcommand)                                                                                               \
    X(reduceSubcommand)                                                                                                \
    X(diffSubcommand)                                                                                                  \
    X(profileSubcommand)                                                                                               \
    X(placementSubcommand)                                                                                             \
    X(pluginsSubcommand)                                                                                               \
    X(renderSubcommand)                                                                                                \
    X(serveSubcommand)                                                                                                 \
    X(helpSubcommand)                                                                                                  \
    X(completionSubcommand)

#define GRAFT_DECLARE(maker) std::unique_ptr<Subcommand> maker();
GRAFT_SUBCOMMANDS(GRAFT_DECLARE)

std::vector<std::unique_ptr<Subcommand>> makeSubcommands() {
    std::vector<std::unique_ptr<Subcommand>> all;
#define GRAFT_MAKE(maker) all.push_back(maker());
    GRAFT_SUBCOMMANDS(GRAFT_MAKE)
    return all;
}

} // namespace graft::cli
