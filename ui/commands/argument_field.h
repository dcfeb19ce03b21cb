#pragma once

#include "ui/workspace/workspace.h"

#include <QWidget>

namespace graft {

/// The editor of one argument or option of a command.
struct ArgumentField {
    QWidget* widget = nullptr;
    /// None if it is left empty; one empty word for a switch that is on. Throws for a quote that is not closed.
    std::function<Words()> words;
};

/// `name` is the widget's, and for a switch `hint` is its label. `changed` is called at each key.
ArgumentField makeField(Workspace& workspace, const Parameter& parameter, const QString& name, const Words& first,
                        const QString& hint, const std::function<void()>& changed);

} // namespace graft
