#include "core/answers/answer_choice.h"

#include "core/base/text.h"
#include "core/companions/class_names.h"
#include "core/companions/setting_reader.h"
#include "core/model/type_text.h"
#include "core/samples/file_routing.h"
#include "core/samples/generated_inputs.h"
#include "core/samples/input_conventions.h"
#include "core/samples/text_input.h"

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

using enum AnswerKind;

constexpr std::string_view embeddingWords = "embed hidden pool feature";

QString architectureOf(const Companions& companions) {
    return companions.read(Companions::File::Config).value("architectures")[0].toString();
}

/// [n], [batch, n], or [batch, n, 1, 1]. Returns n, or 0 for another shape.
std::int64_t rowLength(const Dims& dims) {
    if (dims.empty() || !std::ranges::all_of(dims | std::views::drop(2), [](std::int64_t size) { return size == 1; }))
        return 0;
    return dims[std::min<std::size_t>(1, dims.size() - 1)];
}

bool isSoundShaped(const Dims& dims) {
    return !dims.empty() &&
           std::ranges::count_if(dims | std::views::drop(1), [](std::int64_t size) { return size != 1; }) <= 1;
}

class AnswerChooser {
public:
    AnswerChooser(const Model& model, std::vector<OutputView> outputs, SampleKinds sample, const Companions& companions)
        : m_model(model),
          m_outputs(std::move(outputs)),
          m_sample(sample),
          m_companions(companions),
          m_architecture(architectureOf(companions)),
          m_labelCount(ClassNames::of(companions).count()) {}

    AnswerChoice likeliest() const {
        for (const AnswerKind kind :
             {Boxes, Span, Transcript, MaskedTokens, NextToken, TokenLabels, Masks, Classes, Sound, Embedding})
            for (const OutputView& output : ordered(kind))
                if (canGive(output, kind) && isMeantFor(output, kind))
                    return {kind, output};
        return {};
    }

    std::optional<AnswerChoice> ofKind(AnswerKind kind) const {
        for (const bool needsSign : {true, false})
            for (const OutputView& output : ordered(kind))
                if (canGive(output, kind) && (!needsSign || isMeantFor(output, kind)))
                    return AnswerChoice{kind, output};
        return std::nullopt;
    }

private:
    /// An embedding that the model has pooled itself comes first. BERT's pooler is no such one: it was trained to tell
    /// whether one sentence follows another. A user who chooses a pooling means an output that has yet to be pooled.
    std::vector<OutputView> ordered(AnswerKind kind) const {
        std::vector<OutputView> outputs = m_outputs;
        if (kind != Embedding)
            return outputs;
        const bool takesTokens = bool(tokenInputOf(m_model));
        const bool isPoolingChosen = m_companions.choices().settings.contains("pooling");
        enum class Preference : std::uint8_t { ToBePooledAsChosen, PooledByModel, Unpooled, BertsPooler };
        const auto preferenceFor = [=](const OutputView& output) {
            if (isPoolingChosen && output.dims.size() == 3)
                return Preference::ToBePooledAsChosen;
            if (takesTokens && output.isNamed("pooler"))
                return Preference::BertsPooler;
            return output.dims.size() <= 2 ? Preference::PooledByModel : Preference::Unpooled;
        };
        std::ranges::stable_sort(outputs, {}, preferenceFor);
        return outputs;
    }

    /// Whether such an answer can be read from it at all.
    bool canGive(const OutputView& output, AnswerKind kind) const {
        const std::size_t rank = output.dims.size();
        if (!output.isFloat())
            return kind == Masks && m_sample.hasPicture && elementType(output.type).isInteger() && rank >= 3;
        switch (kind) {
        case Classes:
            return rowLength(output.dims) != 0;
        case NextToken:
            return m_sample.hasText && (rank == 2 || rank == 3);
        case MaskedTokens:
        case TokenLabels:
            return m_sample.hasText && rank == 3;
        case Span:
            return m_sample.hasText && rank == 2 && output.isNamed("start");
        case Transcript:
            return rank == 3;
        case Boxes:
            return m_sample.hasPicture && (rank == 2 || rank == 3) &&
                   (m_companions.isFromUltralytics() || output.dims.back() == 4);
        case Masks:
            return m_sample.hasPicture && (rank == 3 || rank == 4);
        case Sound:
            return isSoundShaped(output.dims);
        default:
            return rank >= 1;
        }
    }

    /// Whether its name, its shape or the companions say that it should be.
    bool isMeantFor(const OutputView& output, AnswerKind kind) const {
        const bool isHidden = output.isNamed(embeddingWords);
        switch (kind) {
        case Classes:
            return holdsClassScores(m_model, output, m_companions) &&
                   (m_companions.metadata("task") == "classify" || !m_companions.isFromUltralytics());
        case NextToken:
            return !isHidden && isCausalModel(m_model, m_companions);
        case MaskedTokens:
            return !isHidden && m_architecture.endsWith("ForMaskedLM");
        case TokenLabels:
            return !isHidden &&
                   (m_architecture.endsWith("ForTokenClassification") || output.dims.back() == m_labelCount);
        case Span:
            return output.isNamed("start_logits");
        case Transcript:
            return !isHidden && m_architecture.endsWith("ForCTC");
        case Boxes:
            return isMeantForBoxes(output);
        case Masks:
            return !isHidden && output.dims.size() == 4 && rowLength(output.dims) == 0 &&
                   (m_architecture.endsWith("ForSemanticSegmentation") || output.dims[1] == m_labelCount ||
                    output.isNamed("mask segment"));
        case Sound:
            return !isHidden && output.isNamed("wav audio speech");
        default:
            return isHidden;
        }
    }

    /// Exporters write the four numbers of a box in many ways, so only the known ones count.
    bool isMeantForBoxes(const OutputView& output) const {
        if (m_companions.isFromUltralytics())
            return std::ranges::contains(std::array{"detect", "segment", "pose"}, m_companions.metadata("task"));
        const auto hasOutput = [this](std::string_view words) {
            return std::ranges::any_of(m_outputs, [words](const OutputView& each) { return each.isNamed(words); });
        };
        if (output.dims.size() == 2)
            return output.isNamed("box") && hasOutput("score") && hasOutput("label");
        return m_architecture.endsWith("ForObjectDetection") || output.name == "pred_boxes";
    }

    const Model& m_model;
    std::vector<OutputView> m_outputs;
    SampleKinds m_sample;
    const Companions& m_companions;
    QString m_architecture;
    std::int64_t m_labelCount;
};

} // namespace

bool OutputView::isNamed(std::string_view words) const {
    return std::ranges::any_of(splitList(words, ' '), [this](std::string_view word) { return name.contains(word); });
}

std::vector<ValueId> answerOutputs(const Model& model) {
    std::vector<ValueId> outputs = modelOutputs(model);
    std::erase_if(outputs,
                  [&model](ValueId id) { return !id || lowerCase(model.value(id).name).starts_with("present"); });
    return outputs;
}

std::vector<OutputView> viewsBeforeRun(const Model& model, const Shapes& shapes) {
    std::vector<OutputView> views;
    for (const ValueId id : answerOutputs(model)) {
        const Value& value = model.value(id);
        const onnx::TypeProto* type = shapes.type(id);
        if (!shapeOf(type) && value.declared)
            type = &value.declared->type();
        if (shapeOf(type))
            views.emplace_back(id, lowerCase(value.name), elementTypeOf(type), declaredSizes(*type));
    }
    return views;
}

std::vector<OutputView> viewsAfterRun(const Model& model, const ValueData& values) {
    std::vector<OutputView> views;
    for (const ValueId id : answerOutputs(model)) {
        const auto found = values.find(id);
        if (found == values.end() || found->second.kind != Datum::Kind::Tensor)
            continue;
        const Tensor& tensor = found->second.tensor;
        views.emplace_back(id, lowerCase(model.value(id).name), tensor.type, tensor.dims, &tensor);
    }
    return views;
}

AnswerChoice chooseAnswer(const Model& model, std::vector<OutputView> outputs, SampleKinds sample,
                          const Companions& companions) {
    SettingReader settings(companions, {});
    if (const std::string name = settings.text("output"); !name.empty()) {
        std::erase_if(outputs, [&](const OutputView& output) { return model.value(output.id).name != name; });
        if (outputs.empty())
            settings.refuse("output", "names no output of the model");
    }
    const AnswerChooser chooser(model, std::move(outputs), sample, companions);
    const std::string wanted = lowerCase(settings.text("answer"));
    if (wanted.empty() || wanted == "auto")
        return chooser.likeliest();
    const auto named = std::ranges::find(answerKindNames, wanted);
    if (named == answerKindNames.end())
        settings.refuse("answer", "is none of " + joined(answerKindNames, ", "));
    const auto kind = static_cast<AnswerKind>(named - answerKindNames.begin());
    if (kind == None)
        return {};
    const std::optional<AnswerChoice> choice = chooser.ofKind(kind);
    if (!choice)
        settings.refuse("answer", "cannot be read from these outputs, for this kind of input");
    return *choice;
}

std::string squashingOpOf(const Model& model, ValueId id) {
    // A broken model may have a cycle of such nodes.
    constexpr int maxSteps = 16;
    for (int step = 0; step < maxSteps && id && model.producer(id); ++step) {
        const Node& node = model.node(model.producer(id));
        if (node.isOneOf("Softmax Sigmoid LogSoftmax"))
            return node.opType();
        if (!node.isOneOf("Identity Cast Reshape Flatten Squeeze Unsqueeze QuantizeLinear DequantizeLinear"))
            break;
        id = node.input(0);
    }
    return {};
}

bool holdsClassScores(const Model& model, const OutputView& output, const Companions& companions) {
    const std::int64_t length = rowLength(output.dims);
    if (!output.isFloat() || length == 0 || output.isNamed(embeddingWords) || output.isNamed("start_logits end_logits"))
        return false;
    if (length == ClassNames::of(companions).count() || !companions.choices().labels.empty())
        return true;
    if (length == 1 || (output.dims.size() == 1 && !output.isNamed("logit prob")))
        return false;
    if (squashingOpOf(model, output.id).contains("Softmax") ||
        output.isNamed("logit prob class score prediction softmax"))
        return true;
    const bool isOfHiddenSize = companions.read(Companions::File::Config).value("hidden_size").toInteger() == length;
    return !isOfHiddenSize && modelOutputs(model).size() == 1 && !pictureInputsOf(model).empty();
}

bool isCausalModel(const Model& model, const Companions& companions) {
    const QString architecture = architectureOf(companions);
    const auto isPast = [&model](ValueId id) {
        return conventionOf(model.value(id).name).meaning == InputConvention::Meaning::Past;
    };
    return architecture.endsWith("ForCausalLM") || architecture.endsWith("LMHeadModel") ||
           std::ranges::any_of(requiredInputs(model), isPast);
}

} // namespace graft
