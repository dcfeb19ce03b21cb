#include "tests/support/runnable_graphs.h"

#include "core/base/text.h"
#include "core/formula/formula.h"
#include "core/infer/dim_formulas.h"
#include "core/infer/shapes.h"
#include "core/model/importer.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/literals.h"
#include "core/tensor/tensor_math.h"

#include <QRegularExpression>
#include <onnx/defs/parser.h>
#include <rapidcheck.h>

#include <random>

namespace graft::testing {
namespace {

using Replacer = std::function<std::string(const QRegularExpressionMatch&)>;

std::string replaceEach(const std::string& text, const QRegularExpression& pattern, const Replacer& replacer) {
    std::string result;
    std::size_t done = 0;
    for (const QRegularExpressionMatch& match : pattern.globalMatch(QString::fromStdString(text))) {
        result += text.substr(done, match.capturedStart() - done) + replacer(match);
        done = match.capturedEnd();
    }
    return result + text.substr(done);
}

std::string withAlternativesChosen(std::string text) {
    static const QRegularExpression alternatives(R"(\{([^{}]*\|[^{}]*)\})");
    const auto choose = [](const QRegularExpressionMatch& match) {
        const QStringList options = match.captured(1).split('|');
        return options[pickBelow(static_cast<int>(options.size()))].toStdString();
    };
    while (alternatives.match(QString::fromStdString(text)).hasMatch())
        text = replaceEach(text, alternatives, choose);
    return text;
}

/// Writes the steps of a plan one after the other, since each needs the shape that the last one gave.
class NetWriter {
public:
    NetWriter(int opset, std::string shape) : m_opset(opset), m_inputShape(std::move(shape)) {
        m_maps.push_back({"x", readDims(parseShape(m_inputShape))});
    }

    /// False if the step does not fit.
    bool add(const NetPlan::Step& step) {
        std::vector<std::string> alike;
        for (const Map& map : m_maps)
            if (std::ranges::equal(map.dims, m_maps.back().dims, &Formula::is))
                alike.push_back(map.name);
        const auto nameOf = [&](const QRegularExpressionMatch& match) {
            const std::string letter = match.captured(1).toStdString();
            if (letter == "x")
                return m_maps.back().name;
            return letter == "z" ? alike[step.otherMap % alike.size()] : formatted("{}{}", letter, m_maps.size());
        };
        static const QRegularExpression values(R"(\$([a-z]))");
        static const QRegularExpression numbers(R"((#|(?<!= )\b(?:ints?|floats?|weight|positive))\[([^\]]*)\](?! \$))");
        const std::string withConstants = replaceEach(step.text, numbers, [this](const QRegularExpressionMatch& match) {
            return writeNumbers(match.captured(1).toStdString(), match.captured(2).toStdString());
        });
        if (!m_hasAllNumbers)
            return false;
        m_nodes += replaceEach(withConstants, values, nameOf) + "\n";
        m_maps.push_back({formatted("y{}", m_maps.size())});
        return inferLastMap();
    }

    Model model() const {
        constexpr std::string_view function = "Leak <slope: float = 0.2> (p, q) => (r) "
                                              "{ l = LeakyRelu <alpha: float = @slope> (p) r = Sub (l, q) }";
        std::string text = formatted(R"(<ir_version: 10, opset_import: ["": {}, "local": 1]>)"
                                     " g (float[{}] x) => (float[?,?,?,?] {}) {{\n{}}}\n",
                                     m_opset, m_inputShape, m_maps.back().name, m_nodes);
        if (m_nodes.contains("local."))
            text += formatted(R"(<domain: "local", opset_import: ["": {}]> {})", m_opset, function);
        onnx::ModelProto proto;
        const onnx::Common::Status status = onnx::OnnxParser::Parse(proto, text.c_str());
        if (!status.IsOK())
            fail("{} in {}", status.ErrorMessage(), text);
        proto.mutable_graph()->mutable_initializer()->Add(m_constants.begin(), m_constants.end());
        return modelFromProto(std::move(proto));
    }

private:
    struct Map {
        std::string name;
        Formulas dims;
    };

    std::vector<double> numbersIn(const std::string& list) {
        const auto sizeOf = [this](const std::string& letter) {
            return m_maps.back().dims.at(std::string_view("BCHW").find(letter));
        };
        std::vector<double> numbers;
        for (const std::string_view item : splitList(list, ',')) {
            const std::optional<double> plain = parseNumber<double>(item);
            const std::optional<std::int64_t> size = plain ? 1 : Formula::parse(item, sizeOf).number();
            m_hasAllNumbers = m_hasAllNumbers && size.value_or(0) > 0;
            numbers.push_back(plain.value_or(static_cast<double>(size.value_or(1))));
        }
        return numbers;
    }

    std::string writeNumbers(const std::string& kind, const std::string& list) {
        std::vector<double> numbers = list.empty() ? std::vector<double>() : numbersIn(list);
        if (kind == "#")
            return joined(numbers, ", ", [](double number) { return formatted("{}", number); });
        Dims dims = kind.ends_with('s') ? Dims{std::ssize(numbers)} : Dims();
        if (kind == "weight" || kind == "positive") {
            dims.assign(numbers.begin(), numbers.end());
            numbers = randomNumbers(elementCount(dims).value_or(0), kind == "positive");
        }
        const int type = kind.starts_with("int") ? dtype::int64 : dtype::float32;
        const std::string name = formatted("k{}", m_constants.size());
        m_constants.push_back(toProto(numbersTensor(type, numbers, dims), name));
        return name;
    }

    /// The same at every size of the net.
    std::vector<double> randomNumbers(std::size_t count, bool arePositive) const {
        std::mt19937 random(m_constants.size());
        std::vector<double> numbers(count);
        for (double& number : numbers)
            number = static_cast<double>(random()) / std::mt19937::max() + (arePositive ? 0.5 : -0.5);
        return numbers;
    }

    /// Maps stay between sizes at which every window fits, and those at which a case would be slow.
    bool inferLastMap() {
        const Model built = model();
        const Shapes shapes(built);
        const onnx::TensorShapeProto* shape =
            shapeOf(shapes.type(findVisible(built, built.main(), m_maps.back().name)));
        const auto hasFault = [&shapes](NodeId id) { return !shapes.fault(id).empty(); };
        if (!shape || shape->dim_size() != 4 || std::ranges::any_of(built.nodes(built.main()), hasFault))
            return false;
        m_maps.back().dims = readDims(*shape);
        const auto sizeOn = [this](std::size_t axis) {
            return m_maps.back().dims[axis].valueAt([](const std::string&) { return 16; }).value_or(0);
        };
        const bool hasEvenChannels = sizeOn(1) >= 2 && sizeOn(1) % 2 == 0;
        return hasEvenChannels && sizeOn(2) >= 5 && sizeOn(3) >= 5 && sizeOn(1) * sizeOn(2) * sizeOn(3) < 30'000;
    }

    int m_opset;
    std::string m_inputShape;
    std::vector<Map> m_maps;
    std::string m_nodes;
    std::vector<onnx::TensorProto> m_constants;
    bool m_hasAllNumbers = true;
};

} // namespace

int pickBelow(int end) {
    return *rc::gen::resize(100, rc::gen::inRange(0, end));
}

NetPlan NetPlan::pick(const std::vector<std::string>& shapes, const std::set<GraphForm::Trait>& traits) {
    constexpr int oldest = 7;
    constexpr int newest = 23;
    constexpr int maxSteps = 6;
    NetPlan plan{.opset = oldest + pickBelow(newest - oldest + 1), .oldestOpset = oldest};
    std::vector<GraphForm> forms;
    for (const GraphForm& form : graphForms())
        if (form.firstOpset <= plan.opset && plan.opset <= form.lastOpset && traits.contains(form.trait))
            forms.push_back(form);
    std::vector<NetWriter> writers;
    writers.reserve(shapes.size());
    for (const std::string& shape : shapes)
        writers.emplace_back(plan.opset, shape);

    for (const int count = 1 + pickBelow(maxSteps); std::ssize(plan.steps) < count;) {
        const GraphForm& form = forms[pickBelow(static_cast<int>(forms.size()))];
        const Step step{withAlternativesChosen(std::string(form.text)), pickBelow(maxSteps)};
        // Only the input is the same to the last bit in a net and its rewrite.
        if (form.trait == GraphForm::Jumps && !plan.steps.empty())
            continue;
        std::vector<NetWriter> longer = writers;
        if (!std::ranges::all_of(longer, [&step](NetWriter& writer) { return writer.add(step); }))
            continue;
        writers = std::move(longer);
        plan.steps.push_back(step);
        plan.oldestOpset = std::max(plan.oldestOpset, form.firstOpset);
    }
    return plan;
}

Model NetPlan::build(const std::string& shape) const {
    NetWriter writer(opset, shape);
    for (const Step& step : steps)
        RC_ASSERT(writer.add(step));
    return writer.model();
}

} // namespace graft::testing
