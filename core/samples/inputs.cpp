#include "core/samples/inputs.h"

#include "core/base/text.h"
#include "core/base/typography.h"
#include "core/io/datum_files.h"
#include "core/io/pending_file.h"
#include "core/io/sound_files.h"
#include "core/model/topology.h"
#include "core/model/type_text.h"
#include "core/samples/derived_inputs.h"
#include "core/samples/file_routing.h"
#include "core/samples/generated_inputs.h"
#include "core/samples/given_data.h"
#include "core/samples/input_notes.h"
#include "core/samples/picture_input.h"
#include "core/samples/sound_input.h"
#include "core/samples/text_input.h"
#include "core/samples/typed_input.h"
#include "core/tensor/tensor_math.h"

#include <onnx/onnx_pb.h>

#include <unordered_set>

namespace graft {
namespace fs = std::filesystem;
namespace {

/// Whether typed text holds several elements.
bool isList(const std::string& text) {
    return trimmed(withPlainPunctuation(text)).find_first_of(", [\n") != std::string::npos;
}

class InputReader {
public:
    InputReader(const Model& model, const Shapes& shapes, DimValues dims)
        : m_model(model),
          m_shapes(shapes),
          m_required(requiredInputs(model)),
          m_deriver(model, shapes),
          m_dims(std::move(dims)) {}

    Inputs read(const InputSpec& spec) {
        readFiles(spec);
        if (spec.pass)
            readPass(*spec.pass);
        else
            readUnnamed(spec);
        readSet(spec);
        for (const auto& [name, datum] : spec.arrays)
            take(require(name), datum, spec.arraySource);
        readTypedValues(spec);
        if (!std::ranges::all_of(m_required, [this](ValueId input) { return m_inputs.data.contains(input); }))
            fillInTheRest(spec.seed);
        return std::move(m_inputs);
    }

private:
    void readFiles(const InputSpec& spec) {
        for (const auto& [name, given] : spec.given) {
            const ValueId input = require(name);
            if (!given.file.empty())
                readFileFor(input, given.file, spec);
        }
    }

    void readFileFor(ValueId input, const fs::path& path, const InputSpec& spec) {
        if (isImageFile(path) || isSoundFile(path))
            take(input, {.tensor = readMedium(input, path, spec)}, path.string());
        else
            take(input, readDatumFile(path, declaredType(input), m_model.value(input).name).datum, path.string(),
                 isTableFile(path));
    }

    void readUnnamed(const InputSpec& spec) {
        for (const fs::path& path : spec.files) {
            if (std::error_code absent; !fs::exists(path, absent))
                fail("{} does not exist.", path.string());
            if (spec.isOneOfFolder && m_required.size() > 1 && hasExtension(path, ".npy") &&
                named(path.stem().string()))
                fail("{} is named after one input, but each file of a folder is a sample by itself. Put the inputs of "
                     "a sample into one .npz file.",
                     path.string());
            if (hasExtension(path, ".npz"))
                readArchive(path, spec);
            else
                readFileFor(inputForFile(m_model, path, [this](ValueId id) { return m_inputs.data.contains(id); }),
                            path, spec);
        }
        if (spec.texts.empty())
            return;
        TextFeed feed = readTextInput(m_model, spec);
        if (m_inputs.data.contains(feed.tensors.front().first))
            fail("Both a file and a text were given for the input \"{}\".",
                 m_model.value(feed.tensors.front().first).name);
        for (auto& [input, tensor] : feed.tensors)
            take(input, {.tensor = inInputType(input, tensor)}, "The text");
        m_inputs.adaptations.append_range(feed.notes);
        m_inputs.text = std::move(feed.text);
    }

    void readPass(const GenerationPass& pass) {
        for (const auto& [name, datum] : pass.inputs)
            take(require(name), datum, formatted("The pass for token {}", pass.number));
        m_inputs.text = InputText{pass.tokens, pass.tokens.size()};
    }

    /// For data that Graft has made itself, so that nobody need be told of the conversion.
    Tensor inInputType(ValueId input, const Tensor& tensor) const {
        const int type = elementTypeOf(declaredType(input));
        std::size_t clamped = 0;
        return type == dtype::undefined ? tensor : castTensor(tensor, type, clamped);
    }

    void readSet(const InputSpec& spec) {
        if (fs::is_directory(spec.set))
            readFolder(spec.set);
        else if (hasExtension(spec.set, ".npz"))
            readArchive(spec.set, spec);
        else if (!spec.set.empty())
            fail("{} {}.", spec.set.string(),
                 fs::exists(spec.set) ? "is no folder, table of samples, picture, sound or .npz file"
                                      : "does not exist");
    }

    void readTypedValues(const InputSpec& spec) {
        // Lists first, since a single element only fills the sizes that others have set.
        for (const bool lists : {true, false}) {
            for (const auto& [name, given] : spec.given) {
                if (!given.file.empty() || isList(given.text) != lists)
                    continue;
                m_inputs.data.erase(named(name));
                take(named(name), {.tensor = readTyped(named(name), given.text)}, "What was typed");
            }
        }
    }

    void fillInTheRest(std::uint64_t seed) {
        const DimValues dims = sizes();
        for (auto& [input, derived] : m_deriver.derive(m_inputs.data, dims)) {
            m_inputs.data[input] = {.tensor = std::move(derived.tensor)};
            m_inputs.derived[input] = std::move(derived.description);
        }
        for (const ValueId input : m_required) {
            if (m_inputs.data.contains(input))
                continue;
            m_inputs.data[input] = generateInput(m_model, m_shapes, input, dims, seed);
            m_inputs.generated.push_back(input);
        }
    }

    /// For all symbols. `preferred` sizes give way to what the graph requires.
    DimValues sizes(const DimValues& preferred = {}) const {
        DimValues dims = m_dims;
        dims.insert(preferred.begin(), preferred.end());
        dims = m_deriver.withRelatedSizes(withDefaultSizes(m_model, std::move(dims)), m_dims);
        dims = meetingRequirements(m_model, m_shapes, std::move(dims), m_dims);
        // The tokens may have had to grow, and the graph has the last word on what follows them.
        const DimValues related = m_deriver.withRelatedSizes(dims, m_dims);
        return related == dims ? dims : meetingRequirements(m_model, m_shapes, related, m_dims);
    }

    /// With -1 for what `sizes` leave open.
    Dims dimsOf(ValueId input, const DimValues& sizes) const { return declaredSizes(inputType(m_model, input, sizes)); }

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

    Tensor readMedium(ValueId input, const fs::path& path, const InputSpec& spec) {
        const int type = elementTypeOf(declaredType(input));
        // Such a model decodes the file itself.
        if (type == dtype::uint8 && dimsOf(input, {}).size() == 1) {
            const Bytes bytes(readFile(path));
            return {type, {std::ssize(bytes.view())}, bytes};
        }
        const auto dimsFor = [this, input](const DimValues& preferred) {
            return generatedDims(m_model.value(input).name, inputType(m_model, input, sizes(preferred)));
        };
        try {
            if (isImageFile(path)) {
                const PictureSlot slot{inputType(m_model, input, {}), dimsOf(input, m_dims), dimsFor,
                                       OwnScaling::behind(m_model, input), OwnScaling::addedBehind(m_model, input)};
                return readPictureInput(path, slot, spec, m_inputs);
            }
            if (elementType(type).kind != ElementType::Kind::Float)
                fail("A sound is given as floats.");
            return inInputType(input, readSoundInput(path, dimsOf(input, m_dims), spec, m_inputs));
        } catch (const CompanionError&) {
            throw;
        } catch (const Error& error) {
            refuse(path.string(), input, error);
        }
    }

    const onnx::TypeProto* declaredType(ValueId input) const {
        return input && m_model.value(input).declared ? &m_model.value(input).declared->type() : nullptr;
    }

    ValueId named(const std::string& name) const { return inputNamed(m_model, name); }

    ValueId at(std::size_t position) const { return position < m_required.size() ? m_required[position] : ValueId{}; }

    ValueId require(const std::string& name) const {
        if (!named(name))
            fail("The model has no input \"{}\". Its inputs are: {}.", name,
                 joined(m_required, ", ", [this](ValueId id) { return m_model.value(id).name; }));
        return named(name);
    }

    void readFolder(const fs::path& folder) {
        const auto files = numberedInputs(folder);
        if (files.empty() && !m_required.empty())
            fail("{} holds no picture, sound, .npy or .npz file, and no input_0.pb, input_1.pb and so on.",
                 folder.string());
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

    void readArchive(const fs::path& path, const InputSpec& spec) {
        const std::string source = path.string();
        const NpzReader archive(readFile(path), source);
        std::vector<ValueId> givenElsewhere;
        givenElsewhere.reserve(spec.given.size());
        for (const auto& [name, given] : spec.given)
            givenElsewhere.push_back(named(name));
        const ArchiveMatch match = matchArchive(m_model, archive, source, givenElsewhere);
        for (const auto& [input, name] : match.taken)
            take(input, {.tensor = archive.read(name)}, formatted("\"{}\" in {}", name, source));
        if (!match.unused.empty())
            m_inputs.adaptations.push_back(
                formatted("No input takes these arrays of {}: {}.", source, joined(match.unused, ", ")));
    }

    /// Makes the data fit, and learns from it the sizes that the other inputs must agree with.
    void take(ValueId input, Datum datum, const std::string& source, bool isTable = false) {
        if (m_inputs.data.contains(input))
            return;
        const std::string& name = m_model.value(input).name;
        const onnx::TypeProto type = inputType(m_model, input, {});
        const std::string held = describe(datum);
        try {
            datum = conformedDatum(std::move(datum), type, isTable);
        } catch (const Error& error) {
            const std::string mismatch = formatted("{} holds {}, but the input \"{}\" takes {}. {}", source, held, name,
                                                   typeText(&type), error.what());
            throw Error(std::string(trimmed(mismatch)));
        }
        if (describe(datum) != held && !isTable)
            m_inputs.adaptations.push_back(formatted("{} holds {}. The input \"{}\" gets the same values as {}.",
                                                     source, held, name, describe(datum)));
        for (const auto& [sizeName, size] : std::views::zip(sizeNamesOf(type), datum.tensor.dims))
            if (!sizeName.empty())
                m_dims.try_emplace(sizeName, size);
        m_inputs.data[input] = std::move(datum);
    }

    const Model& m_model;
    const Shapes& m_shapes;
    std::vector<ValueId> m_required;
    InputDeriver m_deriver;
    /// The sizes that the user chose, or that given inputs have.
    DimValues m_dims;
    Inputs m_inputs;
};

} // namespace

Inputs makeInputs(const Model& model, const Shapes& shapes, const InputSpec& spec) {
    Inputs inputs;
    try {
        if (!spec.fault.empty())
            throw Error(spec.fault);
        inputs = InputReader(model, shapes, spec.dims).read(spec);
    } catch (const CompanionError&) {
        throw;
    } catch (const Error& error) {
        if (spec.origin.empty())
            throw;
        fail("{}: {}", spec.origin, error.what());
    }
    if (spec.tell) {
        std::ranges::for_each(spec.companions().newNotes(), spec.tell);
        std::ranges::for_each(inputNotes(model, inputs), spec.tell);
    }
    return inputs;
}

Datum readInPlaceOf(const Datum& like, const GivenInput& given) {
    if (like.kind != Datum::Kind::Tensor)
        fail("The value is a {}, and only a tensor can be overwritten.", describe(like));
    const Datum datum = given.file.empty()
                            ? Datum{.tensor = typedTensor(given.text, like.tensor.type, like.tensor.dims, {})}
                            : readDatumFile(given.file, nullptr).datum;
    onnx::TypeProto type;
    type.mutable_tensor_type()->set_elem_type(like.tensor.type);
    onnx::TensorShapeProto& shape = *type.mutable_tensor_type()->mutable_shape();
    for (const std::int64_t size : like.tensor.dims)
        shape.add_dim()->set_dim_value(size);
    try {
        return conformedDatum(datum, type, isTableFile(given.file));
    } catch (const Error& error) {
        const std::string mismatch = formatted("{} holds {}, but the value is {}. {}",
                                               given.file.empty() ? "What was typed" : given.file.string(),
                                               describe(datum), describe(like), error.what());
        throw Error(std::string(trimmed(mismatch)));
    }
}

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
