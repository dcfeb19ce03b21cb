#pragma once

#include <QJsonObject>

namespace graft::serve {

/// Every edit command with its parameters and options. The client's methods are made from this.
QJsonObject commandTableJson();

} // namespace graft::serve
