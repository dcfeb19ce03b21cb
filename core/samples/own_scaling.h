#pragma once

#include "core/companions/picture_recipe.h"

#include <array>

namespace graft {

/// The doc_string of the nodes that `preprocess` adds. It shows that the companions are older than they are.
constexpr std::string_view preprocessingNote = "Added by Graft's preprocess.";

/// From a list that has a number for each channel, one for all, or none.
double ofChannel(std::span<const double> numbers, std::size_t channel, double otherwise);

/// What a model does to a picture before anything else, as `preprocess` has it do. A channel becomes
/// `value × factor + offset`.
struct OwnScaling {
    /// The channels are reversed first.
    bool swapsChannels = false;
    std::array<double, 3> factors{1, 1, 1};
    std::array<double, 3> offsets{};

    /// From the nodes between the input and the first one that does anything else.
    static OwnScaling behind(const Model& model, ValueId input);
    /// From as many of those as `preprocess` has added.
    static OwnScaling addedBehind(const Model& model, ValueId input);

    bool scales() const;

    /// If this does to plain pixels all that the recipe's scaling does, it returns the recipe for those pixels.
    std::optional<PictureRecipe> remainderOf(const PictureRecipe& recipe) const;
};

} // namespace graft
