#pragma once

#include <QThreadPool>

#include <future>

namespace graft {

/// One thread that does pieces of work in their order, for objects that must stay on one thread, as a QProcess must. It
/// starts with the first piece, and finishes all before this object goes.
class OwnThread {
public:
    OwnThread() {
        m_pool.setMaxThreadCount(1);
        m_pool.setExpiryTimeout(-1);
    }

    /// The future gives what the work returns or throws.
    template <class Work>
    auto start(Work work) {
        std::packaged_task task(std::move(work));
        auto result = task.get_future();
        m_pool.start(std::move(task));
        return result;
    }

private:
    QThreadPool m_pool;
};

} // namespace graft
