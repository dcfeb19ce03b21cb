#include "core/run/inputs.h"

#include "core/io/datum_files.h"
#include "core/io/npy.h"
#include "core/model/text.h"
#include "core/model/type_text.h"
#include "core/run/generated_inputs.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace fs = std::filesystem;
namespace {

/// The files `input_K.pb` of a folder, by K.
std::map<std::size_t, fs::path> numberedInputs(const fs::path& folder) {
    std::map<std::size_t, fs::path> files;
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
        const std::string stem = lowerCase(entry.path().stem().string());
        const auto number = stem.starts_with("input_") ? parseNumber<std::size_t>(stem.substr(6)) : std::nullopt;
        if (number && (hasExtension(entry.path(), ".pb") || hasExtension(entry.path(), ".npy")))
            files[*number] = entry.path();
    }
    return files;
}

class InputReader {
public:
    InputReader(const Model& model, DimValues dims)
        : m_model(model), m_required(requiredInputs(model)), m_dims(std::move(dims)) {}

    Inputs read(const InputSpec& spec) {
        for (const auto& [name, path] : spec.files) {
            const ValueId input = require(name, "The model");
            take(input, readDatumFile(path, declaredType(input)).datum, path.string());
        }
        if (fs::is_directory(spec.set))
            readFolder(spec.set);
        else if (hasExtension(spec.set, ".npz"))
            readArchive(spec.set);
        else if (!spec.set.empty())
            fail("{} {}.", spec.set.string(),
                 fs::exists(spec.set) ? "is neither a folder nor a .npz file" : "does not exist");

        const DimValues dims = withDefaultSizes(m_model, m_dims);
        for (const ValueId input : m_required) {
            if (m_inputs.data.contains(input))
                continue;
            m_inputs.data[input] = generateInput(m_model, input, dims, spec.seed);
            m_inputs.generated.push_back(input);
        }
        return std::move(m_inputs);
    }

private:
    const onnx::TypeProto* declaredType(ValueId input) const {
        return input && m_model.value(input).declared ? &m_model.value(input).declared->type() : nullptr;
    }

    ValueId named(const std::string& name) const {
        for (const ValueId id : m_model.valuesNamed(name))
            if (m_model.isInput(id) && m_model.value(id).graph == m_model.main())
                return id;
        return {};
    }

    ValueId at(std::size_t position) const { return position < m_required.size() ? m_required[position] : ValueId{}; }

    ValueId require(const std::string& name, const std::string& who) const {
        if (!named(name))
            fail("{} has no input \"{}\". Its inputs are: {}.", who, name,
                 joined(m_required, ", ", [this](ValueId id) { return m_model.value(id).name; }));
        return named(name);
    }

    void readFolder(const fs::path& folder) {
        const auto files = numberedInputs(folder);
        if (files.empty() && !m_required.empty())
            fail("{} holds no file input_0.pb, input_1.pb and so on.", folder.string());
        std::vector<std::pair<std::size_t, Datum>> nameless;
        std::vector<ValueId> matched;
        for (const auto& [position, path] : files) {
            NamedDatum file = readDatumFile(path, declaredType(at(position)));
            if (const ValueId input = named(file.name))
                take(matched.emplace_back(input), std::move(file.datum), path.string());
            else
                nameless.emplace_back(position, std::move(file.datum));
        }
        for (auto& [position, datum] : nameless) {
            if (!at(position) || std::ranges::contains(matched, at(position)))
                fail("{} fits no input of the model, by its name or by its position.", files.at(position).string());
            take(at(position), std::move(datum), files.at(position).string());
        }
    }

    void readArchive(const fs::path& path) {
        for (auto& [name, tensor] : readNpz(path)) {
            // What numpy.savez calls arrays that it was given no names for.
            const auto position =
                name.starts_with("arr_") && !named(name) ? parseNumber<std::size_t>(name.substr(4)) : std::nullopt;
            const ValueId input = position && at(*position)
                                      ? at(*position)
                                      : require(name, formatted("{} does not fit: the model", path.string()));
            take(input, {.tensor = std::move(tensor)}, formatted("\"{}\" in {}", name, path.string()));
        }
    }

    /// Checks the data, and learns from it the sizes that the generated inputs must agree with.
    void take(ValueId input, Datum datum, const std::string& source) {
        if (m_inputs.data.contains(input))
            return;
        const onnx::TypeProto type = inputType(m_model, input, {});
        const onnx::TensorShapeProto* shape = shapeOf(&type);
        const Dims& dims = datum.tensor.dims;
        const auto fits = [](const onnx::TensorShapeProto::Dimension& dim, std::int64_t size) {
            return !dim.has_dim_value() || dim.dim_value() == size;
        };
        if (type.has_tensor_type() && (datum.kind != Datum::Kind::Tensor || datum.tensor.type != elementTypeOf(&type) ||
                                       (shape && !std::ranges::equal(shape->dim(), dims, fits))))
            fail("{} holds {}, but the input \"{}\" takes {}.", source, describe(datum), m_model.value(input).name,
                 typeText(&type));
        for (int axis = 0; shape && axis < shape->dim_size(); ++axis)
            if (shape->dim(axis).has_dim_param())
                m_dims.try_emplace(shape->dim(axis).dim_param(), dims[static_cast<std::size_t>(axis)]);
        m_inputs.data[input] = std::move(datum);
    }

    const Model& m_model;
    std::vector<ValueId> m_required;
    DimValues m_dims;
    Inputs m_inputs;
};

} // namespace

Inputs makeInputs(const Model& model, const InputSpec& spec) {
    return InputReader(model, spec.dims).read(spec);
}

std::vector<fs::path> inputSetsIn(const fs::path& folder) {
    std::vector<fs::path> sets;
    if (!fs::is_directory(folder) || !numberedInputs(folder).empty())
        return sets;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder))
        if (entry.is_directory() && !numberedInputs(entry.path()).empty())
            sets.push_back(entry.path());
    std::ranges::sort(sets, {}, [](const fs::path& path) { return std::pair(path.native().size(), path.native()); });
    return sets;
}

} // namespace graft
