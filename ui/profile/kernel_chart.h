#pragma once

#include "core/ops/op_kind.h"
#include "core/profile/profile.h"

#include <QWidget>

namespace graft {

/// A picture of a profile's kernels, which shares the selection with the canvas.
class KernelChart : public QWidget {
public:
    explicit KernelChart(const QString& name);

    /// Told of the kernel that the user clicks.
    std::function<void(const ProfiledKernel&)> onChosen;

    /// `profile` may be null.
    void show(Shared<Profile> profile);
    /// The kernels of these nodes, and those inside them, stand out.
    void select(const std::vector<NodeId>& nodes);
    bool isSelected(std::size_t kernel) const { return m_isSelected[kernel]; }
    virtual std::optional<std::size_t> kernelAt(QPointF position) const = 0;

protected:
    const Profile* profile() const { return m_profile.get(); }
    QColor colourOf(std::size_t kernel) const;
    /// What its colour stands for.
    QString kindOf(std::size_t kernel) const;
    /// For a new profile.
    virtual void arrange() = 0;

    bool event(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    Shared<Profile> m_profile;
    std::vector<bool> m_isSelected;
    std::vector<OpKind> m_kinds;
    QPointF m_pressedAt;
};

} // namespace graft
