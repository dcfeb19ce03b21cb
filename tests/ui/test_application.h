#pragma once

#include <QApplication>

namespace graft::testing {

/// Qt is not built with ThreadSanitizer, which therefore cannot see that a queued call comes after what its sender did.
/// Under that sanitizer this tells it so.
class TestApplication : public QApplication {
public:
    using QApplication::QApplication;
    bool notify(QObject* receiver, QEvent* event) override;
};

} // namespace graft::testing
