#include "core/base/typography.h"
#include "core/io/model_formats.h"
#include "core/io/onnx_text.h"
#include "core/io/pending_file.h"
#include "core/io/text_lines.h"
#include "core/model/limits.h"

#include <QRegularExpression>
#include <onnx/defs/function.h>

namespace graft {
namespace {

/// ONNX's parser recurses with no limit.
void requireShallow(std::string_view text) {
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '#')
            at = std::min(text.find('\n', at), text.size());
        else if (text[at] == '"')
            for (++at; at < text.size() && text[at] != '"'; ++at)
                at += text[at] == '\\' ? 1 : 0;
        else if (text[at] == '}' || text[at] == ')')
            depth = std::max(depth - 1, 0);
        else if ((text[at] == '{' || text[at] == '(') && ++depth > 2 * limits::nesting)
            fail("The text is nested more than {} deep, which is Graft's limit.", limits::nesting);
    }
}

void guarded(const std::string& text, const std::function<void()>& parse) {
    if (text.contains('\0'))
        fail("It holds a null character, so it is no text.");
    requireShallow(text);
    try {
        parse();
    } catch (const std::out_of_range&) {
        fail("A number in the text is out of the range of its type.");
    } catch (const std::exception& error) {
        static const QRegularExpression form(R"(line: (\d+) column: (\d+)[\s\S]*\n(.+))");
        const QRegularExpressionMatch match = form.match(error.what());
        throw Error(match.hasMatch() ? QString("Line %1, column %2: %3")
                                           .arg(match.captured(1), match.captured(2), match.captured(3))
                                           .toStdString()
                                     : error.what());
    }
}

template <class Proto>
Proto parseWhole(const std::string& typed) {
    const std::string text = withPlainPunctuation(typed);
    Proto proto;
    guarded(text, [&] {
        onnx::OnnxParser parser(text.c_str());
        const onnx::Common::Status status = parser.Parse(proto);
        if (status.IsOK() && !parser.EndOfInput())
            fail("{}\nThe text should end here.", parser.GetCurrentPos());
        if (!status.IsOK())
            throw Error(status.ErrorMessage());
    });
    return proto;
}

} // namespace

onnx::ModelProto parseModelText(const std::string& text) {
    return parseWhole<onnx::ModelProto>(text);
}

onnx::FunctionProto parseFunctionText(const std::string& text) {
    return parseWhole<onnx::FunctionProto>(text);
}

onnx::GraphProto parseNodesText(const std::string& text) {
    const std::string plain = withPlainPunctuation(text);
    onnx::FunctionProto function;
    guarded(plain, [&] { onnx::FunctionBuilder(function).Add(plain.c_str()); });
    onnx::GraphProto graph;
    graph.mutable_node()->Swap(function.mutable_node());
    return graph;
}

bool isTextModel(const std::filesystem::path& path) {
    return formatByName(path) != ModelFormat::Binary;
}

std::string readTextFile(const std::filesystem::path& path) {
    return decodedText(readFile(path), path.string());
}

} // namespace graft
