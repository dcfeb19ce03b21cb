#pragma once

#include "core/document/document.h"
#include "core/document/run_settings.h"

namespace graft {

/// What the user has chosen for the runs of a document. Each change is remembered for the next time that the model is
/// opened.
class RunSetup : public QObject {
    Q_OBJECT

public:
    RunSetup(Document& document, ImageReader readImage);

    const RunSettings& settings() const { return m_settings; }
    /// For a run of the model by itself.
    InputSpec inputSpec() const;
    /// The same with all of the sample: a second one that is to be compared with it, and what is meant for an encoder.
    InputSpec sampleSpec() const;
    /// Read anew, so that they are as the files are now. Throws if the user's choices do not fit.
    Shared<Companions> companionsFor(const Model& model, const std::filesystem::path& path) const;
    const ImageReader& imageReader() const { return m_readImage; }

    /// For what changes values: the inputs and the runtime's options.
    void changeComputation(const std::function<void(RunSettings&)>& change);
    /// For what changes no value: breakpoints, watches and labels.
    void changeSettings(const std::function<void(RunSettings&)>& change);

Q_SIGNALS:
    /// After either kind of change.
    void changed();
    void computationChanged();
    void notice(const QString& text, bool isRefusal);

private:
    void store();

    Document& m_document;
    ImageReader m_readImage;
    std::shared_ptr<TokenizerProcess> m_tokenizers;
    RunSettings m_settings;
    /// As the file has it. The settings are stored in its names, since edits may yet be discarded.
    Model m_savedModel;
    bool m_hasToldOfFailure = false;
};

} // namespace graft
