#pragma once

#include "core/tensor/reduction.h"
#include "core/tensor/slice.h"
#include "core/tensor/statistics.h"

#include <QImage>

namespace graft {

enum class TensorMode : std::uint8_t { Table, HeatMap, Maps, MapsLast, Image, Line, Histogram, Top };
constexpr std::array tensorModeNames{"Table", "Heat map", "Feature maps", "Maps, channels last",
                                     "Image", "Line",     "Histogram",    "Top 20"};

bool suits(TensorMode mode, const Tensor& tensor);
/// What shows most at a glance.
TensorMode glanceMode(const Tensor& tensor);

/// All that it takes to draw a slice of a tensor in one mode. Making it reads every element, so it is for another
/// thread.
struct Depiction {
    Depiction() = default;
    /// `whole` are the tensor's statistics, if they are known.
    Depiction(const Tensor& tensor, Slice chosen, TensorMode wanted, const Statistics* whole, const Progress& progress);

    Slice slice;
    Tensor part;
    TensorMode mode = TensorMode::Table;
    Statistics statistics;
    Histogram histogram;
    /// Of the pictures and the line.
    Planes planes;
    /// For integers they hold offsets from the least element, except in an image.
    Reduced cells;
    std::vector<QImage> pictures;
    QString caption;
    std::vector<std::size_t> largest;

    /// The first element of the part that a pixel of a picture stands for.
    std::size_t elementAt(std::size_t picture, QPoint pixel) const;
    /// "[0, 3]  0.25".
    QString textOf(std::size_t element) const;

private:
    void paintMaps(const Progress& progress);
    QString scaleText(double low, double high) const;
    void paintImage(const Progress& progress);
};

/// A sequence as a line for each item, or a map as its keys and values, in a tensor of texts.
Tensor listingOf(const Datum& datum);

} // namespace graft
