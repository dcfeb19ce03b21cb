#pragma once

#include "core/quantize/calibration.h"

namespace graft {

/// A calibrated model, from which a version with any forms for its layers is made without running it again.
class VersionMaker {
public:
    /// Smooths and calibrates `prepared`.
    VersionMaker(Model prepared, const QuantizeOptions& options, std::span<const ShelvedSample> samples,
                 Runtime& runtime, Shelf& shelf, const Progress& progress);

    /// It computes what the original does, in float.
    const Model& floatModel() const { return m_model; }
    const std::vector<Layer>& layers() const { return m_layers; }
    const Ladder& ladder(std::size_t layer) const { return m_ladders[layer]; }
    /// The form of each layer on that step of its ladder.
    Forms formsAt(std::size_t step) const;
    std::size_t smoothedCount() const { return m_smoothedCount; }

    Model write(const Forms& forms, const Progress& progress);

    /// The multiplications of a layer over the samples.
    double workOf(std::size_t layer) const { return m_calibration.work[layer]; }
    /// The power of the error that a form adds to the layer's own output, as a share of that output's.
    double noiseOf(std::size_t layer, Form form, const Progress& progress);

private:
    void findLayersAndLadders();
    const StoredWeight* weightOf(std::size_t layer, Form form, const Progress& progress);

    Model m_model;
    const QuantizeOptions& m_options;
    std::vector<Layer> m_layers;
    std::vector<Ladder> m_ladders;
    /// For a table: the product that has the same weight, whose blocks it can read.
    std::map<std::size_t, std::size_t> m_tiedProducts;
    std::size_t m_smoothedCount = 0;
    Calibration m_calibration;
    /// Those of other forms than the first, which are rounded when they are first needed.
    std::map<std::pair<decltype(Layer().weightKey()), Form>, Shared<StoredWeight>> m_laterWeights;
};

} // namespace graft
