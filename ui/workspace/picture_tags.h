#pragma once

#include <QImage>

namespace graft {

// What the tags of a picture file say and Qt does not heed.

/// The picture turned as the EXIF data in the bytes of its PNG or WebP file says. Qt does that only for JPEG and TIFF.
QImage withExifOrientation(const QImage& image, QByteArrayView file);

/// Throws if `image`, which may be null, is not all that a TIFF file holds: Qt cuts some kinds to 8 bits, drops their
/// transparency or ignores their sign. It accepts files of other formats.
void requireWholeTiff(const QImage& image, QByteArrayView file);

} // namespace graft
