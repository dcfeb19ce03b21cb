#pragma once

#include "core/infer/shapes.h"
#include "core/model/transaction.h"

namespace graft {

/// What a command has to tell beyond its change.
struct CommandReport {
    NodeId created;
    /// Side effects that the user did not ask for in so many words.
    std::vector<std::string> notes;
    /// Where it added several nodes.
    std::vector<NodeId> added;
    /// What it measured, as the text of a JSON object. Most commands have none.
    std::string measurements;
};

/// What a change of a model works with.
struct Rewrite {
    Transaction& transaction;
    const Model& model;
    /// Of the model as it was before the command.
    std::function<const Shapes&()> shapes;
    Progress progress;
    CommandReport report;

    template <class... Args>
    void note(std::format_string<Args...> format, Args&&... args) {
        report.notes.push_back(formattedFrom(format.get(), std::make_format_args(args...)));
    }
};

/// A refusal that `set-opset` would lift.
class NeedsOpset : public Error {
public:
    NeedsOpset(std::string_view op, int needed, int imported)
        : Error(formatted("{0} needs opset {1}, and the model imports {2}. \"set-opset {1}\" converts it.", op, needed,
                          imported)),
          m_opset(needed) {}

    int opset() const { return m_opset; }

private:
    int m_opset;
};

} // namespace graft
