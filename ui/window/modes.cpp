#include "ui/window/modes.h"

namespace graft {

const std::vector<Mode>& modes() {
    static const std::vector<Mode> all{
        {"Edit", "Give the graph the most room", {"Outline", "Ops", "History", "Inspector", "Op reference", "Try"}},
        {"Debug",
         "Show the inputs, the state and the values of a run",
         {"Debug", "Values", "Run inputs", "Outline", "Inspector", "Try"}},
        {"Compare",
         "Show how two models or runs differ",
         {"Compare", "Evaluate", "Values", "Run inputs", "Outline", "History", "Inspector", "Try"}},
        {"Profile", "Show where the time goes", {"Profile", "Placement", "Run inputs", "Outline", "Inspector"}},
        {"Optimize", "Make the model small and fast, and see what that costs", {"Optimize", "Inspector"}},
    };
    return all;
}

} // namespace graft
