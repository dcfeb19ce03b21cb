#include "plugins/onednn/threads.h"

#include <thread>

namespace graft::onednn {

namespace {

thread_local bool isInParallel = false;

} // namespace

const dnnl::engine& cpu() {
    static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
    return engine;
}

int threadCountOf(const plugin::Attributes& attributes) {
    const Ort::KeyValuePairs entries = attributes.info().GetConfigEntries();
    const char* given = entries.GetValue("graft.onednn.threads");
    const auto count = static_cast<int>(given ? std::strtol(given, nullptr, 10) : 0);
    return count > 0 ? count : static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

Threads::Threads(const Ort::KernelContext& context, int count)
    : m_context(context), m_count(count), m_stream(dnnl::threadpool_interop::make_stream(cpu(), this)) {
    // Primitives that this thread makes divide their work by it.
    dnnl_threadpool_interop_set_max_concurrency(count);
}

bool Threads::get_in_parallel() const {
    return isInParallel;
}

void Threads::parallel_for(int count, const std::function<void(int, int)>& work) {
    auto part = [&](std::size_t index) {
        const bool was = std::exchange(isInParallel, true);
        work(static_cast<int>(index), count);
        isInParallel = was;
    };
    m_context.ParallelFor([](void* each, std::size_t index) { (*static_cast<decltype(part)*>(each))(index); },
                          static_cast<std::size_t>(count), 0, &part);
}

} // namespace graft::onednn
