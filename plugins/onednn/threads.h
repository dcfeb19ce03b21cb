#pragma once

#include <graft/plugin.h>
#include <oneapi/dnnl/dnnl_threadpool.hpp>

namespace graft::onednn {

const dnnl::engine& cpu();

/// How many threads the session's kernels share: its entry `graft.onednn.threads`, else one for each core.
int threadCountOf(const plugin::Attributes& attributes);

/// Lends the runtime's threads to oneDNN for one call of a kernel. With no pool of its own, oneDNN cannot compete with
/// the runtime's for the cores.
class Threads final : public dnnl::threadpool_interop::threadpool_iface {
public:
    Threads(const Ort::KernelContext& context, int count);

    dnnl::stream& stream() { return m_stream; }

    int get_num_threads() const override { return m_count; }
    bool get_in_parallel() const override;
    void parallel_for(int count, const std::function<void(int, int)>& work) override;
    std::uint64_t get_flags() const override { return 0; }
    void wait() override {}

private:
    const Ort::KernelContext& m_context;
    int m_count;
    dnnl::stream m_stream;
};

} // namespace graft::onednn
