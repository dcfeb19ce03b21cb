#pragma once

#include "ui/tensor/tensor_view.h"
#include "ui/workspace/panel.h"

class QComboBox;
class QLabel;
class QPushButton;

namespace graft {

/// The workspace's shown value: which one it is, its data, and what can be done with that.
class ValuesPanel : public Panel {
public:
    /// The narrow one stands under the inspector, and hides while it has nothing to show.
    explicit ValuesPanel(bool isNarrow);

protected:
    void attach(Workspace& workspace) override;
    void refresh() override;
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void listChoices();
    void showValue();
    LabelFiles labelFiles() const;
    std::function<AxisNames()> tokenFinder(const Dims& dims) const;
    void setLabels(ValueId id, const std::filesystem::path& path);
    void fillMenu(QMenu& menu);
    void editElement(const Dims& index, const std::string& text);

    bool m_isNarrow;
    QComboBox* m_choice;
    QLabel* m_summary;
    QPushButton* m_more;
    QWidget* m_absence;
    QLabel* m_instead;
    QPushButton* m_compute;
    TensorView* m_view;
    /// Of what the view has.
    Hash m_key;
    ValueId m_id;
    /// The slices that the user has set, for each value of each open model.
    std::map<const Workspace*, std::map<ValueId, TensorView::Part>> m_parts;
    QPointer<ShownValue> m_viewed;
};

} // namespace graft
