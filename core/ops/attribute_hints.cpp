#include "core/ops/attribute_hints.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace graft {

namespace {

std::vector<std::string_view> standardChoices(std::string_view opType, std::string_view attribute) {
    struct Choices {
        /// Empty for every op.
        std::string_view ops;
        std::string_view attribute;
        std::string_view values;
    };
    constexpr auto table = std::to_array<Choices>({
        {"", "auto_pad", "NOTSET SAME_UPPER SAME_LOWER VALID"},
        {"", "post_transform", "NONE SOFTMAX LOGISTIC SOFTMAX_ZERO PROBIT"},
        {"BitShift", "direction", "LEFT RIGHT"},
        {"DepthToSpace", "mode", "DCR CRD"},
        {"Gelu", "approximate", "none tanh"},
        {"GridSample", "padding_mode", "zeros border reflection"},
        {"LSTM GRU RNN", "direction", "forward reverse bidirectional"},
        {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", "reduction", "none sum mean"},
        {"Normalizer", "norm", "MAX L1 L2"},
        {"Pad", "mode", "constant reflect edge wrap"},
        {"Resize", "coordinate_transformation_mode",
         "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric tf_half_pixel_for_nn "
         "tf_crop_and_resize"},
        {"Resize", "keep_aspect_ratio_policy", "stretch not_larger not_smaller"},
        {"Resize", "mode", "nearest linear cubic"},
        {"Resize", "nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil"},
        {"RoiAlign", "coordinate_transformation_mode", "half_pixel output_half_pixel"},
        {"RoiAlign", "mode", "avg max"},
        {"ScatterElements ScatterND", "reduction", "none add mul max min"},
    });
    for (const Choices& row : table)
        if (row.attribute == attribute && (row.ops.empty() || std::ranges::contains(splitList(row.ops, ' '), opType)))
            return splitList(row.values, ' ');
    return {};
}

} // namespace

std::vector<std::string> attributeChoices(const OpDef* op, std::string_view attribute) {
    if (op && op->schema && op->domain.empty())
        return standardChoices(op->name, attribute) | std::ranges::to<std::vector<std::string>>();
    return op && op->attribute(attribute) ? op->attribute(attribute)->choices : std::vector<std::string>();
}

bool isSwitchAttribute(std::string_view attribute) {
    static const auto names = splitList(
        "align_corners allowzero antialias ceil_mode count_include_pad detect_negative detect_positive "
        "exclude_outside exclusive fmod input_forget interleaved inverse is_causal keepdims largest "
        "linear_before_reset new_axis noop_with_empty_axes onesided reverse saturate select_last_index sorted "
        "training_mode transA transB upper",
        ' ');
    return std::ranges::contains(names, attribute);
}

bool isElementTypeAttribute(std::string_view attribute) {
    static const auto names = splitList("to dtype output_dtype output_datatype stash_type", ' ');
    return std::ranges::contains(names, attribute);
}

} // namespace graft
