#include "core/document/run_setup.h"

#include "core/answers/answer_reading.h"
#include "core/companions/tokenizer_process.h"
#include "core/generation/model_parts.h"

namespace graft {

RunSetup::RunSetup(Document& document, ImageReader readImage)
    : m_document(document),
      m_readImage(std::move(readImage)),
      m_tokenizers(std::make_shared<TokenizerProcess>()),
      m_settings(readRunSettings(document.path(), document.model())),
      m_savedModel(document.model()) {
    connect(&document, &Document::saved, this, [this] {
        m_savedModel = m_document.model();
        store();
    });
}

void RunSetup::changeComputation(const std::function<void(RunSettings&)>& change) {
    changeSettings(change);
    Q_EMIT computationChanged();
}

void RunSetup::changeSettings(const std::function<void(RunSettings&)>& change) {
    // On a copy, so that a change which throws leaves the settings as they were.
    RunSettings settings = m_settings;
    change(settings);
    m_settings = std::move(settings);
    store();
    Q_EMIT changed();
}

void RunSetup::store() {
    try {
        writeRunSettings(m_document.path(), m_savedModel, m_document.model(), m_settings);
    } catch (const Error& error) {
        if (!std::exchange(m_hasToldOfFailure, true))
            Q_EMIT notice(QString("Inputs and breakpoints will not be remembered. ") + error.what(), true);
    }
}

Shared<Companions> RunSetup::companionsFor(const Model& model, const std::filesystem::path& path) const {
    return std::make_shared<Companions>(model, path, m_settings.companions, m_tokenizers);
}

InputSpec RunSetup::inputSpec() const {
    InputSpec spec = sampleSpec();
    spec.pass = m_settings.inputs().pass;
    if (spec.texts.empty() && spec.files.empty())
        return spec;
    if (isDecoderOfPair(m_document.model())) {
        spec.texts.clear();
        spec.files.clear();
    }
    try {
        takeSecondSample(m_document.model(), m_document.shapes(), spec);
    } catch (const Error& error) {
        spec.fault = error.what();
    }
    return spec;
}

InputSpec RunSetup::sampleSpec() const {
    const InputChoices& choices = m_settings.inputs();
    InputSpec spec{.set = choices.set,
                   .dims = choices.dims,
                   .seed = choices.seed,
                   .image = choices.image,
                   .readImage = m_readImage,
                   .texts = choices.texts,
                   .files = choices.files};
    try {
        spec.foundCompanions = companionsFor(m_document.model(), m_document.path());
    } catch (const Error& error) {
        spec.fault = error.what();
    }
    for (const auto& [id, given] : choices.given)
        if (m_document.model().isInput(id))
            spec.given.emplace_back(m_document.model().value(id).name, given);
    return spec;
}

} // namespace graft
