#include "app/worker/call.h"

#include "app/worker/values.h"

namespace graft {

OrtCall::OrtCall(const message::Call& call, const DatumCodec& codec) {
    m_data.reserve(call.feeds().size());
    for (const message::Call::Feed& feed : call.feeds()) {
        const Datum& datum = m_data.emplace_back(codec.read(feed.datum(), DatumCodec::Files::Borrowed));
        // The runtime crashes on an empty optional, and takes an omitted input for one.
        if (datum.kind == Datum::Kind::EmptyOptional)
            continue;
        m_inputNames.push_back(feed.name().c_str());
        m_inputs.push_back(toValue(datum));
    }
    for (const std::string& name : call.fetch())
        m_outputNames.push_back(name.c_str());
}

std::vector<Ort::Value> OrtCall::runOn(Ort::Session& session) const {
    return session.Run({}, m_inputNames.data(), m_inputs.data(), m_inputs.size(), m_outputNames.data(),
                       m_outputNames.size());
}

} // namespace graft
