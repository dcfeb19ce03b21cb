#pragma once

#include "core/answers/axis_names.h"
#include "core/debug/value_store.h"
#include "core/document/job_thread.h"
#include "ui/tensor/depiction.h"
#include "ui/tensor/value_labels.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QSpinBox;
class QStackedLayout;

namespace graft {

class ElementGrid;
class PictureView;
class Plot;
class RowTable;

/// Any datum, or a slice of it, as a table, a picture or a plot, with its statistics.
class TensorView : public QWidget {
public:
    /// A narrow one starts with pictures. `menu` ends its row of controls.
    TensorView(bool isNarrow, QWidget* menu);

    /// The part of a value that the user has asked to see.
    struct Part {
        QString slice;
        /// Of a sequence; -1 lists them all.
        int item = -1;
    };

    std::function<void(const Part&)> onPartChosen;

    ElementGrid& grid() const { return *m_grid; }
    /// A slice that does not fit the data is left out.
    /// `findTokens` may be empty. It is called on another thread.
    void show(const StoredValue& value, const Part& part, LabelFiles labels,
              std::function<AxisNames()> findTokens = {});
    /// Lets go of the data.
    void clear();
    /// For the value in view. A newly chosen file brings up the largest elements.
    void setLabels(LabelFiles labels);
    /// The slice or item in view.
    Datum shownPart() const;
    bool busy() const { return m_job.busy() || m_naming.busy(); }

private:
    const Datum& item() const;
    void prepare();
    void nameAxes();
    void showAxisNames(Shared<AxisNames> names);
    void takePart();
    void display(Shared<Depiction> depiction, const std::optional<ClassLabels>& labels, const QString& note);
    void showStatistics();
    void showPlots();
    void showLargest(const std::optional<ClassLabels>& labels);
    void jumpTo(std::size_t element);

    bool m_isNarrow;
    QComboBox* m_mode;
    QSpinBox* m_item;
    QLineEdit* m_slice;
    QStackedLayout* m_pages;
    ElementGrid* m_grid;
    PictureView* m_picture;
    Plot* m_plot;
    RowTable* m_top;
    Plot* m_strip;
    QLabel* m_caption;
    QLabel* m_statistics;

    StoredValue m_value;
    std::optional<TensorMode> m_chosenMode;
    LabelFiles m_labels;
    std::function<AxisNames()> m_findTokens;
    Shared<AxisNames> m_axisNames;
    /// Those of the list of the largest elements.
    std::optional<ClassLabels> m_classLabels;
    Shared<Depiction> m_depiction = share(Depiction());
    JobThread m_job;
    JobThread m_naming;
};

} // namespace graft
