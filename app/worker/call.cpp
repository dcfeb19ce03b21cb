#include "app/worker/call.h"

#include "app/worker/values.h"
#include "core/base/error.h"

namespace graft {

OrtCall::OrtCall(const message::Call& call, const DatumCodec& codec, const HeldOutputs& held) {
    m_data.reserve(call.feeds().size());
    for (const message::Call::Feed& feed : call.feeds()) {
        const Datum& datum = m_data.emplace_back(codec.read(feed.datum(), DatumCodec::Files::Borrowed));
        // The runtime crashes on an empty optional, and takes an omitted input for one.
        if (datum.kind == Datum::Kind::EmptyOptional)
            continue;
        m_inputNames.push_back(feed.name().c_str());
        m_inputs.push_back(m_fed.emplace_back(toValue(datum)));
    }
    for (const message::Call::Held& feed : call.held_feeds()) {
        const auto found = held.find(feed.key());
        if (found == held.end())
            fail("The runtime no longer holds the value for the input \"{}\".", feed.name());
        m_inputNames.push_back(feed.name().c_str());
        m_inputs.push_back(found->second.value);
    }
    for (const std::string& name : call.fetch())
        m_outputNames.push_back(name.c_str());
    for (const message::Call::Held& output : call.hold())
        m_outputNames.push_back(output.name().c_str());
}

std::vector<Ort::Value> OrtCall::runOn(Ort::Session& session) const {
    // The C++ wrapper of this call takes only inputs that the caller owns.
    std::vector<OrtValue*> outputs(m_outputNames.size());
    Ort::ThrowOnError(Ort::GetApi().Run(session, nullptr, m_inputNames.data(), m_inputs.data(), m_inputs.size(),
                                        m_outputNames.data(), m_outputNames.size(), outputs.data()));
    std::vector<Ort::Value> values;
    values.reserve(outputs.size());
    for (OrtValue* output : outputs)
        values.emplace_back(output);
    return values;
}

} // namespace graft
