#include "core/run/inputs.h"

#include "core/io/datum_files.h"
#include "core/io/npy.h"
#include "core/io/pending_file.h"
#include "core/model/text.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/run/generated_inputs.h"
#include "core/run/typed_input.h"

#include <onnx/onnx_pb.h>

#include <unordered_set>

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
    InputReader(const Model& model, const Shapes& shapes, DimValues dims)
        : m_model(model), m_shapes(shapes), m_required(requiredInputs(model)), m_dims(std::move(dims)) {}

    Inputs read(const InputSpec& spec) {
        for (const auto& [name, given] : spec.given) {
            const ValueId input = require(name, "The model");
            if (isImageFile(given.file))
                take(input, {.tensor = readImage(input, given.file, spec)}, given.file.string());
            else if (!given.file.empty())
                take(input, readDatumFile(given.file, declaredType(input)).datum, given.file.string());
        }
        if (fs::is_directory(spec.set))
            readFolder(spec.set);
        else if (hasExtension(spec.set, ".npz"))
            readArchive(spec.set);
        else if (!spec.set.empty())
            fail("{} {}.", spec.set.string(),
                 fs::exists(spec.set) ? "is neither a folder nor a .npz file" : "does not exist");

        // Lists first, since a single element only fills the sizes that others have set.
        for (const bool lists : {true, false}) {
            for (const auto& [name, given] : spec.given) {
                if (!given.file.empty() || (trimmed(given.text).find_first_of(", [") != std::string::npos) != lists)
                    continue;
                m_inputs.data.erase(named(name));
                take(named(name), {.tensor = readTyped(named(name), given.text)}, "What was typed");
            }
        }

        const auto isMissing = [this](ValueId input) { return !m_inputs.data.contains(input); };
        const DimValues dims = std::ranges::any_of(m_required, isMissing) ? sizes() : DimValues();
        for (const ValueId input : m_required) {
            if (m_inputs.data.contains(input))
                continue;
            m_inputs.data[input] = generateInput(m_model, m_shapes, input, dims, spec.seed);
            m_inputs.generated.push_back(input);
        }
        return std::move(m_inputs);
    }

private:
    /// For all symbols. `preferred` sizes give way to what the graph requires.
    DimValues sizes(const DimValues& preferred = {}) const {
        DimValues dims = m_dims;
        dims.insert(preferred.begin(), preferred.end());
        return meetingRequirements(m_model, m_shapes, withDefaultSizes(m_model, std::move(dims)), m_dims);
    }

    /// With -1 for what `sizes` leave open.
    Dims dimsOf(ValueId input, const DimValues& sizes) const {
        const onnx::TypeProto type = inputType(m_model, input, sizes);
        Dims dims;
        for (const onnx::TensorShapeProto::Dimension& dim : type.tensor_type().shape().dim())
            dims.push_back(dim.has_dim_value() ? dim.dim_value() : -1);
        return dims;
    }

    [[noreturn]] void refuse(const std::string& source, ValueId input, const Error& cause) const {
        const onnx::TypeProto type = inputType(m_model, input, {});
        fail("{} does not fit the input \"{}\", which takes {}. {}", source, m_model.value(input).name, typeText(&type),
             cause.what());
    }

    Tensor readTyped(ValueId input, const std::string& text) const {
        const Dims open = dimsOf(input, m_dims);
        const auto free = static_cast<std::size_t>(std::ranges::find_last(open, -1).begin() - open.begin());
        Dims usual = dimsOf(input, sizes());
        std::ranges::replace(usual, -1, 1);
        try {
            return typedTensor(text, elementTypeOf(declaredType(input)), usual,
                               free < open.size() ? std::optional(free) : std::nullopt);
        } catch (const Error& error) {
            refuse("What was typed", input, error);
        }
    }

    Tensor readImage(ValueId input, const fs::path& path, const InputSpec& spec) const {
        const int type = elementTypeOf(declaredType(input));
        Dims dims = dimsOf(input, m_dims);
        // Such a model decodes the file itself.
        if (type == dtype::uint8 && dims.size() == 1) {
            const Bytes bytes(readFile(path));
            return {type, {std::ssize(bytes.view())}, bytes};
        }
        try {
            const ImageAxes axes(dims, spec.image.layout);
            const auto sizeFor = [&](PictureSize own) {
                const onnx::TypeProto named = inputType(m_model, input, {});
                const auto nameOf = [&named](std::size_t axis) {
                    return shapeOf(&named)->dim(static_cast<int>(axis)).dim_param();
                };
                DimValues preferred{{nameOf(axes.height), own.height}, {nameOf(axes.width), own.width}};
                if (axes.channels)
                    preferred[nameOf(*axes.channels)] = 3;
                preferred.erase("");
                dims = dimsOf(input, sizes(preferred));
                std::ranges::replace(dims, -1, 1);
                return PictureSize{dims[axes.height], dims[axes.width]};
            };
            const Tensor pixels = spec.readImage(path, spec.image.fit, sizeFor);
            return imageTensor(pixels, type, dims, axes, spec.image);
        } catch (const Error& error) {
            refuse(path.string(), input, error);
        }
    }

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
    const Shapes& m_shapes;
    std::vector<ValueId> m_required;
    DimValues m_dims;
    Inputs m_inputs;
};

} // namespace

Inputs makeInputs(const Model& model, const Shapes& shapes, const InputSpec& spec) {
    return InputReader(model, shapes, spec.dims).read(spec);
}

Datum readInPlaceOf(const Datum& like, const GivenInput& given) {
    if (like.kind != Datum::Kind::Tensor)
        fail("The value is a {}, and only a tensor can be overwritten.", describe(like));
    Datum datum = given.file.empty() ? Datum{.tensor = typedTensor(given.text, like.tensor.type, like.tensor.dims, {})}
                                     : readDatumFile(given.file, nullptr).datum;
    if (describe(datum) != describe(like))
        fail("{} holds {}, but the value is {}.", given.file.empty() ? "What was typed" : given.file.string(),
             describe(datum), describe(like));
    return datum;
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

std::vector<InputSpec> splitIntoSets(const InputSpec& spec) {
    std::vector<InputSpec> sets;
    for (const fs::path& folder : inputSetsIn(spec.set))
        sets.emplace_back(spec).set = folder;
    return sets.empty() ? std::vector{spec} : sets;
}

RunError withDoubtfulInputs(const RunError& error, const Model& model, const Inputs& inputs) {
    const NodeId node = error.node();
    std::vector<ValueId> pending = model.has(node) ? dependencies(model, node) : inputs.generated;
    std::unordered_set<ValueId> upstream;
    while (!pending.empty()) {
        const ValueId id = pending.back();
        pending.pop_back();
        if (!upstream.insert(id).second)
            continue;
        if (const NodeId producer = model.producer(id))
            pending.append_range(dependencies(model, producer));
        else if (const GraphId graph = model.value(id).graph; graph != model.main() && model.isInput(id))
            pending.append_range(model.graph(graph).owner ? dependencies(model, model.graph(graph).owner)
                                                          : inputs.generated);
    }
    std::vector<ValueId> doubtful = inputs.generated;
    std::erase_if(doubtful, [&](ValueId id) {
        const onnx::TypeProto type = inputType(model, id, {});
        const bool isSized = shapeOf(&type) && std::ranges::all_of(shapeOf(&type)->dim(),
                                                                   [](const auto& dim) { return dim.has_dim_value(); });
        return !upstream.contains(id) ||
               (isSized && elementType(elementTypeOf(&type)).kind == ElementType::Kind::Float);
    });
    if (doubtful.empty() || !error.inKernel())
        return error;
    const std::string list = joined(doubtful | std::views::take(4), ", ", [&](ValueId id) {
        const onnx::TypeProto type = inputType(model, id, {});
        return formatted("\"{}\" ({}, generated as {})", model.value(id).name, shapeText(&type),
                         describe(inputs.data.at(id)));
    });
    return {formatted("{} The input{} {}{} may need a real size or value.", error.what(),
                      doubtful.size() > 1 ? "s" : "", list, doubtful.size() > 4 ? " and others" : ""),
            node, error.cause()};
}

} // namespace graft
