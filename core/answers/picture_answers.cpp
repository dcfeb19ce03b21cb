// The answers that are drawn on a picture.

#include "core/answers/readers.h"
#include "core/answers/scores.h"
#include "core/tensor/floats.h"

#include <numeric>

namespace graft {
namespace {

/// A box in pixels of the model's input.
struct FoundBox {
    Detection box;
    /// Among the model's candidates.
    std::size_t index = 0;
};

/// The first sample of the output that an answer is read from, as a table with a row for each candidate.
struct CandidateTable {
    std::vector<float> numbers;
    std::size_t rows = 0;
    std::size_t columns = 0;
    bool isTransposed = false;

    CandidateTable(const Tensor& tensor, bool hasCandidatesLast, std::string_view name)
        : isTransposed(hasCandidatesLast) {
        rows = tensor.dims[tensor.dims.size() - (isTransposed ? 1 : 2)];
        columns = tensor.dims[tensor.dims.size() - (isTransposed ? 2 : 1)];
        if (tensor.count() == 0) {
            rows = 0;
            return;
        }
        numbers = floatsIn(tensor, 0, rows * columns);
        requireNumbers(numbers, name);
    }

    float at(std::size_t row, std::size_t column) const {
        return numbers[isTransposed ? column * rows + row : row * columns + column];
    }

    /// From the first four numbers of a row, which are a center, a width and a height.
    Detection centredBox(std::size_t row, double scaleX, double scaleY) const {
        return {.left = (at(row, 0) - at(row, 2) / 2) * scaleX,
                .top = (at(row, 1) - at(row, 3) / 2) * scaleY,
                .right = (at(row, 0) + at(row, 2) / 2) * scaleX,
                .bottom = (at(row, 1) + at(row, 3) / 2) * scaleY};
    }

    Detection cornerBox(std::size_t row) const { return {{}, at(row, 0), at(row, 1), at(row, 2), at(row, 3)}; }
};

const InputPicture& pictureOf(const AnswerSource& source) {
    if (!source.inputs.picture)
        fail("This answer needs a picture.");
    return *source.inputs.picture;
}

double shareSetting(const AnswerSource& source, const char* name, double usual) {
    source.settings.addSource("Graft's defaults", {{name, usual}});
    const double share = source.settings.number(name).value_or(usual);
    if (share < 0 || share > 1)
        source.settings.refuse(name, "is not between 0 and 1");
    return share;
}

void sortByProbability(std::vector<FoundBox>& boxes) {
    std::ranges::stable_sort(boxes, std::greater(),
                             [](const FoundBox& found) { return found.box.candidate.probability; });
}

/// DETR and its kin give centers and sizes from 0 to 1, with logits beside them.
std::vector<FoundBox> queryBoxes(const AnswerSource& source, ClassNames& classes) {
    const CandidateTable table(source.tensor(), false, source.name());
    const Tensor* logits = source.otherOutput("logit", 3);
    if (!logits || std::cmp_not_equal(logits->dims[1], table.rows))
        fail("The model has no logits for the boxes in \"{}\".", source.name());
    // A softmax has a last class for "no object". The later models have a sigmoid for each class, and none such.
    const bool usesSigmoid = ClassNames::of(source.companions).count() == logits->dims[2];
    classes = ClassNames::of(source.companions, logits->dims[2] - (usesSigmoid ? 0 : 1));
    const double threshold = shareSetting(source, "threshold", 0.5);
    const PictureSize window = pictureOf(source).placement.window;

    std::vector<FoundBox> boxes;
    for (std::size_t query = 0; query < table.rows; ++query) {
        std::vector<float> scores = scoreRow(*logits, query, "logits");
        if (usesSigmoid) {
            applySigmoid(scores);
        } else {
            applySoftmax(scores);
            scores.pop_back();
        }
        for (const Candidate& best : likeliest(scores, 1, {})) {
            Detection box =
                table.centredBox(query, static_cast<double>(window.width), static_cast<double>(window.height));
            box.candidate = best;
            if (best.probability > threshold)
                boxes.emplace_back(box, query);
        }
    }
    return boxes;
}

/// torchvision gives lists of corners, scores and labels.
std::vector<FoundBox> listedBoxes(const AnswerSource& source) {
    const CandidateTable table(source.tensor(), false, source.name());
    const Tensor* scores = source.otherOutput("score", 1);
    const Tensor* labels = source.otherOutput("label", 1);
    if (!scores || !labels || scores->count() != table.rows || labels->count() != table.rows)
        fail("The model has no scores and labels for the boxes in \"{}\".", source.name());
    const double threshold = shareSetting(source, "threshold", 0.5);
    std::vector<FoundBox> boxes;
    for (std::size_t row = 0; row < table.rows; ++row) {
        Detection box = table.cornerBox(row);
        box.candidate = {.index = std::llround(labels->numberAt(row)), .probability = scores->numberAt(row)};
        if (box.candidate.probability > threshold)
            boxes.emplace_back(box, row);
    }
    return boxes;
}

/// Of boxes of one class that overlap by more than `limit`, only the likeliest stays.
std::vector<FoundBox> withoutOverlaps(std::vector<FoundBox> boxes, double limit) {
    constexpr std::size_t maxKept = 300;
    sortByProbability(boxes);
    std::vector<FoundBox> kept;
    for (const FoundBox& found : boxes) {
        const auto hides = [&](const FoundBox& other) {
            return other.box.candidate.index == found.box.candidate.index && other.box.overlapWith(found.box) > limit;
        };
        if (kept.size() < maxKept && std::ranges::none_of(kept, hides))
            kept.push_back(found);
    }
    return kept;
}

/// A YOLO that has chosen its boxes itself gives a few hundred rows. One that has not gives a column for each anchor.
bool hasChosenBoxes(const AnswerSource& source) {
    const QString arguments = QString::fromStdString(source.companions.metadata("args"));
    const Dims& dims = source.tensor().dims;
    constexpr std::int64_t finishedRow = 6;
    return source.companions.metadata("end2end") == "True" || arguments.contains("'nms': True") ||
           dims.back() == finishedRow;
}

std::vector<FoundBox> yoloBoxes(const AnswerSource& source, const CandidateTable& table, std::size_t classCount) {
    constexpr std::size_t firstScore = 4;
    if (table.columns < firstScore + (table.isTransposed ? classCount : 2) || classCount == 0)
        fail("The output \"{}\" is {}, which has no room for a box and {} classes.", source.name(),
             dimsText(source.tensor().dims), classCount);
    const double threshold = shareSetting(source, "threshold", 0.25);
    std::vector<FoundBox> boxes;
    for (std::size_t row = 0; row < table.rows; ++row) {
        Detection box = table.isTransposed ? table.centredBox(row, 1, 1) : table.cornerBox(row);
        box.candidate.probability = table.at(row, firstScore);
        if (!table.isTransposed)
            box.candidate.index = std::llround(table.at(row, firstScore + 1));
        for (std::size_t other = 1; table.isTransposed && other < classCount; ++other)
            if (table.at(row, firstScore + other) > box.candidate.probability)
                box.candidate = {.index = static_cast<std::int64_t>(other),
                                 .probability = table.at(row, firstScore + other)};
        if (box.candidate.probability > threshold)
            boxes.emplace_back(box, row);
    }
    return table.isTransposed ? withoutOverlaps(std::move(boxes), shareSetting(source, "iou_threshold", 0.7)) : boxes;
}

/// `covers` tells whether the mask of a box holds a cell. A likelier box has the first claim to one.
RegionMap instanceRegions(const Tensor& planes, PictureSize window, std::span<const FoundBox> boxes,
                          const std::function<bool(const FoundBox&, std::size_t)>& covers) {
    RegionMap map{{planes.dims[2], planes.dims[3]}};
    map.cells.resize(map.size.height * map.size.width, RegionMap::background);
    const double cellWidth = static_cast<double>(window.width) / static_cast<double>(map.size.width);
    const double cellHeight = static_cast<double>(window.height) / static_cast<double>(map.size.height);
    for (const auto& [cell, region] : std::views::enumerate(map.cells)) {
        const std::ldiv_t place = std::ldiv(cell, map.size.width);
        const double x = (static_cast<double>(place.rem) + 0.5) * cellWidth;
        const double y = (static_cast<double>(place.quot) + 0.5) * cellHeight;
        const auto owner = std::ranges::find_if(boxes, [&](const FoundBox& found) {
            const Detection& box = found.box;
            return x >= box.left && x < box.right && y >= box.top && y < box.bottom && covers(found, cell);
        });
        if (owner != boxes.end())
            region = static_cast<std::int32_t>(owner - boxes.begin());
    }
    return map;
}

/// Each mask is a mix of the same few planes, whose weights end the box's row.
RegionMap yoloRegions(const AnswerSource& source, const CandidateTable& table, std::span<const FoundBox> boxes) {
    const Tensor* planes = source.otherOutput("", 4);
    if (source.companions.metadata("task") != "segment" || !planes || planes->count() == 0 ||
        std::cmp_greater(planes->dims[1], table.columns))
        return {};
    const std::size_t count = planes->dims[1];
    const std::size_t area = planes->dims[2] * planes->dims[3];
    const std::vector<float> cells = floatsIn(*planes, 0, count * area);
    return instanceRegions(
        *planes, pictureOf(source).placement.window, boxes, [&](const FoundBox& found, std::size_t cell) {
            float sum = 0;
            for (std::size_t plane = 0; plane < count; ++plane)
                sum += table.at(found.index, table.columns - count + plane) * cells[plane * area + cell];
            return sum > 0;
        });
}

RegionMap listedRegions(const AnswerSource& source, std::span<const FoundBox> boxes) {
    const Tensor* masks = source.otherOutput("mask", 4);
    if (!masks || masks->count() == 0 || masks->dims[0] != source.tensor().dims[0] || masks->dims[1] != 1)
        return {};
    const std::size_t area = masks->dims[2] * masks->dims[3];
    return instanceRegions(
        *masks, pictureOf(source).placement.window, boxes,
        [&](const FoundBox& found, std::size_t cell) { return masks->numberAt(found.index * area + cell) > 0.5; });
}

Detection inOwnPixels(const Detection& box, const PicturePlacement& placement) {
    const auto x = [&](double at) {
        return std::clamp(placement.ownX(at), 0.0, static_cast<double>(placement.own.width));
    };
    const auto y = [&](double at) {
        return std::clamp(placement.ownY(at), 0.0, static_cast<double>(placement.own.height));
    };
    return {box.candidate, x(box.left), y(box.top), x(box.right), y(box.bottom)};
}

/// From one plane, which holds classes, probabilities or logits.
std::vector<std::int32_t> regionsOfOnePlane(const AnswerSource& source, std::span<const float> plane) {
    if (!source.output.isFloat())
        return {plane.begin(), plane.end()};
    const auto [lowest, highest] = std::ranges::minmax(plane);
    const float middle = lowest >= 0 && highest <= 1 ? 0.5F : 0;
    std::vector<std::int32_t> cells;
    for (const float score : plane)
        cells.push_back(score > middle ? 0 : RegionMap::background);
    return cells;
}

} // namespace

Answer readBoxes(const AnswerSource& source) {
    Answer answer{.kind = AnswerKind::Boxes, .picture = pictureOf(source)};
    ClassNames classes = ClassNames::of(source.companions);
    std::vector<FoundBox> boxes;
    if (source.companions.isFromUltralytics()) {
        const CandidateTable table(source.tensor(), !hasChosenBoxes(source), source.name());
        boxes = yoloBoxes(source, table, classes.count());
        sortByProbability(boxes);
        answer.regions = yoloRegions(source, table, boxes);
    } else {
        const bool isList = source.tensor().dims.size() == 2;
        boxes = isList ? listedBoxes(source) : queryBoxes(source, classes);
        sortByProbability(boxes);
        if (isList)
            answer.regions = listedRegions(source, boxes);
    }
    for (FoundBox& found : boxes) {
        found.box.candidate.label = classes.nameOf(found.box.candidate.index);
        answer.boxes.push_back(inOwnPixels(found.box, pictureOf(source).placement));
    }
    return answer;
}

Answer readMasks(const AnswerSource& source) {
    const Dims& dims = source.tensor().dims;
    const std::size_t planes = dims.size() == 4 ? dims[1] : 1;
    Answer answer{
        .kind = AnswerKind::Masks, .regions = {{dims[dims.size() - 2], dims.back()}}, .picture = pictureOf(source)};
    const std::size_t area = answer.regions.size.height * answer.regions.size.width;
    const std::vector<float> scores = floatsIn(source.tensor(), 0, std::min(planes * area, source.tensor().count()));
    requireNumbers(scores, source.name());

    std::vector<std::int32_t>& cells = answer.regions.cells;
    cells = planes == 1 ? regionsOfOnePlane(source, scores) : std::vector<std::int32_t>(area);
    for (std::size_t plane = 1; plane < planes; ++plane)
        for (std::size_t cell = 0; cell < area; ++cell)
            if (scores[plane * area + cell] > scores[cells[cell] * area + cell])
                cells[cell] = static_cast<std::int32_t>(plane);

    const ClassNames classes = ClassNames::of(source.companions, source.output.isFloat() ? planes : 0);
    std::map<std::int32_t, std::size_t> counts;
    for (const std::int32_t region : cells)
        if (region >= 0)
            ++counts[region];
    std::vector<Candidate>& shares = answer.rankings.emplace_back().top;
    for (const auto& [region, count] : counts)
        shares.emplace_back(region, classes.nameOf(region), static_cast<double>(count) / static_cast<double>(area));
    std::ranges::stable_sort(shares, std::greater(), &Candidate::probability);
    return answer;
}

} // namespace graft
