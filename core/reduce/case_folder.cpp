#include "core/reduce/case_folder.h"

#include "core/io/datum_files.h"
#include "core/io/pending_file.h"
#include "core/io/save.h"
#include "core/io/state_folder.h"

#include <QTemporaryDir>
#include <onnx/onnx_pb.h>

namespace graft {
namespace fs = std::filesystem;

namespace {

constexpr const char* caseData = "test_data_set_0";
/// The model comes last, so that it never stands beside the data of another.
constexpr std::array caseEntries{caseData, "README.txt", "model.onnx.data", "model.onnx"};

void writeValue(const fs::path& path, const Model& model, ValueId id, const Datum& datum) {
    const Value& value = model.value(id);
    writeFile(path, serializeDatum({value.name, datum}, value.declared ? &value.declared->type() : nullptr));
}

} // namespace

void requireNoCaseIn(const fs::path& folder) {
    std::error_code unreadable;
    for (const char* name : caseEntries)
        if (fs::exists(fs::symlink_status(folder / name, unreadable)))
            fail("{} holds {} already. Choose a new folder for the result.", folder.string(), name);
}

void writeCase(const fs::path& folder, const TestCase& test, const std::vector<Datum>& outputs,
               const std::string& readme, const Progress& progress) {
    std::error_code error;
    if (fs::create_directories(folder, error); error)
        fail("Cannot make the folder {}: {}.", folder.string(), error.message());
    const QTemporaryDir staging(pathText(folder / ".graft-XXXXXX"));
    if (!staging.isValid())
        fail("Cannot write into {}: {}.", folder.string(), staging.errorString().toStdString());
    const fs::path next = toPath(staging.path());
    fs::create_directory(next / caseData);
    for (const auto& [index, id] : std::views::enumerate(requiredInputs(test.model)))
        if (test.inputs.contains(id))
            writeValue(next / caseData / formatted("input_{}.pb", index), test.model, id, test.inputs.at(id));
    const std::vector<ValueId> outputIds = modelOutputs(test.model);
    for (std::size_t index = 0; index < outputs.size(); ++index)
        writeValue(next / caseData / formatted("output_{}.pb", index), test.model, outputIds[index], outputs[index]);
    if (!readme.empty())
        writeFile(next / "README.txt", readme);

    constexpr std::uint64_t largestInOneFile = 1'000'000'000;
    std::uint64_t bytes = 0;
    for (const ValueId id : test.model.values())
        if (const Shared<onnx::TensorProto>& weight = test.model.value(id).initializer;
            weight && test.model.blobOf(*weight))
            bytes += test.model.blobOf(*weight)->length;
    saveModel(
        test.model, next / "model.onnx",
        {.progress = progress, .layout = bytes > largestInOneFile ? WeightLayout::DataFile : WeightLayout::OneFile});

    for (const char* name : caseEntries | std::views::reverse)
        fs::remove_all(folder / name);
    for (const char* name : caseEntries)
        if (fs::exists(next / name))
            fs::rename(next / name, folder / name);
}

} // namespace graft
