#pragma once

#include "core/quantize/quantize_study.h"

namespace graft {

struct DescribedVersion {
    ModelVersion version;
    std::vector<std::string> sentences;
    /// How many layers run as integer kernels. May be empty.
    std::string kernels;
};

struct RankedLayer {
    NodeId node;
    std::string name;
    /// The first of its ladder.
    Form firstForm = Form::Float;
    /// Its share of the error that all layers put into the outputs.
    double harm = 0;
    /// What its first form saves in a run, if both kernels were seen.
    std::optional<double> savedMs;

    bool operator==(const RankedLayer&) const = default;
    std::string savedText() const;
    /// Whether that form keeps it from the integers, which its first form would use.
    bool computesInFloatAs(Form form) const {
        return form == Form::Float || (form != firstForm && !wantsIntegerKernel(form));
    }
};

/// What a study has found so far, as plain data that any thread may show.
struct QuantizeFindings {
    /// The layers must have been ranked. It starts with the original.
    explicit QuantizeFindings(const QuantizeStudy& study);
    void add(const QuantizeStudy& study, ModelVersion version);

    std::vector<DescribedVersion> versions;
    /// The place of the version that the search ended on.
    std::size_t found = 0;
    std::vector<RankedLayer> layers;
    /// None without samples.
    std::optional<LossMeasure> measure;
    double allowedLoss = 0;
    bool isForCpu = true;

    Forms firstForms() const;
    /// The places of the layers, the most harmful first.
    std::vector<std::size_t> ranking() const;

    struct Column {
        std::string title;
        std::function<std::string(const ModelVersion&)> textFor;
        std::function<double(const ModelVersion&)> numberFor;
    };
    /// The figures that apply to these versions: size, latency, and those of the answers.
    std::vector<Column> columns() const;
};

} // namespace graft
