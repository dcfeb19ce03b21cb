#include "core/document/saved_file.h"

#include "core/edit/editor.h"

namespace graft {

StepSerial currentStep(const Editor& editor) {
    for (const Editor::Step& step : std::span(editor.steps()).first(editor.appliedSteps()) | std::views::reverse)
        if (!step.changeView)
            return step.serial;
    return asOpened;
}

} // namespace graft
