#pragma once

#include "core/companions/companions.h"
#include "core/tensor/pictures.h"

namespace graft {

/// Where a picture lies in a model's input. It was resized, and the input is a window on the result.
struct PicturePlacement {
    PictureSize own;
    PictureSize resized;
    PictureSize window;
    /// Of the window, in the resized picture. They are negative where the picture is padded.
    std::int64_t top = 0;
    std::int64_t left = 0;

    /// From a place in the input to that in the picture, both in pixels.
    double ownX(double x) const;
    double ownY(double y) const;
};

/// How the companions say that a picture becomes an input.
struct PictureRecipe {
    enum class Sizing : std::uint8_t {
        Kept,
        /// To `size`, whatever its ratio.
        Stretched,
        /// Its shorter side to `shortestEdge`, unless the longer would then pass `longestEdge`.
        ByEdges,
        /// As large as fits into `crop`, and padded with gray.
        Letterboxed,
    };

    Sizing sizing = Sizing::Kept;
    PictureSize size;
    std::int64_t shortestEdge = 0;
    /// 0 for no limit.
    std::int64_t longestEdge = 0;
    /// The resized sides are rounded down to a multiple of this.
    std::int64_t multiple = 1;
    PictureFilter filter = PictureFilter::Bilinear;
    /// The middle part that is kept.
    std::optional<PictureSize> crop;
    /// For an odd margin, torchvision takes the even offset where transformers rounds down.
    bool cropsAsTorchvision = false;

    /// A pixel becomes `(pixel × top / white - mean) / deviation`.
    double top = 1;
    std::vector<double> mean;
    std::vector<double> deviation;
    bool isBgr = false;

    /// None if they say nothing of pictures. Throws, naming the setting, for one that Graft does not implement.
    static std::optional<PictureRecipe> of(const Companions& companions);

    PicturePlacement place(PictureSize own) const;
    /// For an input whose size is not the one that the recipe leads to. A crop keeps its share of the picture.
    PicturePlacement placeIn(PictureSize own, PictureSize window) const;
    Tensor apply(const Tensor& pixels, const PicturePlacement& placement) const;
};

} // namespace graft
