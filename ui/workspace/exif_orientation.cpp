#include "ui/workspace/exif_orientation.h"

#include <QTransform>
#include <QtEndian>

namespace graft {
namespace {

/// 0 if it does not lie within the bytes.
template <class Number>
qsizetype numberAt(QByteArrayView bytes, qsizetype offset, bool isBigEndian) {
    if (offset + static_cast<qsizetype>(sizeof(Number)) > bytes.size())
        return 0;
    return isBigEndian ? qFromBigEndian<Number>(bytes.data() + offset)
                       : qFromLittleEndian<Number>(bytes.data() + offset);
}

/// Both formats are lists of chunks, each of which starts with its name and its size, in either order.
QByteArrayView exifChunk(QByteArrayView file) {
    const bool isPng = file.startsWith("\x89PNG");
    if (!isPng && !file.startsWith("RIFF"))
        return {};
    constexpr qsizetype chunkHeader = 8;
    constexpr qsizetype pngHeader = 8;
    constexpr qsizetype riffHeader = 12;
    constexpr qsizetype pngChecksum = 4;
    for (qsizetype at = isPng ? pngHeader : riffHeader; at + chunkHeader <= file.size();) {
        const QByteArrayView name = file.sliced(isPng ? at + 4 : at, 4);
        const qsizetype size = numberAt<quint32>(file, isPng ? at : at + 4, isPng);
        if (name == "eXIf" || name == "EXIF")
            return file.mid(at + chunkHeader, size);
        at += chunkHeader + size + (isPng ? pngChecksum : size % 2);
    }
    return {};
}

/// From 1 to 8, or 0 if there is none. EXIF data is laid out as a TIFF file.
qsizetype orientationIn(QByteArrayView exif) {
    constexpr qsizetype orientationTag = 0x0112;
    constexpr qsizetype entrySize = 12;
    constexpr qsizetype valueOffset = 8;
    if (constexpr QByteArrayView jpegMarker("Exif\0\0", 6); exif.startsWith(jpegMarker))
        exif = exif.sliced(jpegMarker.size());
    const bool isBigEndian = exif.startsWith("MM");
    const qsizetype directory = numberAt<quint32>(exif, 4, isBigEndian);
    const qsizetype entries = numberAt<quint16>(exif, directory, isBigEndian);
    for (qsizetype index = 0; index < entries; ++index) {
        const qsizetype entry = directory + 2 + index * entrySize;
        if (numberAt<quint16>(exif, entry, isBigEndian) == orientationTag)
            return numberAt<quint16>(exif, entry + valueOffset, isBigEndian);
    }
    return 0;
}

} // namespace

QImage withExifOrientation(const QImage& image, QByteArrayView file) {
    struct Turn {
        bool mirrorsFirst;
        int clockwiseDegrees;
    };
    static const std::map<qsizetype, Turn> turns{{2, {true, 0}},   {3, {false, 180}}, {4, {true, 180}},
                                                 {5, {true, 270}}, {6, {false, 90}},  {7, {true, 90}},
                                                 {8, {false, 270}}};
    const auto found = turns.find(orientationIn(exifChunk(file)));
    if (found == turns.end())
        return image;
    const auto [mirrorsFirst, degrees] = found->second;
    const QImage mirrored = mirrorsFirst ? image.transformed(QTransform::fromScale(-1, 1)) : image;
    return mirrored.transformed(QTransform().rotate(degrees));
}

} // namespace graft
