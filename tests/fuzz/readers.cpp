#include "tests/fuzz/readers.h"

#include "core/check/analysis.h"
#include "core/companions/class_names.h"
#include "core/companions/picture_recipe.h"
#include "core/document/journal/checkpoint.h"
#include "core/document/journal/journal.h"
#include "core/document/journal/recovery.h"
#include "core/edit/recipe.h"
#include "core/formula/formula.h"
#include "core/generation/token_chooser.h"
#include "core/io/named_tensors.h"
#include "core/io/npy.h"
#include "core/io/open.h"
#include "core/io/pending_file.h"
#include "core/io/state_folder.h"
#include "core/model/export.h"
#include "core/ops/declaration_text.h"
#include "core/runtime/worker/codec.h"
#include "core/samples/sample_stream.h"
#include "core/samples/sound_input.h"

#include <QScopeGuard>

#include <fstream>

namespace graft::testing {
namespace {

namespace fs = std::filesystem;
using Seeds = std::vector<std::string>;

constexpr const char* smallModel = R"(
    g (float[N, 4] x, bool c) => (float[N, 2] y) <int64[2] s = {-1, 2}, float[4] w = {1, 2, 3, 4}> {
        [scale] a = Mul (x, w)
        [call] b = local.Twice (a)
        [act] e = LeakyRelu <alpha = 0.5> (b)
        [fold] r = Reshape (e, s)
        [choose] y = If (c) <then_branch = yes () => (float[] t) { [join] t = Concat <axis = 0> (r, r) },
                             else_branch = no () => (float[] f) { [flip] f = Neg (r) }>
    }
    <domain: "local", opset_import: ["" : 18]> Twice (p) => (q) { q = Add (p, p) })";

/// Without the sync of writeFile, which would take most of the time.
fs::path written(fs::path path, const std::string& bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

void require(bool holds) {
    if (!holds)
        throw std::logic_error("What was read does not read back the same.");
}

void examine(const Model& model) {
    const Shapes shapes(model);
    analyse(model, shapes, shapes, nullptr);
    bytesOf(model);
}

Tensor numbers(int type) {
    TensorBuilder builder(type);
    for (const char* text : {"0", "1", "1", "0", "1", "1"})
        builder.addText(text);
    return builder.finish({2, 3});
}

void readModel(const std::string& bytes, const Folder& scratch) {
    examine(openModel(written(scratch / "model.onnx", bytes)).model);
}

Seeds modelSeeds(const Folder&) {
    onnx::ModelProto large = parseProto("g (float[300] x) => (float[300] y) { y = Add (x, w) }");
    onnx::TensorProto& weight = *large.mutable_graph()->add_initializer();
    weight.set_name("w");
    weight.set_data_type(dtype::float32);
    weight.add_dims(300);
    weight.set_raw_data(std::string(1200, '\0'));
    return {parseProto(smallModel).SerializeAsString(), large.SerializeAsString()};
}

void readArray(const std::string& bytes, const Folder&) {
    const Tensor tensor = parseNpy(bytes, "x.npy");
    require(parseNpy(toNpy(tensor, "x"), "x.npy").bytes.view() == tensor.bytes.view());
}

Seeds arraySeeds(const Folder&) {
    Seeds seeds;
    for (const int type : {dtype::float32, dtype::int64, dtype::string})
        seeds.push_back(toNpy(numbers(type), "x"));
    std::string turned = seeds.front();
    turned.replace(turned.find("<f4"), 1, ">").replace(turned.find("False"), 5, "True ");
    seeds.push_back(turned);
    return seeds;
}

void readAndApplyRecipe(const std::string& bytes, const Folder& scratch) {
    static const Model first = parseModel(smallModel);
    Editor editor(first, workerRuntimes());
    for (const RecipeLine& line : readRecipe(written(scratch / "edits.graft", bytes))) {
        require(splitWords(joinWords(line.words)) == line.words);
        // A made-up path must not lead out of the scratch folder.
        editor.apply(withPaths(line.words, [&](const fs::path&) { return scratch / "none.onnx"; }));
    }
    editor.shapes();
    while (editor.canUndo())
        editor.undo();
    require(bytesOf(editor.model()) == bytesOf(first));
}

Seeds recipeSeeds(const Folder&) {
    return {"# Rename\r\nrename a 'the a'\r\nset-attr act alpha 0.25\r\nadd-output \"the a\"\r\n",
            "rename-node scale $'sc\\x61led'\nremove @e --bypass\nset-shape x batch,4\nset-dim batch=2\n",
            "inline\nextract --outputs r\nset-opset 13\nto-fp16\n",
            "add Relu --after f --in choose/else_branch\nset-const scale B 'float32[1] 2'\n",
            "rewrite 'e = Elu <alpha = 1.5> (b)' act\nset-cell w 3 0.25\nmake-function Pair scale call\n"};
}

void readExpression(const std::string& bytes, const Folder&) {
    static const Model first = parseModel(smallModel);
    Editor editor(first, workerRuntimes());
    editor.apply({"compute", "--output", "--", "result", bytes});
    examine(editor.model());
    editor.undo();
    require(bytesOf(editor.model()) == bytesOf(first));
}

Seeds expressionSeeds(const Folder&) {
    return {"normalize(sum(a[..., None] * w, 1) / max(\"e\", axis=-1, keepdims=True))",
            "where(x > 0.5 and not c, clip(x, 0, 6) ** 2, -cast(x, float16))[:, 1:3]",
            "argmax(concat([reshape(x, [-1, 2]), r], 0) @ transpose(r, [1, 0]), 1)"};
}

void readDeclarations(const std::string& bytes, const Folder&) {
    parseDeclarations(bytes, "my.ops");
}

Seeds declarationSeeds(const Folder&) {
    return {R"(op my.ops::Best 2
        doc Keeps the best.
        attr T: {float, half}
        attr keep: int >= 1 = 100
        attr mode: {'a', 'b'} = 'a'
        attr axes: list(int) = [1, 2]
        input boxes: T
        input scores: T
        output kept: T
        let rows = min(keep, boxes[1] // 2)
        require boxes[1] == scores[1]
        shape kept = [boxes[0], rows] + boxes[2:]
        flops 2 * prod(boxes)
        deprecated 3 Use Better.)"};
}

void readFormula(const std::string& bytes, const Folder&) {
    const Formula formula = Formula::parse(bytes, Formula::symbol);
    if (formula.text().empty())
        return;
    const auto size = [](const std::string& name) { return std::optional(std::ssize(name) + name.front() % 5); };
    const auto value = formula.valueAt(size), again = Formula::parse(formula.text(), Formula::symbol).valueAt(size);
    require(!value || !again || value == again);
}

Seeds formulaSeeds(const Folder&) {
    return {"past + seq", "min(512, (h - 3) // 2 + 1) * max(w, 1) % 7 - -b"};
}

/// A checkpoint stands in a journal as base64, which would hide it from the fuzzer, so it may come bare too.
void readJournal(const std::string& bytes, const Folder&) {
    if (!bytes.starts_with('{'))
        return examine(journal::readCheckpoint(QByteArray::fromStdString(bytes)));
    written(stateFolder("recovery") / "left.journal", bytes);
    for (const Recovery& recovery : findRecoveries()) {
        const auto discard = qScopeGuard([&recovery] { recovery.discard(); });
        for (const StepSerial step : recovery.history->stepsTo(recovery.history->states.back()))
            splitWords(recovery.history->lineOf(step).value_or(""));
        // The commands of format 1 would be run on whatever file the bytes name.
        if (recovery.history->format == journal::formatVersion)
            examine(recovery.load(workerRuntimes()).editor.model());
    }
}

std::string journalOfAnEdit(const Folder& scratch) {
    const LoadedModel loaded = loadAndReplay(written(scratch / "base.onnx", modelSeeds(scratch).back()),
                                             {"set-metadata key value"}, workerRuntimes());
    for (const auto& entry : std::filesystem::directory_iterator(stateFolder("recovery")))
        if (entry.path().extension() == ".journal")
            return readFile(entry.path());
    return {};
}

Seeds journalSeeds(const Folder& scratch) {
    const QByteArray released =
        QByteArray::fromStdString(readFile(GRAFT_SOURCE_DIR "/tests/fixtures/release-cde4902/checkpoint.journal"));
    const QJsonObject header = journal::objectIn(released.left(released.indexOf('\n')));
    return {R"({"format":1,"model":"model.onnx","modifiedNs":1,"size":2})"
            "\ndo rename a b\nundo\ndo remove 'a node' --bypass\ndo cut sho",
            journalOfAnEdit(scratch), QByteArray::fromBase64(header["checkpoint"].toString().toLatin1()).toStdString()};
}

void readMessage(const std::string& bytes, const Folder& scratch) {
    const DatumCodec codec(scratch / "", "fuzz");
    message::Reply reply;
    parseMessage(bytes, reply);
    for (const message::Datum& encoded : reply.values()) {
        const Datum value = codec.read(encoded, DatumCodec::Files::Borrowed);
        describe(value);
        byteCount(value);
    }
}

Seeds messageSeeds(const Folder& scratch) {
    DatumCodec codec(scratch / "", "seed");
    const Datum tensor{.tensor = numbers(dtype::float32)}, texts{.tensor = numbers(dtype::string)};
    const Datum map{.kind = Datum::Kind::Map, .items = {texts, tensor}};
    message::Reply reply;
    codec.write(texts, *reply.add_values());
    codec.write({.kind = Datum::Kind::Sequence, .items = {map}}, *reply.add_values());
    return {reply.SerializeAsString()};
}

void readSamples(const std::string& bytes, const Folder& scratch) {
    SampleStream samples({.set = written(scratch / (bytes.starts_with('{') ? "samples.jsonl" : "samples.csv"), bytes)});
    std::size_t count = 0;
    while (samples.next())
        ++count;
    require(count == samples.size());
}

Seeds sampleSeeds(const Folder&) {
    return {"A title\r\n\r\nText;label\r\n\"a \"\"b\"\";\nc\";1\r\n", "file\tscore\na.png\t0.5\n",
            R"({"text": "a", "label": 1})"};
}

void readPreprocessor(const std::string& bytes, const Folder& scratch) {
    written(scratch / "preprocessor_config.json", bytes);
    written(scratch / "config.json", bytes);
    const Companions companions(parseModel(smallModel), scratch / "model.onnx", {});
    ClassNames::of(companions);
    if (const std::optional<PictureRecipe> recipe = PictureRecipe::of(companions))
        require(recipe->placeIn(recipe->place({30, 70}).own, {8, 8}).resized.width > 0);
}

Seeds preprocessorSeeds(const Folder&) {
    return {R"({"image_processor_type": "ConvNextImageProcessor", "size": {"shortest_edge": 224}, "crop_pct": 0.875})",
            R"({"feature_extractor_type": "CLIPFeatureExtractor", "size": 9, "crop_size": 7, "image_std": [1, 2, 3]})"};
}

void readGenerationSettings(const std::string& bytes, const Folder& scratch) {
    constexpr std::int64_t vocabularySize = 8;
    for (const char* name : {"generation_config.json", "tokenizer_config.json", "preprocessor_config.json"})
        written(scratch / name, bytes);
    written(scratch / "config.json", "{}");
    const Companions companions(parseModel(smallModel), scratch / "model.onnx", {.settings = {{"do_sample", "true"}}});
    contextLength(companions);
    samplingRateOf(companions);
    TokenChooser chooser(companions, true, 0);
    TokenIds tokens{chooser.startToken()};
    while (tokens.size() < 5) {
        tokens.push_back(chooser.choose(std::vector<float>(vocabularySize, 1), tokens, tokens.size() == 1));
        require(tokens.back() >= 0 && tokens.back() < vocabularySize);
    }
}

Seeds generationSeeds(const Folder&) {
    return {R"({"decoder_start_token_id": 1, "eos_token_id": [2, 3], "forced_decoder_ids": [[1, 4]], "top_k": 3})",
            R"({"decoder_start_token_id": 0, "eos_token_id": 7, "suppress_tokens": [5], "temperature": 0.7,
                "top_p": 0.9, "repetition_penalty": 1.2, "no_repeat_ngram_size": 2})"};
}

void readRecording(const std::string& bytes, const Folder& scratch) {
    for (const auto& [name, tensor] : readNamedTensors(written(scratch / "modules.safetensors", bytes)))
        require(byteCount(tensor.type, tensor.dims) == tensor.bytes.view().size());
}

Seeds recordingSeeds(const Folder&) {
    const std::string header = R"({"a": {"dtype": "I16", "shape": [2, 1], "data_offsets": [0, 4]}})";
    return {static_cast<char>(header.size()) + std::string(7, '\0') + header + "abcd"};
}

} // namespace

const std::map<std::string, Reader>& readers() {
    static const std::map<std::string, Reader> all{
        {"model", {readModel, modelSeeds}},
        {"npy", {readArray, arraySeeds}},
        {"recipe", {readAndApplyRecipe, recipeSeeds}},
        {"expression", {readExpression, expressionSeeds}},
        {"generation", {readGenerationSettings, generationSeeds}},
        {"declarations", {readDeclarations, declarationSeeds}},
        {"formula", {readFormula, formulaSeeds}},
        {"journal", {readJournal, journalSeeds}},
        {"message", {readMessage, messageSeeds}},
        {"samples", {readSamples, sampleSeeds}},
        {"companions", {readPreprocessor, preprocessorSeeds}},
        {"safetensors", {readRecording, recordingSeeds}},
    };
    return all;
}

} // namespace graft::testing
