#pragma once

#include "core/quantize/quantize_findings.h"

#include <QTreeWidget>

namespace graft {

/// The layers, the most harmful first, each with a box to tick to keep it in float.
class LayerList : public QTreeWidget {
public:
    LayerList();

    std::function<void(std::size_t layer)> onTicked;
    std::function<void(NodeId)> onChosen;

    /// `forms` is empty for a version that has none. The view stays where it is while the layers are the same.
    void show(const QuantizeFindings* findings, const Forms& forms);

private:
    void fill(const QuantizeFindings& findings);

    std::vector<RankedLayer> m_layers;
};

} // namespace graft
