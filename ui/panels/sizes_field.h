#pragma once

#include "ui/workspace/panel.h"

class QLineEdit;

namespace graft {

/// "Try sizes": numbers to see in place of the names of sizes.
class SizesField : public Panel {
public:
    SizesField();

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;

private:
    void take(bool isFinished);

    QLineEdit* m_text;
};

/// "batch=4, seq=128".
QString typedSizes(const DimValues& dims);
/// Throws for a name that no input has.
DimValues parseSizes(const Model& model, const QString& text);

} // namespace graft
