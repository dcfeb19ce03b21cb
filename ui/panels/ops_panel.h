#pragma once

#include "ui/workspace/panel.h"

namespace graft {

class OpList;

/// The palette of ops at the model's opset.
class OpsPanel : public Panel {
    Q_OBJECT

public:
    OpsPanel();

Q_SIGNALS:
    void chosen(const std::string& op);

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;
    void showEvent(QShowEvent* event) override;

private:
    OpList* m_list;
};

} // namespace graft
