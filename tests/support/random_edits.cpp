#include "tests/support/random_edits.h"

#include "core/document/sample_model.h"
#include "core/model/naming.h"
#include "core/model/topology.h"
#include "tests/support/models.h"

#include <random>

namespace graft::testing {
namespace {

constexpr const char* tangled = R"(
g (float[N, ?, 4] x, int64 trips, bool go) => (float[N, ?] y, float[] rows) <int64[1] zero = {0}, float[N, ?, 4] m> {
    [shape] s = Shape (x)
    n = Gather (s, zero)
    rest = Constant <value_ints = [-1]> ()
    [join] target = Concat <axis = 0> (n, rest)
    [call] t = local.Outer <axis = 1> (x)
    m = local.Mystery (t)
    [reshape] y = Reshape (m, target)
    p, q = Split <axis = 2, num_outputs = 2> (x)
    [loop] sum, rows = Loop (trips, go, p) <body = each (int64 i, bool c, float[] carried) => (bool again, float[] next, float[] row) {
        again = Identity (c)
        next = Add (carried, q)
        [pick] row = If (c) <then_branch = yes () => (float[] u) { u = local.Inner <axis = 0> (y) },
                             else_branch = no () => (float[] u) { u = Neg (y) }> }>
}
<domain: "local", opset_import: ["" : 18, "local" : 1]>
Outer <axis> (a) => (b) { h = local.Inner <axis : int = @axis> (a)
                          b = Add (h, a) }
<domain: "local", opset_import: ["" : 18]>
Inner <axis : int = -1> (a) => (b) { b = Softmax <axis : int = @axis> (a) })";

constexpr const char* broken = R"(
g (float[2, 3] x) => (float[2, 3] y, float[] z) {
    [late] y = Relu (t)
    [twin] t = Neg (x)
    [twin] a = Add (b, t)
    b = Mul (a, ghost)
    z = Abs (b)
    d = Abs (x)
    d = Transpose (d)
    e = Add (d, y) })";

class Picker {
public:
    Picker(const Model& model, std::uint32_t seed) : m_model(model), m_random(seed) {
        m_graph = m_random() % 2 == 0 ? model.main() : any(model.graphs());
    }

    Words command() {
        const std::string op =
            any(Words{"Relu", "Add", "Transpose", "Shape", "Concat", "Flatten", "Constant", "If", "local::Inner"});
        const std::string slot = std::to_string(m_random() % 3);
        const std::string name = "n" + std::to_string(m_random() % 20);
        const std::vector<Words> commands{
            {"add", op},
            {"add", op, "--after", value()},
            {"add", op, "--after", value(), "--before", node()},
            {"add", op, "--input", value(), "--input", value()},
            {"insert", node(), value()},
            {"remove", node()},
            {"remove", node(), node(), "--bypass"},
            {"remove", node(), "--bypass"},
            {"connect", value(), node(), slot},
            {"connect", value(), node(), "0"},
            {"disconnect", node(), slot},
            {"reconnect", value(), value()},
            {"reconnect", value(), value(), "--output-only"},
            {"set-const", node(), slot, any(Words{"1", "[0]", "2,-1"})},
            {"set-attr", node(), "axis", slot},
            {"set-attr", node(), any(Words{"strides", "perm"}), any(Words{"1,1", "2,2", "1,0", "0,2,1"})},
            {"unset-attr", node(), any(Words{"axis", "pads", "transB", "body"})},
            {"rename", value(), name},
            {"rename-node", node(), name},
            {"add-output", value()},
            {"remove-output", value()},
            {"set-shape", any(Words{"x", "image"}), any(Words{"2,3,4", "B,3,?,16", "3,2", "?,x_0,4"})},
            {"set-metadata", "key", name},
            {"set-property", "model_version", slot},
            {"duplicate", node(), node()},
            {"set-op", node(), op},
            {"extract", "--outputs", value()},
            {"extract", node(), node(), node()},
            {"make-function", "F" + name, node(), "--all"},
            {"replace", node(), "--with", op, "--all"},
            {"rewrite", name + " = Neg (x)"},
            {"inline"},
            {"expand", node()},
            {"set-batch", any(Words{"1", "2", "B"})},
            {"set-opset", any(Words{"13", "17", "21"})},
            {"weight-to-input", value()},
            {"retype", value(), "float16"},
            {"scale-weight", value(), "2"},
            {"compute", name, expression()},
            {"append-top-k", value(), slot},
            {any(Words{"drop-no-ops", "merge-duplicates", "inline-ifs", "merge-chains", "to-fp16", "drop-dead"})},
            {"sort"}};
        Words words = any(commands);
        words.append_range(Words{"--in", graphPath(m_model, m_graph)});
        return words;
    }

private:
    template <class Items>
    std::ranges::range_value_t<Items> any(const Items& items) {
        return items[m_random() % items.size()];
    }

    std::string expression() {
        const std::string left = '"' + value() + '"';
        const std::string right = '"' + value() + '"';
        const std::string both = left + any(Words{" + ", " @ ", " / ", " > "}) + right;
        return any(Words{both, "sum(" + both + ", -1)", "softmax(" + left + ")[..., :1]", left + "[0, None] ** 2"});
    }

    std::string node() {
        return m_model.nodes(m_graph).empty() ? "none" : nodeReference(m_model, any(m_model.nodes(m_graph)));
    }

    std::string value() {
        std::vector<ValueId> visible = m_model.values();
        std::erase_if(visible, [this](ValueId id) { return !isWithin(m_model, m_graph, m_model.value(id).graph); });
        return visible.empty() ? "none" : valueReference(m_model, any(visible));
    }

    const Model& m_model;
    std::mt19937 m_random;
    GraphId m_graph;
};

} // namespace

const std::vector<Model>& modelsToEdit() {
    static const std::vector models{sampleModel(), parseModel(tangled), parseModel(broken)};
    return models;
}

Words randomCommand(const Model& model, std::uint32_t seed) {
    return Picker(model, seed).command();
}

} // namespace graft::testing
