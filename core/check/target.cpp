#include "core/check/target.h"

#include "core/base/text.h"
#include "core/base/typography.h"
#include "core/io/pending_file.h"
#include "core/io/text_lines.h"
#include "core/model/tensor_proto.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/ops/catalogue.h"

#include <QRegularExpression>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

int wholeNumber(std::string_view text) {
    const std::optional<int> number = parseNumber<int>(text);
    if (!number || *number < 0)
        fail("\"{}\" is not a whole number.", trimmed(text));
    return *number;
}

/// In lower case. The list may be written as in Python or JSON, with brackets and quotes.
std::vector<std::string> listedWords(const QString& list) {
    static const QRegularExpression separator(R"([,;\s"'\[\]]+)");
    std::vector<std::string> words;
    for (const QString& word : list.toLower().remove("ai.onnx::").split(separator, Qt::SkipEmptyParts))
        words.push_back(word.toStdString());
    return words;
}

/// A word with a stray character would match no op, and so quietly change what the target takes.
std::vector<std::string> opNames(const QString& list) {
    static const QRegularExpression form(R"(^([\w.-]+::)?([\w.:-]+|\*)$)",
                                         QRegularExpression::UseUnicodePropertiesOption);
    const std::vector<std::string> words = listedWords(list);
    for (const std::string& word : words) {
        const QString name = QString::fromStdString(word);
        if (name.contains(QChar::ReplacementCharacter))
            fail("The line is not UTF-8. Save the target in that encoding.");
        if (!name.contains(form))
            fail("\"{}\" is not the name of an op.", word);
    }
    return words;
}

void readSetting(Target& target, const std::string& line) {
    static const QRegularExpression form(R"(^([\w -]+?)\s*[:=]\s*([^#]*?)\s*(#.*)?$)");
    const QRegularExpressionMatch match = form.match(QString::fromStdString(line));
    if (!match.hasMatch())
        fail("It should read \"KEY: VALUE\".");
    const QString key = match.captured(1).toLower().replace(QRegularExpression("[ _]"), "-");
    const std::string value = match.captured(2).toStdString();

    if (key == "name") {
        target.name = value;
    } else if (key == "ops") {
        if (!target.ops)
            target.ops.emplace();
        target.ops->insert_range(opNames(match.captured(2)));
    } else if (key == "not-ops") {
        target.forbiddenOps.insert_range(opNames(match.captured(2)));
    } else if (key == "types") {
        std::set<int>& types = target.types ? *target.types : target.types.emplace();
        for (const std::string& word : listedWords(match.captured(2))) {
            if (!findElementType(word))
                fail("\"{}\" is no element type.", word);
            types.insert(findElementType(word)->number);
        }
    } else if (key == "opset") {
        const std::size_t dash = value.find('-');
        target.lowestOpset = dash == std::string::npos ? 0 : wholeNumber(value.substr(0, dash));
        target.highestOpset = wholeNumber(value.substr(dash + 1));
        if (target.lowestOpset > target.highestOpset)
            fail("The lower opset goes first.");
    } else if (key == "max-rank") {
        target.highestRank = wholeNumber(value);
    } else if (key == "static-shapes") {
        const std::string word = lowerCase(value);
        target.staticShapes = word == "yes" || word == "true";
        if (!target.staticShapes && word != "no" && word != "false")
            fail("static-shapes is yes or no, and not \"{}\".", value);
    } else {
        fail("There is no key \"{}\". There are name, ops, not-ops, types, opset, max-rank and static-shapes.",
             key.toStdString());
    }
}

class TargetChecker {
public:
    TargetChecker(const Model& model, const Shapes& shapes, const Target& target)
        : m_model(model), m_shapes(shapes), m_target(target) {}

    Problems run() {
        const int opset = opsetOf(m_model, m_model.main(), "");
        if (opset != 0 && (opset < m_target.lowestOpset || opset > m_target.highestOpset))
            report({}, formatted("takes opset {}{}, and the model imports {}",
                                 m_target.lowestOpset > 0 ? formatted("{} to ", m_target.lowestOpset) : "at most ",
                                 m_target.highestOpset, opset));
        for (const GraphId graph : m_model.graphs())
            for (const NodeId id : m_model.nodes(graph))
                if (const Node& node = m_model.node(id);
                    !node.is("Constant") && !calledFunction(m_model, node) && !takesOp(node))
                    report(id, formatted("does not take {}", qualifiedName(node.domain(), node.opType())));
        for (const ValueId id : m_model.values()) {
            checkValue(id, &TargetChecker::wrongType);
            checkValue(id, &TargetChecker::wrongRank);
            checkValue(id, &TargetChecker::notStatic);
        }
        return std::move(m_problems);
    }

private:
    using Test = const char* (TargetChecker::*)(ValueId) const;

    void report(NodeId node, const std::string& what) {
        m_problems.push_back({Problem::Severity::Error, node, {}, formatted("The target {} {}.", m_target.name, what)});
    }

    bool takesOp(const Node& node) const {
        const auto lists = [&node](const std::set<std::string>& ops) {
            return ops.contains(lowerCase(qualifiedName(node.domain(), node.opType()))) ||
                   ops.contains(lowerCase(qualifiedName(node.domain(), "*")));
        };
        return (!m_target.ops || lists(*m_target.ops)) && !lists(m_target.forbiddenOps);
    }

    /// An int64 constant is an axis or a shape, which a compiler reads and no kernel does.
    const char* wrongType(ValueId id) const {
        const onnx::TypeProto* type = m_shapes.type(id);
        const bool fits = !m_target.types || !type || m_target.types->contains(elementTypeOf(type)) ||
                          (elementTypeOf(type) == dtype::int64 && isConstant(m_model, id));
        return fits ? nullptr : "does not take this type";
    }

    const char* wrongRank(ValueId id) const {
        const onnx::TensorShapeProto* shape = shapeOf(m_shapes.type(id));
        return shape && shape->dim_size() > m_target.highestRank ? "does not take so high a rank" : nullptr;
    }

    const char* notStatic(ValueId id) const {
        const onnx::TensorShapeProto* shape = shapeOf(m_shapes.type(id));
        const bool fits =
            !m_target.staticShapes ||
            (shape && std::ranges::all_of(shape->dim(), [](const auto& dim) { return dim.has_dim_value(); }));
        return fits ? nullptr : "takes only static shapes";
    }

    /// A value is blamed only if nothing that it is made from has the same fault.
    void checkValue(ValueId id, Test test) {
        const char* fault = (this->*test)(id);
        const NodeId producer = m_model.producer(id);
        if (!fault || !m_model.isDefined(id) || (m_model.isInput(id) && m_model.value(id).graph != m_model.main()) ||
            (isConstant(m_model, id) && !m_model.isUsed(id)))
            return;
        if (producer && std::ranges::any_of(dependencies(m_model, producer),
                                            [&](ValueId input) { return (this->*test)(input) != nullptr; }))
            return;
        // Sizes that were read from a dynamic shape become static along with it.
        if (producer && test == &TargetChecker::notStatic && isNamedThroughout(id))
            return;
        m_problems.push_back(problemOfValue(m_model, Problem::Severity::Error, id,
                                            formatted("The target {} {}: \"{}\" is {}.", m_target.name, fault,
                                                      m_model.value(id).name, typeText(m_shapes.type(id)))));
    }

    bool isNamedThroughout(ValueId id) const {
        const onnx::TensorShapeProto* shape = shapeOf(m_shapes.type(id));
        return shape && std::ranges::all_of(shape->dim(), [](const auto& dim) {
                   return dim.has_dim_value() || (dim.has_dim_param() && !isOpaque(dim.dim_param()));
               });
    }

    const Model& m_model;
    const Shapes& m_shapes;
    const Target& m_target;
    Problems m_problems;
};

} // namespace

Target readTarget(const std::filesystem::path& path) {
    Target target{path, path.stem().string()};
    std::multimap<int, std::string> mistakes;
    for (const TextLine& line : textLines(readFile(path), path.string())) {
        try {
            readSetting(target, withPlainPunctuation(line.text));
        } catch (const Error& error) {
            mistakes.emplace(line.number, error.what());
        }
    }
    if (!mistakes.empty())
        throw LineErrors(path.string(), mistakes);
    return target;
}

Problems checkTarget(const Model& model, const Shapes& shapes, const Target& target) {
    return TargetChecker(model, shapes, target).run();
}

} // namespace graft
