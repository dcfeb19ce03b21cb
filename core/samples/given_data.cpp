#include "core/samples/given_data.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/infer/symbols.h"
#include "core/model/type_text.h"
#include "core/samples/generated_inputs.h"
#include "core/samples/input_conventions.h"
#include "core/tensor/conforming.h"

#include <onnx/onnx_pb.h>

#include <set>

namespace graft {
namespace {

std::size_t batchAxisOf(const onnx::TypeProto& type) {
    const std::vector<std::string> names = sizeNamesOf(type);
    const auto named =
        std::ranges::find_if(names, [](const std::string& name) { return lowerCase(name).contains("batch"); });
    return named == names.end() ? 0 : named - names.begin();
}

/// Whether it would fit with its last axis before its rows and columns, or the other way round.
bool hasChannelsElsewhere(const Dims& given, const Dims& wanted) {
    constexpr std::ptrdiff_t pictureRank = 3;
    if (std::ssize(given) < pictureRank || given.size() > wanted.size() || given.size() + 1 < wanted.size())
        return false;
    for (const std::ptrdiff_t shift : {1, 2}) {
        Dims moved = given;
        std::rotate(moved.end() - pictureRank, moved.end() - shift, moved.end());
        if (std::ranges::equal(
                moved, std::span(wanted).last(moved.size()),
                [](std::int64_t size, std::int64_t declared) { return declared < 0 || size == declared; }))
            return true;
    }
    return false;
}

bool couldBeFor(const NpzReader& archive, const std::string& name, const onnx::TypeProto& type) {
    try {
        conformedDatum({.tensor = archive.read(name)}, type);
        return true;
    } catch (const Error&) {
        return false;
    }
}

} // namespace

Datum conformedDatum(Datum datum, const onnx::TypeProto& type, bool isTable) {
    if (type.has_optional_type() && datum.kind != Datum::Kind::EmptyOptional)
        return conformedDatum(std::move(datum), type.optional_type().elem_type(), isTable);
    if (!type.has_tensor_type())
        return datum;
    if (datum.kind != Datum::Kind::Tensor)
        throw Error("");
    Tensor& tensor = datum.tensor;
    if (shapeOf(&type)) {
        const Dims wanted = declaredSizes(type);
        const Dims given = isTable ? unfoldedTable(tensor.dims, wanted) : tensor.dims;
        const std::optional<Dims> dims = conformedDims(given, wanted, batchAxisOf(type));
        if (!dims)
            throw Error(hasChannelsElsewhere(given, wanted) ? "Its channels are on another axis, so transpose it."
                                                            : "");
        tensor.dims = *dims;
    }
    if (elementTypeOf(&type) != dtype::undefined)
        tensor = convertedTensor(tensor, elementTypeOf(&type));
    return datum;
}

ValueId inputNamed(const Model& model, const std::string& name) {
    for (const ValueId id : model.valuesNamed(name))
        if (model.isInput(id) && model.value(id).graph == model.main())
            return id;
    return {};
}

ArchiveMatch matchArchive(const Model& model, const NpzReader& archive, const std::string& source,
                          const std::vector<ValueId>& givenElsewhere) {
    constexpr std::string_view numbered = "arr_";
    const std::vector<ValueId> required = requiredInputs(model);
    std::set<ValueId> missing(required.begin(), required.end());
    for (const ValueId id : givenElsewhere)
        missing.erase(id);

    ArchiveMatch match;
    for (const std::string& name : archive.names()) {
        ValueId input = inputNamed(model, name);
        if (!input && name.starts_with(numbered)) {
            const std::size_t position = parseNumber<std::size_t>(name.substr(numbered.size())).value_or(SIZE_MAX);
            input = position < required.size() ? required[position] : ValueId{};
        }
        if (input)
            match.taken.emplace_back(input, name);
        else
            match.unused.push_back(name);
        missing.erase(input);
    }

    std::vector<std::string> strays = match.unused;
    std::erase_if(strays, isLabelName);
    if (required.size() == 1 && missing.size() == 1 && strays.size() == 1) {
        match.taken.emplace_back(required.front(), strays.front());
        std::erase(match.unused, strays.front());
        return match;
    }

    const auto refuse = [&](const std::string& name) {
        fail("{} does not fit: the model has no input \"{}\". Its inputs are: {}.", source, name,
             joined(required, ", ", [&model](ValueId id) { return model.value(id).name; }));
    };
    if (match.taken.empty() && !missing.empty())
        refuse(strays.empty() ? match.unused.front() : strays.front());
    for (const std::string& name : strays)
        for (const ValueId input : missing)
            if (couldBeFor(archive, name, inputType(model, input, {})))
                refuse(name);
    return match;
}

} // namespace graft
