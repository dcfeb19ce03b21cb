#include "ui/workspace/picture_tags.h"

#include "core/base/error.h"
#include "core/base/text.h"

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

enum class Tag : std::uint16_t {
    BitsPerSample = 258,
    Orientation = 274,
    SamplesPerPixel = 277,
    ExtraSamples = 338,
    SampleFormat = 339,
};

/// The first 16-bit number of a tag of the first picture, or 0 if there is none. EXIF data is laid out as TIFF is.
qsizetype tagIn(QByteArrayView tiff, Tag tag) {
    constexpr qsizetype entrySize = 12;
    constexpr qsizetype countOffset = 4;
    constexpr qsizetype valueOffset = 8;
    constexpr qsizetype maxInEntry = 2;
    if (constexpr QByteArrayView jpegMarker("Exif\0\0", 6); tiff.startsWith(jpegMarker))
        tiff = tiff.sliced(jpegMarker.size());
    const bool isBigEndian = tiff.startsWith("MM");
    const qsizetype directory = numberAt<quint32>(tiff, 4, isBigEndian);
    const qsizetype entries = numberAt<quint16>(tiff, directory, isBigEndian);
    for (qsizetype index = 0; index < entries; ++index) {
        const qsizetype entry = directory + 2 + index * entrySize;
        if (numberAt<quint16>(tiff, entry, isBigEndian) != std::to_underlying(tag))
            continue;
        const bool isInEntry = numberAt<quint32>(tiff, entry + countOffset, isBigEndian) <= maxInEntry;
        const qsizetype value = entry + valueOffset;
        return numberAt<quint16>(tiff, isInEntry ? value : numberAt<quint32>(tiff, value, isBigEndian), isBigEndian);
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
    const auto found = turns.find(tagIn(exifChunk(file), Tag::Orientation));
    if (found == turns.end())
        return image;
    const auto [mirrorsFirst, degrees] = found->second;
    const QImage mirrored = mirrorsFirst ? image.transformed(QTransform::fromScale(-1, 1)) : image;
    return mirrored.transformed(QTransform().rotate(degrees));
}

void requireWholeTiff(const QImage& image, QByteArrayView file) {
    if (!file.startsWith(QByteArrayView("II*\0", 4)) && !file.startsWith(QByteArrayView("MM\0*", 4)))
        return;
    constexpr qsizetype signedFormat = 2;
    const bool isSigned = tagIn(file, Tag::SampleFormat) == signedFormat;
    const bool hasAlpha = tagIn(file, Tag::ExtraSamples) != 0;
    const qsizetype bits = tagIn(file, Tag::BitsPerSample);
    const bool keptDepth = bits <= 8 || image.format() == QImage::Format_Grayscale16 || image.depth() >= 64;
    if (isSigned || !keptDepth || (hasAlpha && !image.isNull() && !image.hasAlphaChannel()))
        fail("Graft cannot decode all of this kind of TIFF, with {} of {} {}bits{}. Save it as PNG or as a .npy array.",
             counted(tagIn(file, Tag::SamplesPerPixel), "channel"), bits, isSigned ? "signed " : "",
             hasAlpha ? " and transparency" : "");
}

} // namespace graft
