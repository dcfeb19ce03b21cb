#include "ui/workspace/image_reading.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/io/pending_file.h"
#include "ui/workspace/picture_tags.h"

#include <QBuffer>
#include <QImageReader>
#include <QPainter>
#include <QRegularExpression>

namespace graft {
namespace {

/// Qt's own limit of 256 MB refuses the photos of a good camera. This takes 500 megapixels of 8 bits.
constexpr int maxMegabytes = 2048;
constexpr std::int64_t longestSide = 16384;

/// The format in which a picture is scaled without losing depth, and what its samples are.
struct Depth {
    QImage::Format format;
    int type;
};

Depth depthOf(const QImage& image) {
    const QPixelFormat pixel = image.pixelFormat();
    if (pixel.typeInterpretation() == QPixelFormat::FloatingPoint)
        return {QImage::Format_RGBX32FPx4, dtype::float32};
    if (image.format() == QImage::Format_Grayscale16 || image.depth() == 64)
        return {QImage::Format_RGBX64, findElementType("uint16")->number};
    return {QImage::Format_RGBX8888, dtype::uint8};
}

/// Qt would cut these to 8 bits.
void refuseDeepNetpbm(const QByteArray& bytes) {
    static const QRegularExpression header(R"(^P[2356](?:(?:\s|#[^\n]*\n)++(\d++)){3})");
    constexpr qsizetype longestHeader = 1024;
    if (header.match(QString::fromLatin1(bytes.left(longestHeader))).captured(1).toInt() > UINT8_MAX)
        fail("Graft reads PGM and PPM files of 8 bits, and this has more. Save it as PNG or TIFF.");
}

/// With a reader of its own, since Qt counts the pages of a TIFF only from the start of its device.
int pageCount(QByteArray bytes) {
    QBuffer buffer(&bytes);
    return QImageReader(&buffer).imageCount();
}

QImage decode(const std::filesystem::path& path, std::vector<std::string>& notes) {
    QByteArray bytes = QByteArray::fromStdString(readFile(path));
    refuseDeepNetpbm(bytes);
    QBuffer buffer(&bytes);
    QImageReader::setAllocationLimit(maxMegabytes);
    QImageReader reader(&buffer);
    reader.setAutoTransform(true);
    if (!reader.canRead())
        fail("It is not a picture in a format that Graft reads: PNG, JPEG, TIFF, WebP, BMP, GIF, PGM or PPM.");
    const QSize size = reader.size();
    QImage image = reader.read();
    requireWholeTiff(image, bytes);
    if (image.isNull()) {
        constexpr std::int64_t bytesPerPixel = 4;
        if (bytesPerPixel * size.width() * size.height() > std::int64_t{maxMegabytes} << 20)
            fail("Its {}×{} pixels take more than the {} MB that Graft decodes. Scale it down.", size.width(),
                 size.height(), maxMegabytes);
        fail("It is damaged, or is a kind of {} file that Graft cannot decode.",
             reader.format().toUpper().toStdString());
    }
    if (const int pages = pageCount(bytes); pages > 1)
        notes.push_back(formatted("holds {}, and the first is used", counted(pages, "picture")));
    return withExifOrientation(image, bytes);
}

bool hasTransparentPixel(const QImage& image) {
    if (!image.hasAlphaChannel())
        return false;
    const QImage alpha = image.convertToFormat(QImage::Format_Alpha8);
    for (int row = 0; row < alpha.height(); ++row)
        if (std::ranges::min(std::span(alpha.constScanLine(row), alpha.width())) < UINT8_MAX)
            return true;
    return false;
}

QImage laidOver(const QImage& image, Qt::GlobalColor background, QImage::Format format) {
    QImage result(image.size(), format);
    if (result.isNull())
        throw std::bad_alloc();
    result.fill(background);
    QPainter(&result).drawImage(result.rect(), image);
    return result;
}

bool isAllWhite(const QImage& image) {
    QImage white(image.size(), image.format());
    white.fill(Qt::white);
    return image == white;
}

QImage opaque(const QImage& image, ImageOptions::Background background, QImage::Format format,
              std::vector<std::string>& notes) {
    using enum ImageOptions::Background;
    if (!hasTransparentPixel(image))
        return image.convertToFormat(format);
    QImage result = laidOver(image, background == Black ? Qt::black : Qt::white, format);
    if (background != Auto)
        return result;
    const bool wouldVanish = isAllWhite(result);
    notes.push_back(formatted("has transparent parts, which are taken as {}", wouldVanish ? "black" : "white"));
    return wouldVanish ? laidOver(image, Qt::black, format) : result;
}

QImage fitted(QImage image, QSize size, ImageOptions::Fit fit) {
    const auto middle = [](QSize inner, QSize outer) {
        return QRect(QPoint(outer.width() - inner.width(), outer.height() - inner.height()) / 2, inner);
    };
    const QImage::Format format = image.format();
    if (fit == ImageOptions::Fit::Crop)
        image = image.copy(middle(size.scaled(image.size(), Qt::KeepAspectRatio).expandedTo({1, 1}), image.size()));
    image = image.scaled(size, fit == ImageOptions::Fit::Pad ? Qt::KeepAspectRatio : Qt::IgnoreAspectRatio,
                         Qt::SmoothTransformation);
    // What lies outside a copy is black.
    return image.convertToFormat(format).copy(middle(size, image.size()));
}

/// Without the fourth sample of each pixel.
Tensor samplesOf(const QImage& image, int type) {
    const auto sampleBytes = static_cast<std::size_t>(elementType(type).bits) / 8;
    std::string bytes;
    for (int row = 0; row < image.height(); ++row) {
        const auto* pixel = reinterpret_cast<const char*>(image.constScanLine(row));
        for (int column = 0; column < image.width(); ++column, pixel += 4 * sampleBytes)
            bytes.append(pixel, 3 * sampleBytes);
    }
    return {type, {image.height(), image.width(), 3}, Bytes(std::move(bytes))};
}

} // namespace

Picture readImage(const std::filesystem::path& path, const ImageOptions& options,
                  const std::function<PictureSize(PictureSize)>& sizeFor) {
    Picture picture;
    QImage image = decode(path, picture.notes);
    const PictureSize wanted = sizeFor({image.height(), image.width()});
    if (std::min(wanted.height, wanted.width) < 1 || std::max(wanted.height, wanted.width) > longestSide)
        fail("The sides of an image must be from 1 to {}.", longestSide);

    const Depth depth = depthOf(image);
    image = opaque(image, options.background, depth.format, picture.notes);
    const QSize size(static_cast<int>(wanted.width), static_cast<int>(wanted.height));
    image = fitted(std::move(image), size, options.fit);
    if (image.size() != size)
        throw std::bad_alloc();
    picture.pixels = samplesOf(image, depth.type);
    return picture;
}

} // namespace graft
