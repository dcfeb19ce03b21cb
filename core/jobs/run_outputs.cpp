#include "core/jobs/run_outputs.h"

#include "core/io/datum_files.h"
#include "core/io/npy.h"
#include "core/io/pending_file.h"

namespace graft {
namespace {

void writeArchive(const Model& model, std::span<const ValueId> wanted, const ValueData& values,
                  const std::filesystem::path& path) {
    NamedTensors tensors;
    for (const ValueId id : wanted) {
        const std::string& name = model.value(id).name;
        const Datum& datum = values.at(id);
        if (datum.kind != Datum::Kind::Tensor)
            fail("\"{}\" is a {}, which a .npz file cannot hold. Write to a folder instead.", name, describe(datum));
        tensors.emplace_back(name, datum.tensor);
    }
    writeNpz(path, tensors);
}

} // namespace

std::string writeRunOutputs(const Model& model, const Shapes& shapes, std::span<const ValueId> wanted,
                            const ValueData& values, const std::filesystem::path& path) {
    if (hasExtension(path, ".npz")) {
        writeArchive(model, wanted, values, path);
        return {};
    }
    std::error_code error;
    std::filesystem::create_directories(path, error);
    if (error)
        fail("Cannot make the folder {}: {}.", path.string(), error.message());
    const auto fileOf = [&path](std::size_t index) { return path / formatted("output_{}.pb", index); };
    for (const auto& [index, id] : std::views::enumerate(wanted))
        writeFile(fileOf(index), serializeDatum({model.value(id).name, values.at(id)}, shapes.type(id)));
    if (!std::filesystem::exists(fileOf(wanted.size())))
        return {};
    return formatted("{} and any later ones are left from another run.", fileOf(wanted.size()).string());
}

} // namespace graft
