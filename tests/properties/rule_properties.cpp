#include "core/base/text.h"
#include "core/check/analysis.h"
#include "core/model/importer.h"
#include "core/model/naming.h"
#include "core/model/tensor_proto.h"
#include "core/model/type_text.h"
#include "core/ops/literals.h"
#include "tests/support/models.h"

#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>
#include <rapidcheck/gtest.h>

#include <random>

namespace graft::testing {
namespace {

/// A node of `op` with inputs that are absent, untyped, constant or of any rank, and any attributes.
void addWildNode(onnx::GraphProto& graph, const OpDef& op, std::mt19937& random) {
    const auto small = [&random] { return static_cast<int>(random() % 7) - 2; };
    const auto favourite = random();
    onnx::NodeProto& node = *graph.add_node();
    node.set_op_type(op.name);
    node.set_domain(op.domain);
    for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
        const std::string name = formatted("i{}_{}", graph.node_size(), slot);
        const auto form = random() % 16;
        node.add_input(form == 0 || (form < 5 && !op.requiresInput(slot)) ? "" : name);
        const std::vector<std::string>& types = op.inputs[slot].types;
        // Mostly the same one, so that a node gets past the check of its types.
        std::string allowed = "tensor(float)";
        if (!types.empty())
            allowed = types[(random() % 8 == 0 ? random() : favourite) % types.size()];
        const ElementType* element = findElementType(allowed.substr(7, allowed.size() - 8));
        TensorBuilder builder(element && element->isReal() ? element->number : dtype::int64);
        Dims dims(random() % 5);
        std::ranges::generate(dims, [&random] { return random() % 4; });
        for (std::uint64_t i = 0; i < elementCount(dims); ++i)
            builder.addNumber(small());
        const onnx::TensorProto tensor = toProto(builder.finish(dims), name);
        if (form >= 10) {
            *graph.add_initializer() = tensor;
        } else if (form != 1) {
            onnx::ValueInfoProto& input = *graph.add_input();
            input.set_name(name);
            *input.mutable_type() = tensorType(tensor);
            for (auto& dim : *input.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim())
                if (random() % 3 == 0)
                    dim.set_dim_param(random() % 2 == 0 ? "m" : "n");
        }
    }
    for (std::size_t slot = 0; slot < std::max<std::size_t>(op.minOutputs, 1 + random() % op.outputs.size()); ++slot)
        node.add_output(formatted("o{}_{}", graph.node_size(), slot));
    for (const OpAttribute& attribute : op.attributes) {
        const bool isList = attribute.type == AttributeType::Ints || attribute.type == AttributeType::Floats ||
                            attribute.type == AttributeType::Strings;
        if ((!attribute.required && random() % 2 == 0) || (!isList && attribute.type > AttributeType::Tensor))
            continue;
        const std::string text = joined(std::views::iota(0U, isList ? static_cast<unsigned>(random() % 5) : 1U), ",",
                                        [&](unsigned) { return std::to_string(small()); });
        *node.add_attribute() = parseAttribute(attribute.name, attribute.type, text);
    }
}

RC_GTEST_PROP(RuleProperty, NoHalfWiredNodeOfAnyOpStopsInference, ()) {
    std::mt19937 random(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>())));
    onnx::ModelProto proto = parseProto("g (float[3] x) => () {}");
    proto.mutable_opset_import(0)->set_version(7 + static_cast<int>(random() % 21));
    proto.mutable_opset_import(1)->set_domain("ai.onnx.ml");
    proto.mutable_opset_import(1)->set_version(1 + static_cast<int>(random() % 5));
    proto.add_opset_import()->set_domain("com.microsoft");
    proto.mutable_opset_import(2)->set_version(1);
    const Model empty = modelFromProto(proto);
    for (const Shared<OpDef>& op : availableOps(empty, empty.main()))
        addWildNode(*proto.mutable_graph(), *op, random);
    *proto.mutable_graph()->add_node() = parseProto("g () => () { last = Relu (x) }").graph().node(0);

    const Model model = modelFromProto(std::move(proto));
    const Shapes shapes(model);
    RC_ASSERT(typeText(shapes.type(findValue(model, {}, "last"))) == "float32 3");
    RC_ASSERT(!analyse(model, shapes, shapes, nullptr).problems.empty());
}

RC_GTEST_PROP(LiteralProperty, AnAttributesTextReadsBackAsTheSameAttribute,
              (const std::vector<std::int64_t>& ints, const std::vector<float>& floats,
               const std::vector<std::string>& strings)) {
    std::array<onnx::AttributeProto, 3> attributes;
    attributes[0].set_type(onnx::AttributeProto::INTS);
    attributes[0].mutable_ints()->Add(ints.begin(), ints.end());
    attributes[1].set_type(onnx::AttributeProto::FLOATS);
    attributes[1].mutable_floats()->Add(floats.begin(), floats.end());
    attributes[2].set_type(onnx::AttributeProto::STRINGS);
    for (const std::string& text : strings)
        attributes[2].add_strings(printable(text));
    for (onnx::AttributeProto& attribute : attributes) {
        attribute.set_name("a");
        const std::string text = attributeText({}, attribute).value_or("none");
        RC_ASSERT(parseAttribute("a", static_cast<AttributeType>(attribute.type()), text).DebugString() ==
                  attribute.DebugString());
    }
}

} // namespace
} // namespace graft::testing
