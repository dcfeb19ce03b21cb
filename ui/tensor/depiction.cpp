#include "ui/tensor/depiction.h"

#include "core/base/text.h"
#include "ui/look/colour_scales.h"
#include "ui/look/display_text.h"

namespace graft {

namespace {

using TensorMode::HeatMap, TensorMode::Image, TensorMode::Line, TensorMode::Maps, TensorMode::MapsLast, TensorMode::Top;

// Apart from the scale's greens for those who do not see red, and from the panels of both themes.
constexpr QRgb nanColour = 0xffff4dff;
constexpr QRgb infinityColour = 0xffb4b4b4;

std::vector<std::size_t> longAxes(const Tensor& tensor) {
    std::vector<std::size_t> sizes(tensor.dims.begin(), tensor.dims.end());
    std::erase(sizes, 1);
    return sizes;
}

std::optional<Planes> planesFor(TensorMode mode, const Tensor& tensor) {
    const std::vector<std::size_t> sizes = longAxes(tensor);
    const auto fromEnd = [&sizes](std::size_t k) { return k < sizes.size() ? sizes[sizes.size() - 1 - k] : 1; };
    const Planes last{fromEnd(0), fromEnd(2), fromEnd(1), true};
    switch (mode) {
    case HeatMap:
        return Planes{1, TableShape(tensor.dims).rows, TableShape(tensor.dims).columns};
    case Line:
        return Planes{1, 1, tensor.count()};
    case Maps:
        return sizes.size() < 3
                   ? std::nullopt
                   : std::optional(Planes{tensor.count() / fromEnd(0) / fromEnd(1), fromEnd(1), fromEnd(0)});
    case MapsLast:
        return sizes.size() < 3 ? std::nullopt : std::optional(last);
    case Image:
        if (sizes.size() == 2 || fromEnd(2) == 3)
            return Planes{fromEnd(2), fromEnd(1), fromEnd(0)};
        return sizes.size() > 2 && (last.count == 3 || last.count == 4) ? std::optional(last) : std::nullopt;
    default:
        return Planes();
    }
}

} // namespace

bool suits(TensorMode mode, const Tensor& tensor) {
    return mode == TensorMode::Table ||
           (elementType(tensor.type).isReal() && tensor.count() > 1 && planesFor(mode, tensor));
}

TensorMode glanceMode(const Tensor& tensor) {
    constexpr std::size_t maxTabled = 64;
    constexpr std::size_t smallestImage = 16;
    const std::vector<std::size_t> sizes = longAxes(tensor);
    if (!suits(HeatMap, tensor) || tensor.count() <= maxTabled)
        return TensorMode::Table;
    if (const std::optional<Planes> image = planesFor(Image, tensor);
        image && tensor.dims.size() == 4 && image->count == 3 && std::min(image->rows, image->columns) >= smallestImage)
        return Image;
    if (sizes.size() == 1)
        return Line;
    return sizes.size() >= 3 && tensor.dims.size() >= 4 ? Maps : HeatMap;
}

Depiction::Depiction(const Tensor& tensor, Slice chosen, TensorMode wanted, const Statistics* whole,
                     const Progress& progress)
    : slice(std::move(chosen)),
      part(slice.of(tensor)),
      mode(suits(wanted, part) ? wanted : TensorMode::Table),
      statistics(whole && slice.isAll() ? *whole : statisticsOf(part, progress)) {
    constexpr std::size_t bins = 64;
    constexpr std::size_t linePoints = 4000;
    constexpr std::size_t topCount = 20;
    if (mode == TensorMode::Table)
        return;
    planes = planesFor(mode, part).value_or(Planes());
    if (mode == Top)
        largest = largestElements(part, topCount, progress);
    else if (mode == Line)
        cells = reduced(part, planes, {1, 1, linePoints}, progress, statistics.integers);
    else if (mode == Image)
        paintImage(progress);
    else if (mode != TensorMode::Histogram)
        paintMaps(progress);
    if (statistics.hasRange())
        histogram = histogramOf(part, statistics, bins, progress);
}

void Depiction::paintMaps(const Progress& progress) {
    const bool isOne = mode == HeatMap;
    cells = reduced(part, planes, isOne ? Planes{1, 512, 512} : Planes{512, 64, 64}, progress, statistics.integers);
    const std::size_t area = cells.planes.rows * cells.planes.columns;
    std::array<QRgb, 256> colours{};
    for (std::size_t k = 0; k < colours.size(); ++k)
        colours[k] = elementColour(static_cast<double>(k) / 255);
    for (const auto plane : cells.cells | std::views::chunk(area)) {
        double low = INFINITY;
        double high = -low;
        for (const Reduced::Cell& cell : plane) {
            if (std::isfinite(cell.mean)) {
                low = std::min<double>(low, cell.mean);
                high = std::max<double>(high, cell.mean);
            }
        }
        QImage& picture = pictures.emplace_back(static_cast<int>(cells.planes.columns),
                                                static_cast<int>(cells.planes.rows), QImage::Format_RGB32);
        std::ranges::transform(plane, reinterpret_cast<QRgb*>(picture.bits()), [&](const Reduced::Cell& cell) {
            if (!std::isfinite(cell.mean))
                return std::isnan(cell.mean) ? nanColour : infinityColour;
            return colours[high > low ? static_cast<std::size_t>((cell.mean - low) / (high - low) * 255) : 0];
        });
        caption = isOne ? scaleText(low, high) : "Each map on its own scale";
    }
    if (cells.blockRows * cells.blockColumns > 1)
        caption += QString(" · means of %1×%2").arg(cells.blockRows).arg(cells.blockColumns);
    if (cells.planes.count < planes.count)
        caption += QString(" · the first %1 of %2").arg(cells.planes.count).arg(planes.count);
    if (statistics.nans + statistics.infinities > 0)
        caption += " · NaN pink, Inf gray";
}

/// `low` and `high` are the least and the largest cell of the heat map.
QString Depiction::scaleText(double low, double high) const {
    const bool areElements = cells.blockRows * cells.blockColumns == 1;
    const auto textOfCell = [this](double cell) {
        const std::optional<IntegerRange>& range = statistics.integers;
        if (!range)
            return briefNumber(cell);
        if (statistics.magnitude() < 0x1p24)
            return briefNumber(statistics.lowest + cell);
        const bool isInside = cell < static_cast<double>(range->span());
        return "about " + range->textAt(isInside ? static_cast<std::uint64_t>(cell) : range->span());
    };
    if (areElements && statistics.hasRange())
        return toDisplayText(formatted("Dark {} to bright {}", statistics.min, statistics.max));
    return toDisplayText(formatted("Dark {} to bright {}", textOfCell(low), textOfCell(high)));
}

void Depiction::paintImage(const Progress& progress) {
    cells = reduced(part, planes, {3, 1024, 1024}, progress);
    const bool isUsual =
        statistics.lowest >= 0 && (statistics.highest <= 1 || (statistics.highest > 32 && statistics.highest <= 255));
    const double low = isUsual ? 0 : statistics.lowest;
    const double usualWhite = statistics.highest <= 1 ? 1 : 255;
    const double high = isUsual ? usualWhite : statistics.highest;
    QImage& picture = pictures.emplace_back(static_cast<int>(cells.planes.columns), static_cast<int>(cells.planes.rows),
                                            QImage::Format_RGB32);
    for (int y = 0; y < picture.height(); ++y) {
        for (int x = 0; x < picture.width(); ++x) {
            const auto channel = [&](std::size_t k) {
                const double level = (cells.at(std::min(k, cells.planes.count - 1), y, x).mean - low) / (high - low);
                return level > 0 ? qRound(std::min(level, 1.0) * 255) : 0;
            };
            picture.setPixel(x, y, qRgb(channel(0), channel(1), channel(2)));
        }
    }
    caption = toDisplayText(
        formatted("Black {} to white {}{}", isUsual ? briefNumber(low) : statistics.min,
                  isUsual ? briefNumber(high) : statistics.max,
                  planes.count * planes.rows * planes.columns < part.count() ? " · the first of the batch" : ""));
}

std::size_t Depiction::elementAt(std::size_t picture, QPoint pixel) const {
    const std::size_t place = pixel.y() * cells.blockRows * planes.columns + pixel.x() * cells.blockColumns;
    return planes.areLast ? place * planes.count + picture : picture * planes.rows * planes.columns + place;
}

QString Depiction::textOf(std::size_t element) const {
    return toDisplayText(indexText(slice.indexOf(element)) + "  " + part.textAt(element));
}

Tensor listingOf(const Datum& datum) {
    constexpr std::size_t maxShown = 16;
    Tensor listing{dtype::string};
    if (datum.kind == Datum::Kind::Map) {
        for (std::size_t i = 0; i < datum.items[0].tensor.count(); ++i)
            listing.strings.append_range(std::array{datum.items[0].tensor.textAt(i), datum.items[1].tensor.textAt(i)});
        listing.dims = {std::ssize(listing.strings) / 2, 2};
        return listing;
    }
    for (const Datum& item : datum.items) {
        const bool isMap = item.kind == Datum::Kind::Map;
        const Tensor& tensor = isMap ? item.items[1].tensor : item.tensor;
        const std::size_t count = isMap || item.kind == Datum::Kind::Tensor ? tensor.count() : 0;
        const auto textAt = [&](std::size_t i) {
            return (isMap ? item.items[0].tensor.textAt(i) + " → " : "") + tensor.textAt(i);
        };
        listing.strings.push_back(describe(item) + ":  " +
                                  joined(std::views::iota(std::size_t{0}, std::min(count, maxShown)), ", ", textAt) +
                                  (count > maxShown ? ", …" : ""));
    }
    listing.dims = {std::ssize(listing.strings), 1};
    return listing;
}

} // namespace graft
