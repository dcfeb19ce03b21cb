#include "core/io/labels.h"
#include "core/io/pending_file.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"

#include <QStringEncoder>

namespace graft::testing {
namespace {

using Names = std::map<std::int64_t, std::string>;

ClassLabels labelsOf(const std::string& fileName, const std::string& bytes, const Dims& dims) {
    const Folder folder;
    writeFile(folder / fileName, bytes);
    return readLabels(folder / fileName, dims);
}

std::string asUtf16(const QString& text) {
    QStringEncoder encoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom);
    return QByteArray(encoder(text)).toStdString();
}

TEST(Labels, AreTheSameHoweverTheTextWasSaved) {
    const Names clean{{0, "tabby, cat"}, {1, "#"}, {2, "crêpe"}};
    for (const std::string& text :
         {std::string("tabby, cat\n#\ncrêpe\n"), std::string("tabby, cat\r#\rcrêpe"),
          std::string("\xEF\xBB\xBFtabby, cat\r\n#\r\ncrêpe\r\n\r\n"),
          std::string("\n tabby, cat\t\n\n#\u00a0\n \ncrêpe"), asUtf16("tabby, cat\r\n#\r\ncrêpe\r\n")})
        EXPECT_EQ(labelsOf("labels.txt", text, {1, 3}).names, clean) << text;
}

TEST(Labels, KeepABlankLineAsAClassWhereOnlyThatFits) {
    EXPECT_EQ(labelsOf("labels.txt", "a\n\nc\n", {3}).names, (Names{{0, "a"}, {2, "c"}}));
    EXPECT_EQ(labelsOf("labels.txt", "a\n\nc\n", {2}).names, (Names{{0, "a"}, {1, "c"}}));
}

TEST(Labels, ComeFromTheIdsOfAConfigAndNotFromItsOrder) {
    const QString config = R"({"depths": [3, 4],
        "id2label": {"0": "zero", "10": "ten", "2": "two"},
        "label2id": {"ten": 10, "two": 2, "zero": 0}})";
    const Names names{{0, "zero"}, {2, "two"}, {10, "ten"}};
    EXPECT_EQ(labelsOf("config.json", config.toStdString(), {1, 11}).names, names);
    EXPECT_EQ(labelsOf("config.json", asUtf16(config), {1, 11}).names, names);
    EXPECT_EQ(labelsOf("config.txt", config.toStdString(), {1, 11}).names, names);
    EXPECT_EQ(labelsOf("table.json", R"({"1": "b", "0": "a"})", {2}).names, (Names{{0, "a"}, {1, "b"}}));
    EXPECT_EQ(labelsOf("list.json", R"(["a", "b"])", {2}).names, (Names{{0, "a"}, {1, "b"}}));
}

TEST(Labels, GoToTheAxisThatHasTheirCount) {
    EXPECT_EQ(labelsOf("l.txt", "a\nb\nc", {3, 3}).axis, 1);
    EXPECT_EQ(labelsOf("l.txt", "a\nb\nc", {1, 3, 1, 1}).axis, 1);
    EXPECT_EQ(labelsOf("l.txt", "a\nb\nc", {1, 3, 8, 8}).axis, 1);
    EXPECT_THAT([] { labelsOf("l.txt", "a\nb\nc", {3, 3, 8}); }, failsWith("more than one axis"));
}

TEST(Labels, SayWhyAFileGivesNone) {
    const auto reading = [](const char* name, const char* text) { return [=] { labelsOf(name, text, {1, 3}); }; };
    EXPECT_THAT(reading("l.txt", "a\nb\n"), failsWith("l.txt has 2 labels, and no axis of the value, which is 1×3,"));
    EXPECT_THAT(reading("l.txt", "\n \n"), failsWith("holds no labels"));
    EXPECT_THAT(reading("config.json", "{\"a\": 1,\n\"b\": 2,\n\"c\": 3}"), failsWith("JSON with no \"id2label\""));
    EXPECT_THAT(reading("config.json", "{\n\"id2label\":\n{"), failsWith("is not JSON"));
    EXPECT_THAT(reading("config.json", R"({"id2label": {"cat": "0"}})"), failsWith("the key \"cat\""));
    EXPECT_THAT(reading("config.json", R"({"id2label": {"2": 7}})"), failsWith("label of class 2 is not text"));
}

} // namespace
} // namespace graft::testing
