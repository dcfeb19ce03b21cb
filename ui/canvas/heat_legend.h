#pragma once

#include "ui/scene/heat_scale.h"

#include <QWidget>

namespace graft {

class Workspace;

/// The scale of the nodes' colours, shown while they stand for a number.
class HeatLegend : public QWidget {
public:
    HeatLegend(Workspace& workspace, QWidget* parent);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void showScale(const std::optional<HeatScale>& scale);

    HeatScale m_scale;
};

} // namespace graft
