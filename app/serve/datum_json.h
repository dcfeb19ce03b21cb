#pragma once

#include "core/model/tensor.h"

#include <QJsonObject>

#include <atomic>

namespace graft::serve {

/// Values as the protocol has them. The bytes of a large tensor cross as a file, which the other side maps.
class DatumJson {
public:
    /// With an empty `folder` all bytes stay in the messages.
    explicit DatumJson(std::filesystem::path folder) : m_folder(std::move(folder)) {}

    /// The client removes the files that this makes.
    QJsonObject write(const Datum& datum);
    /// Throws if the bytes do not fit the type and the shape.
    Datum read(const QJsonValue& encoded) const;
    const std::filesystem::path& folder() const { return m_folder; }

private:
    QJsonObject writeTensor(const Tensor& tensor);
    Tensor readTensor(const QJsonObject& encoded) const;
    Bytes mapFile(const std::string& name) const;

    std::filesystem::path m_folder;
    std::atomic<std::uint64_t> m_nextFile = 0;
};

} // namespace graft::serve
