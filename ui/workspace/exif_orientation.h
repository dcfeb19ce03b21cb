#pragma once

#include <QImage>

namespace graft {

/// The picture turned as the EXIF data in the bytes of its PNG or WebP file says. Qt does that only for JPEG and TIFF.
QImage withExifOrientation(const QImage& image, QByteArrayView file);

} // namespace graft
