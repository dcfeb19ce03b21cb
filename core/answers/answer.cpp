#include "core/answers/answer.h"

#include "core/base/json.h"
#include "core/base/text.h"

namespace graft {
namespace {

QJsonObject candidateJson(const Candidate& candidate) {
    return {{"index", static_cast<qint64>(candidate.index)},
            {"label", candidate.label.empty() ? QJsonValue() : json(candidate.label)},
            {"probability", candidate.probability}};
}

std::vector<std::string> rankingLines(const Answer& answer) {
    const bool ranksTokens = answer.kind == AnswerKind::NextToken || answer.kind == AnswerKind::MaskedTokens;
    std::vector<std::string> lines;
    for (const Ranking& ranking : answer.rankings) {
        if (!ranking.subject.empty())
            lines.push_back(ranking.subject + ":");
        for (const Candidate& each : ranking.top)
            lines.push_back(formatted("{:>9}  {}", percentText(each.probability),
                                      ranksTokens ? "\"" + each.label + "\"" : each.title()));
    }
    return lines;
}

} // namespace

std::string Candidate::title() const {
    return label.empty() ? formatted("class {}", index) : label;
}

double Detection::overlapWith(const Detection& other) const {
    const double width = std::min(right, other.right) - std::max(left, other.left);
    const double height = std::min(bottom, other.bottom) - std::max(top, other.top);
    if (width <= 0 || height <= 0)
        return 0;
    const auto area = [](const Detection& box) { return (box.right - box.left) * (box.bottom - box.top); };
    return width * height / (area(*this) + area(other) - width * height);
}

std::string percentText(double share) {
    return formatted("{:.1f} %", 100 * share);
}

std::string visibleToken(std::string_view piece) {
    if (!trimmed(piece).empty())
        return std::string(trimmed(piece));
    return joined(piece, "", [](char blank) { return blank == '\n' ? "↵" : "␣"; });
}

std::vector<std::string> Answer::lines() const {
    std::vector<std::string> result;
    switch (kind) {
    case AnswerKind::None:
        return {};
    case AnswerKind::TokenLabels:
        for (const Ranking& token : rankings)
            result.push_back(formatted("{:>9}  {:<10}  {}", percentText(token.top.front().probability),
                                       token.top.front().title(), token.subject));
        return result;
    case AnswerKind::Boxes:
        for (const Detection& box : boxes)
            result.push_back(formatted("{:>9}  {}  from ({:.0f}, {:.0f}) to ({:.0f}, {:.0f})",
                                       percentText(box.candidate.probability), box.candidate.title(), box.left, box.top,
                                       box.right, box.bottom));
        return boxes.empty() ? std::vector{brief()} : result;
    default:
        return rankings.empty() ? std::vector{brief()} : rankingLines(*this);
    }
}

std::string Answer::brief() const {
    switch (kind) {
    case AnswerKind::Span:
    case AnswerKind::Transcript:
        return "\"" + text + "\"";
    case AnswerKind::Boxes:
        if (boxes.empty())
            return "Nothing is found above the threshold.";
        return joined(boxes, ", ", [](const Detection& box) { return box.candidate.title(); });
    case AnswerKind::Sound:
        if (sound.rate == 0)
            return formatted("A sound of {}. Set its sampling_rate to time or save it.",
                             counted(sound.samples.size(), "sample"));
        return formatted("A sound of {:.2f} s at {} Hz.", sound.seconds(), sound.rate);
    case AnswerKind::Embedding:
        if (similarity)
            return formatted("Cosine similarity {:.4f}", *similarity);
        return formatted("An embedding of {}. Give a second sample to see how similar they are.",
                         counted(embedding.size(), "number"));
    default:
        if (rankings.empty())
            return kind == AnswerKind::MaskedTokens ? "The text has no mask token to fill in." : "";
        return joined(rankings, " ", [](const Ranking& ranking) {
            return ranking.top.empty() ? std::string() : ranking.top.front().title();
        });
    }
}

QJsonArray candidatesJson(std::span<const Candidate> candidates) {
    QJsonArray list;
    for (const Candidate& candidate : candidates)
        list.append(candidateJson(candidate));
    return list;
}

QJsonObject Answer::toJson() const {
    QJsonObject object{{"kind", json(answerKindNames.at(std::to_underlying(kind)))}};
    QJsonArray list;
    switch (kind) {
    case AnswerKind::Classes:
    case AnswerKind::NextToken:
    case AnswerKind::Masks:
        object["top"] = candidatesJson(rankings.front().top);
        break;
    case AnswerKind::MaskedTokens:
    case AnswerKind::TokenLabels:
        for (const Ranking& token : rankings)
            list.append(QJsonObject{{"token", json(token.subject)}, {"top", candidatesJson(token.top)}});
        object["tokens"] = list;
        break;
    case AnswerKind::Span:
    case AnswerKind::Transcript:
        object["text"] = json(text);
        break;
    case AnswerKind::Boxes:
        for (const Detection& box : boxes) {
            QJsonObject entry = candidateJson(box.candidate);
            entry["box"] = QJsonArray{box.left, box.top, box.right, box.bottom};
            list.append(entry);
        }
        object["boxes"] = list;
        break;
    case AnswerKind::Sound:
        object["samples"] = static_cast<qint64>(sound.samples.size());
        object["sampling_rate"] = sound.rate > 0 ? QJsonValue(sound.rate) : QJsonValue();
        break;
    case AnswerKind::Embedding:
        object["size"] = static_cast<qint64>(embedding.size());
        object["similarity"] = similarity ? QJsonValue(*similarity) : QJsonValue();
        break;
    case AnswerKind::None:
        break;
    }
    return object;
}

} // namespace graft
