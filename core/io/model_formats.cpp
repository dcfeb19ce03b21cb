#include "core/io/model_formats.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/typography.h"
#include "core/io/onnx_text.h"
#include "core/model/limits.h"

#include <QRegularExpression>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

namespace protobuf = google::protobuf;

class FirstError : public protobuf::io::ErrorCollector {
public:
    void RecordError(int line, protobuf::io::ColumnNumber column, absl::string_view message) override {
        if (text.empty())
            text = formatted("Line {}, column {}: {}", line + 1, column + 1, std::string(message));
    }

    std::string text;
};

onnx::ModelProto parseTextProto(const std::string& text) {
    // Each body is a graph in an attribute of a node, and the innermost holds a few messages more.
    constexpr int deepestMessage = 3 * limits::nesting + 16;
    FirstError error;
    protobuf::TextFormat::Parser parser;
    parser.RecordErrorsTo(&error);
    parser.SetRecursionLimit(deepestMessage);
    onnx::ModelProto proto;
    if (!parser.ParseFromString(withPlainPunctuation(text), &proto))
        throw Error(error.text);
    return proto;
}

onnx::ModelProto parseJson(const std::string& text) {
    onnx::ModelProto proto;
    const absl::Status status = protobuf::json::JsonStringToMessage(withPlainPunctuation(text), &proto);
    // Protobuf puts runs of spaces into its messages at random, so that no program relies on them.
    if (!status.ok())
        fail("{}.", QString::fromStdString(std::string(status.message())).simplified().toStdString());
    return proto;
}

/// JSON can hold other bytes only in the fields that ONNX declares as bytes, which names are not.
void requireUtf8Names(const protobuf::Message& message) {
    const protobuf::Reflection& reflection = *message.GetReflection();
    std::vector<const protobuf::FieldDescriptor*> fields;
    reflection.ListFields(message, &fields);
    for (const protobuf::FieldDescriptor* field : fields) {
        const bool isList = field->is_repeated();
        const int count = isList ? reflection.FieldSize(message, field) : 1;
        if (field->type() == protobuf::FieldDescriptor::TYPE_MESSAGE) {
            for (int i = 0; i < count; ++i)
                requireUtf8Names(isList ? reflection.GetRepeatedMessage(message, field, i)
                                        : reflection.GetMessage(message, field));
        } else if (field->type() == protobuf::FieldDescriptor::TYPE_STRING) {
            for (int i = 0; i < count; ++i) {
                const std::string text =
                    isList ? reflection.GetRepeatedString(message, field, i) : reflection.GetString(message, field);
                if (!QByteArrayView(text).isValidUtf8())
                    fail("\"{}\" is not UTF-8, so this form cannot hold it. Save the model as .onnx.", printable(text));
            }
        }
    }
}

/// Protobuf writes two floats so that its Python parser gets them wrong: the largest float32, which masks often hold,
/// is rounded up out of range, and "-0" is read as an integer with no sign. Only a number can end a line so, since a
/// string ends in a quote.
std::string withFloatsForPython(std::string json) {
    QByteArray text = QByteArray::fromStdString(std::exchange(json, {}));
    for (const QByteArray lineEnd : {",\n", "\n"}) {
        text.replace("3.40282347e+38" + lineEnd, "3.4028234663852886e+38" + lineEnd);
        text.replace(" -0" + lineEnd, " -0.0" + lineEnd);
    }
    return text.toStdString();
}

} // namespace

ModelFormat formatByName(const std::filesystem::path& path) {
    using enum ModelFormat;
    static const std::map<std::string, ModelFormat> formats{
        {".onnxtxt", OnnxText},    {".onnxtext", OnnxText},  {".txt", OnnxText},
        {".json", Json},           {".onnxjson", Json},      {".txtpb", TextProto},
        {".textproto", TextProto}, {".prototxt", TextProto}, {".pbtxt", TextProto}};
    const auto found = formats.find(lowerCase(path.extension().string()));
    return found == formats.end() ? Binary : found->second;
}

ModelFormat formatByContent(std::string_view start) {
    static const QRegularExpression json(R"re(^\s*\{\s*"ir_?[vV]ersion")re");
    static const QRegularExpression textProto(R"(^\s*ir_version\s*:)");
    static const QRegularExpression onnxText(R"(^\s*<\s*ir_version\s*:)");
    const QString text = QString::fromUtf8(start);
    if (text.contains(json))
        return ModelFormat::Json;
    if (text.contains(textProto))
        return ModelFormat::TextProto;
    return text.contains(onnxText) ? ModelFormat::OnnxText : ModelFormat::Binary;
}

onnx::ModelProto readTextModel(const std::filesystem::path& path, ModelFormat format) {
    const std::string text = readTextFile(path);
    try {
        if (format == ModelFormat::OnnxText)
            return parseModelText(text);
        return format == ModelFormat::Json ? parseJson(text) : parseTextProto(text);
    } catch (const Error& error) {
        if (format == ModelFormat::OnnxText)
            fail("{} is not a model in ONNX's text syntax. {}", path.string(), error.what());
        fail("{} is not an ONNX model in {}: {}", path.string(), format == ModelFormat::Json ? "JSON" : "textproto",
             error.what());
    }
}

std::string protobufText(onnx::ModelProto proto, ModelFormat format) {
    const std::size_t wholeSize = proto.ByteSizeLong();
    proto.DiscardUnknownFields();
    if (proto.ByteSizeLong() != wholeSize)
        fail("The model has fields of a newer ONNX, for which JSON and textproto have no names. Save it as .onnx.");
    requireUtf8Names(proto);

    std::string text;
    if (format == ModelFormat::TextProto) {
        if (!protobuf::TextFormat::PrintToString(proto, &text))
            fail("The model cannot be written as textproto.");
        return text;
    }
    protobuf::json::PrintOptions options;
    options.add_whitespace = true;
    options.preserve_proto_field_names = true;
    if (const absl::Status status = protobuf::json::MessageToJsonString(proto, &text, options); !status.ok())
        fail("The model cannot be written as JSON: {}", std::string(status.message()));
    return withFloatsForPython(std::move(text));
}

} // namespace graft
