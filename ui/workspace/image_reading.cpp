#include "ui/workspace/image_reading.h"

#include "core/io/state_folder.h"
#include "core/model/error.h"

#include <QImageReader>

namespace graft {

Tensor readImage(const std::filesystem::path& path, ImageOptions::Fit fit,
                 const std::function<PictureSize(PictureSize)>& sizeFor) {
    constexpr std::int64_t longestSide = 16384;
    QImageReader reader(pathText(path));
    reader.setAutoTransform(true);
    reader.setDecideFormatFromContent(true);
    QImage image = reader.read().convertToFormat(QImage::Format_RGB32);
    if (image.isNull())
        fail("It cannot be read as an image: {}.", reader.errorString().toStdString());
    const PictureSize wanted = sizeFor({image.height(), image.width()});
    if (std::min(wanted.height, wanted.width) < 1 || std::max(wanted.height, wanted.width) > longestSide)
        fail("The sides of an image must be from 1 to {}.", longestSide);

    const QSize size(static_cast<int>(wanted.width), static_cast<int>(wanted.height));
    const auto middle = [](QSize inner, QSize outer) {
        return QRect(QPoint(outer.width() - inner.width(), outer.height() - inner.height()) / 2, inner);
    };
    if (fit == ImageOptions::Fit::Crop)
        image = image.copy(middle(size.scaled(image.size(), Qt::KeepAspectRatio).expandedTo({1, 1}), image.size()));
    image = image.scaled(size, fit == ImageOptions::Fit::Pad ? Qt::KeepAspectRatio : Qt::IgnoreAspectRatio,
                         Qt::SmoothTransformation);
    // What lies outside a copy is black.
    image = image.copy(middle(size, image.size())).convertToFormat(QImage::Format_RGB888);
    std::string bytes;
    for (int row = 0; row < image.height(); ++row)
        bytes.append(reinterpret_cast<const char*>(image.constScanLine(row)),
                     3 * static_cast<std::size_t>(image.width()));
    return {dtype::uint8, {wanted.height, wanted.width, 3}, Bytes(std::move(bytes))};
}

} // namespace graft
