#include "ui/profile/kernel_chart.h"

#include "core/base/text.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>

#include <unordered_set>

namespace graft {

KernelChart::KernelChart(const QString& name) {
    setObjectName(name);
    setAccessibleName(name);
    setMinimumSize(160, 60);
}

void KernelChart::show(Shared<Profile> profile) {
    if (profile == m_profile)
        return;
    m_profile = std::move(profile);
    m_kinds.clear();
    if (m_profile) {
        for (const ProfiledKernel& kernel : m_profile->kernels)
            m_kinds.push_back(
                opKind(kernel.parts.empty() ? kernel.opType : m_profile->model.node(kernel.nodes().front()).opType()));
        arrange();
    }
    select({});
}

void KernelChart::select(const std::vector<NodeId>& nodes) {
    const std::unordered_set<NodeId> chosen(nodes.begin(), nodes.end());
    const auto holdsChosen = [&chosen](const ProfiledKernel::Part& part) {
        return std::ranges::any_of(part.lineage, [&chosen](NodeId id) { return chosen.contains(id); });
    };
    m_isSelected.clear();
    if (m_profile) {
        for (const ProfiledKernel& kernel : m_profile->kernels)
            m_isSelected.push_back(std::ranges::any_of(kernel.parts, holdsChosen));
    }
    update();
}

QColor KernelChart::colourOf(std::size_t kernel) const {
    const ProfiledKernel& own = m_profile->kernels[kernel];
    return own.parts.empty() || own.isInserted ? Theme::current().dim : Theme::current().colourOf(m_kinds[kernel]);
}

QString KernelChart::kindOf(std::size_t kernel) const {
    const ProfiledKernel& own = m_profile->kernels[kernel];
    return own.parts.empty() || own.isInserted ? "The runtime's own" : toDisplayText(opKindName(m_kinds[kernel]));
}

bool KernelChart::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || !m_profile)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    std::string text;
    if (const std::optional<std::size_t> index = kernelAt(help->pos())) {
        const ProfiledKernel& kernel = m_profile->kernels[*index];
        text = formatted("{} {} on {}: {}{}", kernel.opType, m_profile->label(kernel), kernel.place,
                         durationText(kernel.time.median),
                         kernel.calls > 1 ? formatted(" in {:.0f} calls", kernel.calls) : "");
        if (const double flops = kernel.effort.flops.value_or(0); flops > 0 && kernel.time.median > 0)
            text += formatted(", {:.3g} GFLOP/s, {}", flops / kernel.time.median / 1e6,
                              byteSize(static_cast<std::uint64_t>(kernel.effort.bytes.value_or(0))));
    }
    QToolTip::showText(help->globalPos(), text.empty() ? QString() : asHtml(toDisplayText(text)), this);
    return true;
}

void KernelChart::mousePressEvent(QMouseEvent* event) {
    m_pressedAt = event->position();
}

void KernelChart::mouseReleaseEvent(QMouseEvent* event) {
    const Shared<Profile> held = m_profile;
    if (held && (event->position() - m_pressedAt).manhattanLength() < QApplication::startDragDistance())
        if (const std::optional<std::size_t> index = kernelAt(event->position()))
            onChosen(held->kernels[*index]);
}

} // namespace graft
