#pragma once

#include "core/answers/answer.h"

#include <QImage>

class QPainter;

namespace graft {

/// From the pixels of a Picture.
QImage imageOfPixels(const Tensor& pixels);

/// The photo, filling `area`, with the answer's masks and boxes on it.
void paintPhotoAnswer(QPainter& painter, const QRectF& area, const QImage& photo, const Answer& answer);
/// The color in which that paints a class.
QColor colourOfClass(std::int64_t index);

/// The waveform above the spectrogram, with time running across.
QImage soundPicture(const Sound& sound, QSize size);

/// A `.png` file gets the photo with its boxes or masks, or the picture of a sound. A `.wav`, `.flac` or `.ogg` file
/// gets the sound itself. Throws if the answer has no such form.
void saveAnswer(const Answer& answer, const std::filesystem::path& path);

} // namespace graft
