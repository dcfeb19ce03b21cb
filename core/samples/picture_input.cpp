#include "core/samples/picture_input.h"

#include "core/model/type_text.h"
#include "core/samples/generated_inputs.h"
#include "core/samples/input_conventions.h"

namespace graft {
namespace {

/// The user's options, with the recipe's where those leave a choice open.
ImageOptions withRecipe(ImageOptions options, const PictureRecipe& recipe, int type) {
    if (options.channels == ImageOptions::Channels::Auto && recipe.isBgr)
        options.channels = ImageOptions::Channels::Bgr;
    // A recipe's mean and deviation are in its own range. A model that takes bytes normalizes them itself.
    if (options.top > 0 || elementType(type).isInteger())
        return options;
    options.top = recipe.top;
    const auto inInputOrder = [&options](std::vector<double> numbers) {
        if (options.channels == ImageOptions::Channels::Bgr)
            std::ranges::reverse(numbers);
        return numbers;
    };
    if (options.mean.empty())
        options.mean = inInputOrder(recipe.mean);
    if (options.deviation.empty())
        options.deviation = inInputOrder(recipe.deviation);
    return options;
}

/// The options of `preprocess` that do the recipe's scaling to bytes.
std::string scalingOptionsOf(const PictureRecipe& recipe) {
    const auto number = [](double each) { return formatted("{:g}", each); };
    std::string options = formatted("--scale {:g}/255", recipe.top);
    if (!recipe.mean.empty())
        options += " --mean " + joined(recipe.mean, ",", number);
    if (!recipe.deviation.empty())
        options += " --std " + joined(recipe.deviation, ",", number);
    return options;
}

/// What is left to do of the companions' recipe, given what the model does itself. Throws if that cannot be told.
PictureRecipe recipeBeforeOwnScaling(PictureRecipe recipe, const PictureSlot& slot, const ImageOptions& options,
                                     std::vector<std::string>& notes) {
    for (const OwnScaling& scaling : {slot.addedScaling, slot.scaling}) {
        if (const std::optional<PictureRecipe> plain = scaling.remainderOf(recipe)) {
            notes.push_back(
                formatted("The model scales pictures itself as the companions say, so it gets them as {} from 0 to {}.",
                          plain->isBgr ? "BGR" : "RGB", plain->top));
            return *plain;
        }
    }
    if (slot.addedScaling.swapsChannels) {
        recipe.isBgr = !recipe.isBgr;
        notes.push_back(formatted("The model swaps the channels of pictures itself, so it gets them as {}.",
                                  recipe.isBgr ? "BGR" : "RGB"));
    }
    const bool isScalingChosen = options.top > 0 || !options.mean.empty() || !options.deviation.empty();
    if (!slot.addedScaling.scales() || isScalingChosen)
        return recipe;
    const std::string conflict =
        formatted("The nodes from \"preprocess\" scale pictures in another way than the companions, which ask for {}.",
                  scalingOptionsOf(recipe));
    // Bytes can only be the pixels themselves, so the answers are those that the model will give in use.
    if (!elementType(elementTypeOf(&slot.type)).isInteger())
        throw CompanionError(conflict + " So there is no telling what its input takes. Preprocess it that way, or set "
                                        "the image's range, mean and std.");
    notes.push_back(conflict);
    return recipe;
}

/// Where the ImageReader puts a picture.
PicturePlacement fittedPlacement(PictureSize own, PictureSize window, ImageOptions::Fit fit) {
    if (fit == ImageOptions::Fit::Pad)
        return PictureRecipe{.sizing = PictureRecipe::Sizing::Letterboxed}.placeIn(own, window);
    if (fit != ImageOptions::Fit::Crop)
        return {own, window, window};
    const bool isTaller = own.height * window.width > own.width * window.height;
    const PictureSize resized = isTaller ? PictureSize{own.height * window.width / own.width, window.width}
                                         : PictureSize{window.height, own.width * window.height / own.height};
    return {own, resized, window, (resized.height - window.height) / 2, (resized.width - window.width) / 2};
}

Tensor flattenedPicture(const std::filesystem::path& path, const PictureSlot& slot, std::int64_t side,
                        const InputSpec& spec, Picture& picture, PicturePlacement& placement) {
    const Dims rows = slot.dimsFor({});
    picture = spec.readImage(path, spec.image, [&](PictureSize own) {
        placement = fittedPlacement(own, {side, side}, spec.image.fit);
        return placement.window;
    });
    picture.notes.push_back(formatted("is given as {0}×{0} gray pixels, row after row", side));
    const ImageAxes axes({-1, side, side}, {"batch", "", ""}, ImageOptions::Layout::Auto);
    Tensor squares = imageTensor(picture, elementTypeOf(&slot.type), {rows[0], side, side}, axes, spec.image);
    squares.dims = rows;
    return squares;
}

} // namespace

Tensor readPictureInput(const std::filesystem::path& path, const PictureSlot& slot, const InputSpec& spec,
                        Inputs& inputs) {
    const int type = elementTypeOf(&slot.type);
    const std::vector<std::string> names = sizeNamesOf(slot.type);
    Picture picture;
    PicturePlacement placement;
    const auto finish = [&](Tensor tensor) {
        for (const std::string& note : picture.notes)
            inputs.adaptations.push_back(formatted("{} {}.", path.string(), note));
        if (!inputs.picture)
            inputs.picture = {path, placement};
        return tensor;
    };
    if (const std::optional<std::int64_t> side = flattenedSide(declaredSizes(slot.type), names))
        return finish(flattenedPicture(path, slot, *side, spec, picture, placement));

    // A size that was chosen for the batch must not make it look like channels.
    Dims dims = slot.openDims;
    if (dims.size() == 3 && isBatchName(names[0]))
        dims[0] = -1;
    const ImageAxes axes(dims, names, spec.image.layout);
    const auto windowFor = [&](PictureSize wanted) {
        DimValues preferred{{names[axes.height], wanted.height}, {names[axes.width], wanted.width}};
        if (axes.channels)
            preferred[names[*axes.channels]] = 3;
        preferred.erase("");
        dims = slot.dimsFor(preferred);
        return PictureSize{dims[axes.height], dims[axes.width]};
    };

    std::optional<PictureRecipe> recipe = PictureRecipe::of(spec.companions());
    if (recipe)
        recipe = recipeBeforeOwnScaling(*recipe, slot, spec.image, inputs.adaptations);
    const bool isUnprepared = !recipe && !elementType(type).isInteger() && spec.image.texts() == ImageOptions().texts();
    if (isUnprepared && spec.companions().choices().folder != CompanionChoices::none)
        inputs.adaptations.emplace_back(
            "Nothing says how this model wants its pictures, so they are RGB from 0 to 1, with no "
            "crop, mean or deviation. If it needs those, set them.");
    if (recipe && spec.image.fit == ImageOptions::Fit::Auto) {
        picture = spec.readImage(path, spec.image, std::identity());
        placement = recipe->place({picture.pixels.dims[0], picture.pixels.dims[1]});
        if (const PictureSize window = windowFor(placement.window); window != placement.window) {
            placement = recipe->placeIn(placement.own, window);
            if (recipe->sizing != PictureRecipe::Sizing::Kept)
                inputs.adaptations.push_back(formatted(
                    "Pictures are made {}×{}, as the input needs, and not the size that the companions ask for.",
                    window.width, window.height));
        }
        picture.pixels = recipe->apply(picture.pixels, placement);
    } else {
        picture = spec.readImage(path, spec.image, [&](PictureSize own) {
            placement = fittedPlacement(own, windowFor(recipe ? recipe->place(own).window : own), spec.image.fit);
            return placement.window;
        });
    }
    return finish(imageTensor(picture, type, dims, axes, recipe ? withRecipe(spec.image, *recipe, type) : spec.image));
}

} // namespace graft
