// The geometry of a PictureRecipe.

#include "core/base/error.h"
#include "core/companions/picture_recipe.h"

#include <cmath>

namespace graft {
namespace {

double real(std::int64_t count) {
    return static_cast<double>(count);
}

PictureSize scaledBy(PictureSize size, double factor) {
    const auto side = [factor](std::int64_t pixels) {
        return std::max<std::int64_t>(1, std::llrint(real(pixels) * factor));
    };
    return {side(size.height), side(size.width)};
}

PictureSize sizeByEdges(PictureSize own, std::int64_t shortestEdge, std::int64_t longestEdge) {
    const std::int64_t shorter = std::min(own.height, own.width);
    const std::int64_t longer = std::max(own.height, own.width);
    double wanted = real(shortestEdge);
    if (longestEdge > 0 && real(longer) / real(shorter) * wanted > real(longestEdge))
        wanted = real(longestEdge * shorter) / real(longer);
    const std::int64_t newShorter = std::max<std::int64_t>(1, std::llrint(wanted));
    if (newShorter == shorter)
        return own;
    const auto newLonger = static_cast<std::int64_t>(wanted * real(longer) / real(shorter));
    return own.width < own.height ? PictureSize{newLonger, newShorter} : PictureSize{newShorter, newLonger};
}

PicturePlacement centred(const PictureRecipe& recipe, PictureSize own, PictureSize resized, PictureSize window) {
    const auto offset = [&recipe](std::int64_t margin) -> std::int64_t {
        if (recipe.sizing == PictureRecipe::Sizing::Letterboxed)
            return margin / 2;
        return recipe.cropsAsTorchvision ? std::llrint(real(margin) / 2) : std::llrint(std::floor(real(margin) / 2));
    };
    return {own, resized, window, offset(resized.height - window.height), offset(resized.width - window.width)};
}

} // namespace

double PicturePlacement::ownX(double x) const {
    return (x + real(left)) * real(own.width) / real(resized.width);
}

double PicturePlacement::ownY(double y) const {
    return (y + real(top)) * real(own.height) / real(resized.height);
}

PicturePlacement PictureRecipe::place(PictureSize own) const {
    if (sizing == Sizing::Letterboxed && crop)
        return placeIn(own, *crop);
    PictureSize resized = own;
    if (sizing == Sizing::Stretched)
        resized = size;
    else if (sizing == Sizing::ByEdges)
        resized = sizeByEdges(own, shortestEdge, longestEdge);
    for (std::int64_t* side : {&resized.height, &resized.width})
        *side = std::max(multiple, *side - *side % multiple);
    return centred(*this, own, resized, crop.value_or(resized));
}

PicturePlacement PictureRecipe::placeIn(PictureSize own, PictureSize window) const {
    if (sizing == Sizing::Letterboxed) {
        const double factor = std::min(real(window.height) / real(own.height), real(window.width) / real(own.width));
        return centred(*this, own, scaledBy(own, factor), window);
    }
    if (!crop)
        return {own, window, window};
    const double factor = std::max(real(window.height) / real(crop->height), real(window.width) / real(crop->width));
    return centred(*this, own, scaledBy(place(own).resized, factor), window);
}

Tensor PictureRecipe::apply(const Tensor& pixels, const PicturePlacement& placement) const {
    constexpr std::int64_t maxPixels = 1 << 28;
    constexpr double letterboxGray = 114.0 / 255;
    for (const PictureSize& each : {placement.resized, placement.window})
        if (each.height * each.width > maxPixels)
            fail("It would be resized to {}×{}, which is too large.", each.width, each.height);
    return croppedPixels(resizedPixels(pixels, placement.resized, filter), placement.top, placement.left,
                         placement.window, sizing == Sizing::Letterboxed ? letterboxGray : 0);
}

} // namespace graft
