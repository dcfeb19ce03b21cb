#include "core/profile/profile.h"

#include "core/base/text.h"
#include "core/model/naming.h"

namespace graft {

void Effort::add(const Effort& other, double times) {
    if (other.flops)
        flops = flops.value_or(0) + *other.flops * times;
    if (other.bytes)
        bytes = bytes.value_or(0) + *other.bytes * times;
    activationBytes += other.activationBytes * times;
}

std::vector<NodeId> ProfiledKernel::nodes() const {
    return parts | std::views::transform([](const Part& part) { return part.lineage.front(); }) |
           std::ranges::to<std::vector>();
}

std::string Profile::label(const ProfiledKernel& kernel) const {
    constexpr std::size_t maxNamed = 3;
    if (kernel.partition)
        return formatted("{} partition {}", kernel.place, *kernel.partition + 1);
    if (kernel.parts.empty())
        return kernel.name;
    const std::vector<NodeId> own = kernel.nodes();
    const std::size_t named = kernel.isInserted ? 1 : maxNamed;
    return (kernel.isInserted ? "for " : "") +
           joined(own | std::views::take(named), " + ", [this](NodeId id) { return nodeReference(model, id); }) +
           (own.size() > named && !kernel.isInserted ? formatted(" + {} more", own.size() - named) : "");
}

} // namespace graft
