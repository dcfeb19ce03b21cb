// Reads a PictureRecipe from each kind of companion.

#include "core/companions/picture_recipe.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/companions/setting_reader.h"

#include <QRegularExpression>

namespace graft {
namespace {

using enum PictureRecipe::Sizing;

constexpr std::int64_t longestSide = 16384;

/// What a processor of transformers does where its file is silent. Graft knows only those that are listed here, since
/// others give the same settings other meanings.
std::optional<QJsonObject> processorDefaults(const QString& family) {
    const QJsonObject usual{
        {"do_resize", true},    {"resample", 2},     {"do_rescale", true}, {"rescale_factor", 1.0 / 255},
        {"do_normalize", true}, {"image_mean", 0.5}, {"image_std", 0.5}};
    const auto square = [](int side) { return QJsonObject{{"size", QJsonObject{{"height", side}, {"width", side}}}}; };
    const auto edge = [](int side) { return QJsonObject{{"size", QJsonObject{{"shortest_edge", side}}}}; };
    const auto cropped = [](int side) { return QJsonObject{{"do_center_crop", true}, {"crop_size", side}}; };
    const QJsonObject bicubic{{"resample", 3}};
    const QJsonObject imageNet{{"image_mean", QJsonArray{0.485, 0.456, 0.406}},
                               {"image_std", QJsonArray{0.229, 0.224, 0.225}}};
    const QJsonObject clip{{"image_mean", QJsonArray{0.48145466, 0.4578275, 0.40821073}},
                           {"image_std", QJsonArray{0.26862954, 0.26130258, 0.27577711}}};
    const QJsonObject detection{{"size", QJsonObject{{"shortest_edge", 800}, {"longest_edge", 1333}}}};
    const QJsonObject unnormalized{{"do_normalize", false}};
    const std::pair<QStringList, std::vector<QJsonObject>> families[] = {
        {{"ViT"}, {square(224)}},
        {{"Siglip"}, {square(224), bicubic}},
        {{"DPT"}, {square(384), bicubic}},
        {{"Blip"}, {square(384), bicubic, clip}},
        {{"Segformer"}, {square(512), imageNet}},
        {{"DeiT", "Beit"}, {square(256), bicubic, cropped(224)}},
        {{"CLIP", "Bit"}, {edge(224), bicubic, cropped(224), clip}},
        {{"MobileNetV1", "MobileNetV2"}, {edge(256), cropped(224)}},
        {{"MobileViT"}, {edge(224), cropped(256), unnormalized, {{"do_flip_channel_order", true}}}},
        {{"ConvNext"}, {edge(384), {{"crop_pct", 0.875}}}},
        {{"Detr", "ConditionalDetr", "DeformableDetr", "Yolos"}, {detection, imageNet}},
        {{"RTDetr"}, {square(640), imageNet, unnormalized}}};
    for (const auto& [names, parts] : families) {
        if (!names.contains(family))
            continue;
        QJsonObject defaults = usual;
        for (const QJsonObject& part : parts)
            for (const QString& key : part.keys())
                defaults[key] = part[key];
        return defaults;
    }
    return std::nullopt;
}

/// The processor that transformers takes for a type of model, where the file names none. Empty for other types.
QString processorForModelType(const QString& modelType) {
    const std::pair<const char*, QStringList> typesByFamily[] = {
        {"ViT", {"vit", "vit_mae", "vit_msn", "swin", "swinv2"}},
        {"Siglip", {"siglip"}},
        {"DPT", {"dpt"}},
        {"Blip", {"blip"}},
        {"Segformer", {"segformer"}},
        {"DeiT", {"deit"}},
        {"Beit", {"beit"}},
        {"CLIP", {"clip"}},
        {"Bit", {"bit", "dinov2"}},
        {"MobileNetV1", {"mobilenet_v1"}},
        {"MobileNetV2", {"mobilenet_v2"}},
        {"MobileViT", {"mobilevit"}},
        {"ConvNext", {"convnext", "convnextv2", "cvt", "regnet", "resnet"}},
        {"Detr", {"detr", "table-transformer"}},
        {"ConditionalDetr", {"conditional_detr"}},
        {"DeformableDetr", {"deformable_detr"}},
        {"Yolos", {"yolos"}},
        {"RTDetr", {"rt_detr"}}};
    for (const auto& [family, types] : typesByFamily)
        if (types.contains(modelType))
            return QString(family) + "ImageProcessor";
    return {};
}

std::int64_t sideIn(SettingReader& settings, const char* name, const QJsonValue& value) {
    const std::int64_t side = value.toInteger();
    if (side < 1 || side > longestSide)
        settings.refuse(name, formatted("is no size that Graft takes, with sides from 1 to {}", longestSide));
    return side;
}

/// From one number, a list that ends in the height and the width, or a table of those.
PictureSize sizeIn(SettingReader& settings, const char* name) {
    const QJsonValue value = settings.take(name);
    QJsonValue height = value;
    QJsonValue width = value;
    if (const QJsonArray list = value.toArray(); list.size() >= 2) {
        height = list[list.size() - 2];
        width = list.last();
    } else if (value.isObject()) {
        height = value["height"];
        width = value["width"];
    }
    return {sideIn(settings, name, height), sideIn(settings, name, width)};
}

std::vector<double> perColour(SettingReader& settings, const char* name, bool isDivisor) {
    std::vector<double> numbers = settings.numbers(name);
    if (numbers.size() > 1 && numbers.size() != 3)
        settings.refuse(name, "is neither one number nor three");
    if (isDivisor && std::ranges::contains(numbers, 0.0))
        settings.refuse(name, "would divide by 0");
    return numbers;
}

double cropShare(SettingReader& settings) {
    const double share = settings.number("crop_pct").value_or(1);
    if (share < 0.1 || share > 2)
        settings.refuse("crop_pct", "is not between 0.1 and 2");
    return share;
}

void readSizing(SettingReader& settings, const QJsonValue& usualSize, PictureRecipe& recipe) {
    const QJsonValue size = settings.take("size");
    QStringList keys = size.toObject().keys();
    keys.removeIf([&size](const QString& key) { return size[key].isNull(); });
    const std::array<QStringList, 4> known{
        {{}, {"height", "width"}, {"shortest_edge"}, {"longest_edge", "shortest_edge"}}};
    if (!std::ranges::contains(known, keys) || size.isNull())
        settings.refuse("size", "is neither a height and a width nor a shortest edge, which Graft implements");
    const bool isBareEdge = size.isDouble() && usualSize.toObject().contains("shortest_edge");
    if (!isBareEdge && !size.toObject().contains("shortest_edge")) {
        recipe.sizing = Stretched;
        recipe.size = sizeIn(settings, "size");
        return;
    }
    recipe.sizing = ByEdges;
    recipe.shortestEdge = sideIn(settings, "size", isBareEdge ? size : size["shortest_edge"]);
    if (isBareEdge)
        recipe.longestEdge = settings.integer("max_size", 1).value_or(usualSize["longest_edge"].toInteger());
    else
        recipe.longestEdge = size["longest_edge"].toInteger();
}

/// ConvNeXt crops small pictures from slightly larger ones, and stretches large ones.
void sizeAsConvNext(SettingReader& settings, PictureRecipe& recipe) {
    constexpr std::int64_t smallestStretched = 384;
    if (recipe.sizing != ByEdges)
        return;
    recipe.size = {recipe.shortestEdge, recipe.shortestEdge};
    if (recipe.shortestEdge >= smallestStretched) {
        recipe.sizing = Stretched;
        return;
    }
    recipe.crop = recipe.size;
    recipe.shortestEdge = static_cast<std::int64_t>(static_cast<double>(recipe.shortestEdge) / cropShare(settings));
}

PictureFilter pillowFilter(SettingReader& settings) {
    using enum PictureFilter;
    constexpr std::array filters{Nearest, Lanczos, Bilinear, Bicubic};
    const std::int64_t number = settings.take("resample").toInteger(-1);
    if (number < 0 || number >= std::ssize(filters))
        settings.refuse("resample", "is no filter that Graft has: 0 nearest, 1 Lanczos, 2 bilinear or 3 bicubic");
    return filters[number];
}

/// Settings that change nothing for a single picture, or only at the value that is not checked for here.
QStringList harmlessSettings(SettingReader& settings, const QString& family) {
    QStringList harmless{"processor_class",
                         "feature_extractor_type",
                         "do_convert_rgb",
                         "do_convert_annotations",
                         "format",
                         "do_reduce_labels",
                         "reduce_labels",
                         "data_format",
                         "default_to_square",
                         "crop_size",
                         "crop_pct",
                         "size",
                         "max_size",
                         "resample",
                         "rescale_factor",
                         "image_mean",
                         "image_std"};
    // These pad the pictures of a batch to the largest among them.
    if (family.contains("Detr") || family == "Yolos")
        harmless.append({"do_pad", "pad_and_return_pixel_mask"});
    if (settings.peek("ensure_multiple_of").toInteger(1) != 1)
        settings.refuse("ensure_multiple_of", "is one that Graft does not implement");
    return harmless;
}

PictureRecipe fromProcessorSettings(SettingReader& settings, const QString& family, const QJsonObject& defaults) {
    PictureRecipe recipe;
    if (settings.flag("do_resize")) {
        readSizing(settings, defaults.value("size"), recipe);
        recipe.filter = pillowFilter(settings);
    }
    if (family == "ConvNext")
        sizeAsConvNext(settings, recipe);
    if (family == "Yolos" && recipe.sizing == ByEdges)
        recipe.multiple = 16;
    // A processor that has no crop passes over the setting in its file.
    const bool canCrop = defaults.contains("do_center_crop") || settings.isChosenByUser("do_center_crop");
    if (canCrop && settings.flag("do_center_crop"))
        recipe.crop = sizeIn(settings, "crop_size");
    recipe.top = 255 * (settings.flag("do_rescale") ? settings.number("rescale_factor").value_or(1) : 1);
    if (recipe.top <= 0)
        settings.refuse("rescale_factor", "is not above 0");
    if (settings.flag("do_normalize")) {
        recipe.mean = perColour(settings, "image_mean", false);
        recipe.deviation = perColour(settings, "image_std", true);
    }
    recipe.isBgr = settings.flag("do_flip_channel_order");
    return recipe;
}

/// For a model with no companions: each step is made that the user has given a setting for.
PictureRecipe fromChosenSettings(const Companions& companions) {
    SettingReader settings(companions, {});
    const QJsonObject defaults{
        {"do_resize", settings.isChosenByUser("size")},
        {"resample", 2},
        {"do_center_crop", settings.isChosenByUser("crop_size")},
        {"do_rescale", true},
        {"rescale_factor", 1.0 / 255},
        {"do_normalize", settings.isChosenByUser("image_mean") || settings.isChosenByUser("image_std")}};
    settings.addSource("Graft's defaults", defaults);
    return fromProcessorSettings(settings, {}, defaults);
}

PictureRecipe fromTransformers(const Companions& companions) {
    SettingReader settings(companions, {Companions::File::Preprocessor});
    const bool isOld =
        settings.peek("image_processor_type").isNull() && !settings.peek("feature_extractor_type").isNull();
    const char* typeSetting = isOld ? "feature_extractor_type" : "image_processor_type";
    if (settings.peek(typeSetting).isNull()) {
        const QString modelType = companions.read(Companions::File::Config).value("model_type").toString();
        settings.addSource("the model_type of config.json", {{typeSetting, processorForModelType(modelType)}});
    }
    const QString type = settings.take(typeSetting).toString();
    if (type.isEmpty())
        throw CompanionError("preprocessor_config.json names no image_processor_type. Set that to one that it follows, "
                             "such as ViTImageProcessor.");
    static const QRegularExpression ending("(ImageProcessor|FeatureExtractor)(Fast)?$");
    const QString family = QString(type).remove(ending);
    const std::optional<QJsonObject> defaults = processorDefaults(family);
    if (!defaults)
        settings.refuse(typeSetting,
                        "is no processor of pictures that Graft implements. If it works as another does, set "
                        "image_processor_type to that, such as ViTImageProcessor");
    settings.addSource("the defaults of " + type.toStdString(), *defaults);

    PictureRecipe recipe = fromProcessorSettings(settings, family, *defaults);
    settings.refuseOthers(Companions::File::Preprocessor, harmlessSettings(settings, family));
    return recipe;
}

PictureRecipe fromTimm(const Companions& companions, const QJsonObject& pretrained) {
    SettingReader settings(companions, {});
    settings.addSource("config.json", pretrained);
    const PictureSize size = sizeIn(settings, "input_size");
    if (size.height != size.width)
        settings.refuse("input_size", "is not square, which Graft does not implement");
    const double share = cropShare(settings);
    const auto side = static_cast<std::int64_t>(static_cast<double>(size.height) / share);
    const std::string mode = settings.text("crop_mode");
    if (!mode.empty() && mode != "center" && mode != "squash")
        settings.refuse("crop_mode", "is neither center nor squash, which Graft implements");
    const std::string filter = settings.text("interpolation");
    if (filter != "bilinear" && filter != "bicubic")
        settings.refuse("interpolation", "is neither bilinear nor bicubic, which Graft implements");
    return {.sizing = mode == "squash" ? Stretched : ByEdges,
            .size = {side, side},
            .shortestEdge = side,
            .filter = filter == "bicubic" ? PictureFilter::Bicubic : PictureFilter::Bilinear,
            .crop = size,
            .cropsAsTorchvision = true,
            .mean = perColour(settings, "mean", false),
            .deviation = perColour(settings, "std", true)};
}

PictureRecipe fromUltralytics(const Companions& companions) {
    SettingReader settings(companions, {});
    settings.addSource("the model's metadata", {{"imgsz", QJsonValue::fromJson(companions.metadata("imgsz"))},
                                                {"task", json(companions.metadata("task"))}});
    const PictureSize size = sizeIn(settings, "imgsz");
    if (settings.text("task") != "classify")
        return {.sizing = Letterboxed, .crop = size};
    return {
        .sizing = ByEdges, .shortestEdge = std::max(size.height, size.width), .crop = size, .cropsAsTorchvision = true};
}

/// From the entries that ONNX's own specification defines.
PictureRecipe fromImageMetadata(const Companions& companions) {
    constexpr const char* formatKey = "Image.BitmapPixelFormat";
    constexpr const char* rangeKey = "Image.NominalPixelRange";
    SettingReader settings(companions, {});
    QJsonObject entries;
    for (const char* key : {formatKey, rangeKey})
        if (const std::string value = companions.metadata(key); !value.empty())
            entries[key] = json(value);
    settings.addSource("the model's metadata", entries);
    const std::string format = lowerCase(settings.text(formatKey));
    if (!format.empty() && format != "rgb8" && format != "bgr8" && format != "gray8")
        settings.refuse(formatKey, "is no format that Graft implements");
    PictureRecipe recipe{.isBgr = format == "bgr8"};
    const std::string range = lowerCase(settings.text(rangeKey));
    if (range.empty() || range == "nominalrange_0_255") {
        recipe.top = 255;
    } else if (range == "normalized_1_1") {
        recipe.mean = {0.5};
        recipe.deviation = {0.5};
    } else if (range != "normalized_0_1") {
        settings.refuse(rangeKey, "is no range that Graft implements");
    }
    return recipe;
}

std::optional<PictureRecipe> fromLikeliestSource(const Companions& companions) {
    const std::map<std::string, std::string>& chosen = companions.choices().settings;
    if (chosen.contains("image_processor_type"))
        return fromTransformers(companions);
    if (companions.isFromUltralytics())
        return fromUltralytics(companions);
    if (!companions.read(Companions::File::Preprocessor).isEmpty())
        return fromTransformers(companions);
    // timm keeps these settings in a table of their own, and Optimum writes them at the top.
    const QJsonObject config = companions.read(Companions::File::Config);
    for (const QJsonObject& table : {config["pretrained_cfg"].toObject(), config})
        if (table["input_size"].isArray() && table.contains("mean"))
            return fromTimm(companions, table);
    if (!companions.metadata("Image.BitmapPixelFormat").empty() ||
        !companions.metadata("Image.NominalPixelRange").empty())
        return fromImageMetadata(companions);
    const auto isChosen = [&chosen](std::string_view name) { return chosen.contains(std::string(name)); };
    if (std::ranges::any_of(settingNames(SettingGroup::Pictures), isChosen))
        return fromChosenSettings(companions);
    return std::nullopt;
}

} // namespace

std::optional<PictureRecipe> PictureRecipe::of(const Companions& companions) {
    std::optional<PictureRecipe> recipe = fromLikeliestSource(companions);
    SettingReader(companions, {}).refuseIdleChoices(SettingGroup::Pictures);
    return recipe;
}

} // namespace graft
