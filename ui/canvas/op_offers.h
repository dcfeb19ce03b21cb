#pragma once

#include "core/ops/catalogue.h"

#include <QColor>
#include <QString>

namespace graft {

/// An op as a list shows it.
struct OpOffer {
    QString name;
    /// Its domain, or the input that the value would go to.
    QString detail;
    /// One line on what it does.
    QString summary;
    QColor colour;
    /// As the add command takes it.
    std::string argument;
    /// The first of its inputs that takes the value at hand.
    std::size_t slot = 0;
};

/// The ops that can be added to the graph. With a `type`, only those that have an input for it.
std::vector<OpOffer> opsTaking(const Model& model, GraphId graph, const onnx::TypeProto* type = nullptr);
/// The ops whose first output may go to that input of the node.
std::vector<OpOffer> opsFeeding(const Model& model, const Node& node, std::size_t slot);

void putUsualOpsFirst(std::vector<OpOffer>& offers);

} // namespace graft
