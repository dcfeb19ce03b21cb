#include "ui/canvas/op_offers.h"

#include "core/model/element_type.h"
#include "core/ops/op_def_builder.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"

#include <QFile>
#include <QJsonDocument>
#include <QJsonObject>

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// ONNX's own texts seldom say in their first line what an op does, so Graft has a line of its own for each.
QString summaryOfOp(const OpDef& op) {
    static const QJsonObject summaries = [] {
        QFile file(":/op_summaries.json");
        return file.open(QIODevice::ReadOnly) ? QJsonDocument::fromJson(file.readAll()).object() : QJsonObject();
    }();
    constexpr std::size_t longestRead = 300;
    const QJsonValue own = summaries[QString::fromStdString(op.name)];
    if (own.isString() && op.domain.empty() && !op.function)
        return own.toString();
    return QString::fromStdString(op.doc.substr(0, longestRead)).simplified().section(". ", 0, 0);
}

OpOffer offerOf(const OpDef& op) {
    return {toDisplayText(op.name), op.function ? "function" : toDisplayText(op.domain), summaryOfOp(op),
            Theme::current().colourOf(op.function ? OpKind::Control : opKind(op.name)),
            qualifiedName(op.domain, op.name)};
}

/// Of a sequence, a map or an optional, only that kind is compared. A type that is unknown fits all.
bool takesType(const OpParameter& parameter, const onnx::TypeProto* type) {
    const auto fits = [type](const std::string& allowed) {
        if (type->has_sequence_type())
            return allowed.starts_with("seq(");
        if (type->has_map_type())
            return allowed.starts_with("map(");
        if (type->has_optional_type())
            return allowed.starts_with("optional(");
        const ElementType* element = findElementType(withoutTensor(allowed));
        return element && (elementTypeOf(type) == dtype::undefined || element->number == elementTypeOf(type));
    };
    return !type || parameter.types.empty() || std::ranges::any_of(parameter.types, fits);
}

/// Lower for the ops that are added most often, and highest for those outside ONNX's own domain.
int rarityOf(const OpOffer& offer) {
    static const QStringList usual =
        QString("Add Mul Sub Div Cast Reshape Transpose Unsqueeze Squeeze Concat Slice Gather Relu Sigmoid Softmax "
                "ArgMax TopK ReduceMean ReduceSum MatMul Clip Resize Not And Where Identity")
            .split(' ');
    if (!offer.detail.isEmpty())
        return 2;
    return usual.contains(offer.name) ? 0 : 1;
}

} // namespace

void putUsualOpsFirst(std::vector<OpOffer>& offers) {
    std::ranges::stable_sort(offers, {}, rarityOf);
}

std::vector<OpOffer> opsTaking(const Model& model, GraphId graph, const onnx::TypeProto* type) {
    std::vector<OpOffer> offers;
    for (const Shared<OpDef>& op : availableOps(model, graph)) {
        const auto input =
            std::ranges::find_if(op->inputs, [type](const OpParameter& each) { return takesType(each, type); });
        if (type && input == op->inputs.end())
            continue;
        OpOffer& offer = offers.emplace_back(offerOf(*op));
        offer.slot = static_cast<std::size_t>(input - op->inputs.begin());
        if (offer.slot > 0)
            offer.detail = toDisplayText("as " + input->name);
    }

    return offers;
}

std::vector<OpOffer> opsFeeding(const Model& model, const Node& node, std::size_t slot) {
    const Shared<OpDef> user = findOp(model, node);
    const OpParameter* input = user ? user->input(slot) : nullptr;
    std::vector<OpOffer> offers;
    for (const Shared<OpDef>& op : availableOps(model, node.graph)) {
        const OpParameter* output = op->output(0);
        const bool takesAny = !input || input->types.empty();
        if (output && (takesAny || output->types.empty() ||
                       std::ranges::find_first_of(output->types, input->types) != output->types.end()))
            offers.push_back(offerOf(*op));
    }
    return offers;
}

} // namespace graft
