#include "ui/answers/answer_pictures.h"

#include "core/io/datum_files.h"
#include "core/io/pending_file.h"
#include "core/tensor/spectrogram.h"
#include "ui/look/colour_scales.h"
#include "ui/look/display_text.h"
#include "ui/workspace/image_reading.h"

#include <QBuffer>
#include <QPainter>

namespace graft {
namespace {

QImage regionsImage(const Answer& answer) {
    constexpr int opacity = 130;
    const RegionMap& map = answer.regions;
    QImage image(static_cast<int>(map.size.width), static_cast<int>(map.size.height), QImage::Format_ARGB32);
    std::map<std::int32_t, QRgb> colours{{RegionMap::background, qRgba(0, 0, 0, 0)}};
    std::ranges::transform(map.cells, reinterpret_cast<QRgb*>(image.bits()), [&](std::int32_t region) {
        if (!colours.contains(region)) {
            QColor colour = colourOfClass(answer.boxes.empty() ? region : answer.boxes.at(region).candidate.index);
            colour.setAlpha(opacity);
            colours[region] = colour.rgba();
        }
        return colours[region];
    });
    return image;
}

/// A label goes above its box, or lower down where the picture ends or another label lies.
QRectF placeForLabel(QRectF label, const QRectF& area, const QList<QRectF>& taken) {
    label.moveLeft(std::max(area.left(), std::min(label.left(), area.right() - label.width())));
    label.moveTop(std::max(label.top(), area.top()));
    const auto isFree = [&] {
        return std::ranges::none_of(taken, [&](const QRectF& other) { return other.intersects(label); });
    };
    for (int moves = 0; moves < 3 && !isFree(); ++moves)
        label.translate(0, label.height());
    return isFree() && label.bottom() <= area.bottom() ? label : QRectF();
}

void paintWaveform(QPainter& painter, const QRect& area, std::span<const float> samples) {
    const auto [lowest, highest] = std::ranges::minmax(samples);
    const double reach = std::max({-lowest, highest, 1e-6F});
    painter.setPen(QColor(elementColour(0.6)));
    for (int x = 0; x < area.width(); ++x) {
        const std::size_t first = x * samples.size() / area.width();
        const std::size_t end = std::max(first + 1, (x + 1) * samples.size() / area.width());
        const auto [low, high] = std::ranges::minmax(samples.subspan(first, end - first));
        const auto yOf = [&](double level) {
            return area.center().y() - qRound(level / reach * (area.height() - 4) / 2);
        };
        painter.drawLine(x, yOf(low), x, yOf(high));
    }
}

QImage spectrogramImage(std::span<const float> samples, int columns) {
    constexpr std::size_t window = 512;
    constexpr double shownDecades = 8;
    const Spectrogram power = powerSpectrogram(samples, window, std::max<std::size_t>(1, samples.size() / columns));
    const double loudest = std::max(std::ranges::max(power.cells), 1e-20F);
    QImage image(static_cast<int>(power.frames), static_cast<int>(power.bands), QImage::Format_RGB32);
    for (int band = 0; band < image.height(); ++band) {
        for (int frame = 0; frame < image.width(); ++frame) {
            const double level = 1 + std::log10(power.cells[band * power.frames + frame] / loudest) / shownDecades;
            image.setPixel(frame, image.height() - 1 - band, elementColour(level > 0 ? std::min(level, 1.0) : 0));
        }
    }
    return image;
}

QImage pictureToSave(const Answer& answer) {
    constexpr QSize soundSize(1200, 600);
    constexpr int pixelsPerLetter = 45;
    constexpr int smallestLetter = 12;
    if (answer.kind == AnswerKind::Sound)
        return soundPicture(answer.sound, soundSize);
    if (!answer.picture)
        fail("Only boxes, masks and sounds can be saved as a picture, and the answer is \"{}\".",
             answerKindNames.at(std::to_underlying(answer.kind)));
    const QImage photo = imageOfPixels(readImage(answer.picture->file, {}, std::identity()).pixels);
    QImage result(photo.size(), QImage::Format_RGB32);
    QPainter painter(&result);
    QFont font = painter.font();
    font.setPixelSize(std::max(smallestLetter, std::max(photo.width(), photo.height()) / pixelsPerLetter));
    painter.setFont(font);
    paintPhotoAnswer(painter, result.rect(), photo, answer);
    return result;
}

} // namespace

QImage imageOfPixels(const Tensor& pixels) {
    QImage image(static_cast<int>(pixels.dims[1]), static_cast<int>(pixels.dims[0]), QImage::Format_RGB888);
    const double scale = UINT8_MAX / whiteOf(pixels);
    const std::size_t rowLength = pixels.dims[1] * 3;
    for (int row = 0; row < image.height(); ++row) {
        const std::span line(image.scanLine(row), rowLength);
        if (pixels.type == dtype::uint8)
            std::ranges::copy(pixels.bytes.view().substr(row * rowLength, rowLength), line.begin());
        else
            for (auto&& [column, sample] : std::views::enumerate(line))
                sample = static_cast<uchar>(
                    std::fmin(std::fmax(pixels.numberAt(row * rowLength + column) * scale, 0), UINT8_MAX));
    }
    return image;
}

QColor colourOfClass(std::int64_t index) {
    // Steps of the golden angle keep neighbors apart.
    constexpr double goldenShare = 0.381966;
    return QColor::fromHsvF(static_cast<float>(std::fmod(0.55 + static_cast<double>(std::abs(index)) * goldenShare, 1)),
                            0.6F, 1);
}

void paintPhotoAnswer(QPainter& painter, const QRectF& area, const QImage& photo, const Answer& answer) {
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.drawImage(area, photo);
    if (!answer.picture)
        return;
    const PicturePlacement& placement = answer.picture->placement;
    const auto pointAt = [&](double x, double y) {
        return area.topLeft() + QPointF(x * area.width() / static_cast<double>(placement.own.width),
                                        y * area.height() / static_cast<double>(placement.own.height));
    };
    painter.setClipRect(area);
    if (!answer.regions.cells.empty()) {
        const QPointF end = pointAt(placement.ownX(static_cast<double>(placement.window.width)),
                                    placement.ownY(static_cast<double>(placement.window.height)));
        painter.drawImage(QRectF(pointAt(placement.ownX(0), placement.ownY(0)), end), regionsImage(answer));
    }

    const QFontMetricsF metrics(painter.font());
    const double thickness = std::max(2.0, metrics.height() / 8);
    for (const Detection& box : answer.boxes) {
        painter.setPen(QPen(colourOfClass(box.candidate.index), thickness));
        painter.drawRect(QRectF(pointAt(box.left, box.top), pointAt(box.right, box.bottom)));
    }
    QList<QRectF> taken;
    for (const Detection& box : answer.boxes) {
        const QString text =
            toDisplayText(formatted("{} {:.0f} %", box.candidate.title(), 100 * box.candidate.probability));
        const QSizeF size(metrics.horizontalAdvance(text) + 3 * thickness, metrics.height());
        const QRectF label =
            placeForLabel({pointAt(box.left, box.top) - QPointF(thickness / 2, size.height()), size}, area, taken);
        if (label.isNull())
            continue;
        taken.append(label);
        painter.fillRect(label, colourOfClass(box.candidate.index));
        painter.setPen(Qt::black);
        painter.drawText(label, Qt::AlignCenter, text);
    }
}

QImage soundPicture(const Sound& sound, QSize size) {
    QImage image(size, QImage::Format_RGB32);
    image.fill(elementColour(0));
    if (sound.samples.empty() || image.isNull())
        return image;
    QPainter painter(&image);
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    const int split = size.height() / 3;
    paintWaveform(painter, {0, 0, size.width(), split}, sound.samples);
    painter.drawImage(QRect(0, split, size.width(), size.height() - split),
                      spectrogramImage(sound.samples, size.width()));
    return image;
}

void saveAnswer(const Answer& answer, const std::filesystem::path& path) {
    if (isSoundFile(path)) {
        if (answer.kind != AnswerKind::Sound)
            fail("The answer is no sound, so it cannot be saved as {}.", path.string());
        if (answer.sound.rate == 0)
            fail("Nothing says at which rate the sound plays. Name it with a setting, as in sampling_rate=22050.");
        return writeSound(path, answer.sound);
    }
    if (!hasExtension(path, ".png"))
        fail("An answer is saved as .png, or a sound as .wav, .flac or .ogg, and {} is none of those.", path.string());
    QBuffer bytes;
    if (!pictureToSave(answer).save(&bytes, "PNG"))
        fail("Cannot make a picture for {}.", path.string());
    writeFile(path, bytes.data().toStdString());
}

} // namespace graft
