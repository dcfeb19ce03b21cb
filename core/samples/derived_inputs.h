#pragma once

#include "core/runtime/run_copy.h"
#include "core/samples/input_conventions.h"

namespace graft {

struct DerivedInput {
    Tensor tensor;
    /// What it holds, for the user: "all ones".
    std::string description;
};

/// Works out the inputs that follow from others: masks, positions, token types, lengths, and the caches and states of
/// a first step.
class InputDeriver {
public:
    InputDeriver(const Model& model, const Shapes& shapes);

    /// `dims`, with the sizes of masks, positions and caches following those of the tokens, but for the `pinned` ones.
    DimValues withRelatedSizes(DimValues dims, const DimValues& pinned) const;

    /// For each input that follows from `given`, at sizes `dims` for every symbol. With nothing given, only positions
    /// and an empty past are derived, so that the rest can vary with the seed.
    std::map<ValueId, DerivedInput> derive(const ValueData& given, const DimValues& dims) const;

private:
    using Meaning = InputConvention::Meaning;

    struct Input {
        ValueId id;
        InputConvention convention;
        int type = dtype::undefined;
        /// As declared, with -1 for a free size.
        Dims declared;
        /// Of the free sizes.
        std::vector<std::string> sizeNames;
    };

    /// What is known while one set of inputs is derived.
    struct Context {
        const ValueData& given;
        const DimValues& dims;
    };

    const Input* find(Meaning meaning, const std::string& prefix) const;
    /// One of the inputs that hold the past of the tokens with that prefix, or null.
    const Input* pastFor(const std::string& prefix) const;
    Dims dimsOf(const Input& input, const Context& context) const;
    /// How many earlier tokens the past has room for.
    std::int64_t pastLength(const std::string& prefix, const Context& context) const;
    /// Whether that room is fixed in the model and nothing was given for it, so that a mask must hide it.
    bool isPastUnused(const std::string& prefix, const Context& context) const;

    std::optional<DerivedInput> deriveOne(const Input& input, const Context& context) const;
    std::optional<DerivedInput> mask(const Input& input, const Context& context) const;
    std::optional<DerivedInput> positions(const Input& input, const Context& context) const;
    std::optional<DerivedInput> lengths(const Input& input, const Context& context) const;
    std::optional<DerivedInput> zeros(const Input& input, const Context& context, std::string description) const;

    const Model& m_model;
    const Shapes& m_shapes;
    std::vector<Input> m_inputs;
    /// For each meaning and prefix, the first of those that has them.
    std::map<std::pair<Meaning, std::string>, std::size_t> m_first;
};

/// The axis along which a cache of these declared sizes grows, where a free size is negative.
std::optional<std::size_t> pastAxis(const Dims& declared, const std::vector<std::string>& sizeNames);

} // namespace graft
