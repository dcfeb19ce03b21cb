#pragma once

#include "core/quantize/layers.h"
#include "core/samples/inputs.h"

#include <unordered_set>

namespace graft {

enum class Width : std::uint8_t { Int8, Int4 };
constexpr std::array<std::string_view, 2> widthNames{"int8", "int4"};

/// What is to run the result. Each wants QuantizeLinear and DequantizeLinear in other places.
enum class Dialect : std::uint8_t { Cpu, TensorRt, OpenVino, Qnn };
constexpr std::array<std::string_view, 4> dialectNames{"cpu", "tensorrt", "openvino", "qnn"};
constexpr std::array<std::string_view, 4> dialectTitles{"ONNX Runtime's CPU", "TensorRT", "OpenVINO", "QNN"};

struct QuantizeOptions {
    Width width = Width::Int8;
    Dialect dialect = Dialect::Cpu;
    /// A share. With none, it follows from what the model answers.
    std::optional<double> maxLoss;
    std::unordered_set<NodeId> kept;
    /// The names of forms, by the names of layers. With any, the other layers keep their first forms, and there is no
    /// search.
    std::map<std::string, std::string> chosenForms;
    /// It need not give any.
    InputSpec samples;

    /// The table or folder takes the place of a single sample. The companions and other settings stay.
    void takeSamplesFrom(const std::filesystem::path& path);
};

/// From "0.02" or "2%". Throws for anything else.
double parseLoss(std::string_view text);

/// How one layer computes.
enum class Form : std::uint8_t {
    /// In integers, with ranges for its activations that were measured beforehand.
    Static,
    /// In integers, with the range of its input measured in each run.
    Dynamic,
    /// With weights of four or eight bits in blocks, as MatMulNBits.
    FourBitBlocks,
    EightBitBlocks,
    /// In float, with weights that are stored in eight bits.
    WeightOnly,
    Float,
};
constexpr std::array<std::string_view, 6> formNames{"static", "dynamic", "4-bit", "8-bit", "weight-only", "float"};

inline std::string_view nameOf(Form form) {
    return formNames.at(std::to_underlying(form));
}
inline bool wantsIntegerKernel(Form form) {
    return form != Form::WeightOnly && form != Form::Float;
}

/// One for each layer, in their order.
using Forms = std::vector<Form>;

/// The forms that a layer may take, from the most wanted to the most exact. One may be there twice.
using Ladder = std::array<Form, 3>;
Ladder ladderOf(const Layer& layer, const QuantizeOptions& options);

} // namespace graft
