#pragma once

#include "core/document/comparer.h"
#include "core/document/optimizing.h"
#include "core/document/profiling.h"
#include "core/document/run_controller.h"
#include "ui/scene/marks.h"
#include "ui/workspace/colouring.h"
#include "ui/workspace/graph_view.h"

namespace graft {

/// All that is drawn over the scene in view: the selection, a trace, problems, the place of the run, and colours. It
/// keeps those true as the scene, the model and the run change.
class Highlights : public QObject {
    Q_OBJECT

public:
    enum class Trace : std::uint8_t { None, Upstream, Downstream };

    /// What the marks are made from.
    struct MarkSources {
        Document& document;
        GraphView& view;
        RunSetup& runSetup;
        RunController& run;
        Comparer& comparer;
        Profiling& profiling;
        Placing& placing;
        Optimizing& optimizing;
    };

    explicit Highlights(const MarkSources& sources);

    const Marks& marks() const { return m_marks; }

    const Selection& selection() const { return m_marks.selection; }
    void select(Selection selection);
    /// With those in selected groups, in file order.
    std::vector<NodeId> selectedNodes() const;
    /// The selected nodes, and those at the ends of the selected value.
    std::vector<NodeId> nodesAtSelection(bool withProducer, bool withUsers) const;

    void hover(EdgeRef edge);
    /// Dims all but what feeds the selection, or is fed by it.
    void trace(Trace direction);

    Colouring colouring() const { return m_colouring; }
    void setColouring(Colouring colouring);

Q_SIGNALS:
    /// Anything that is drawn has changed.
    void marksChanged();
    void selectionChanged();
    void colouringChanged();
    void tintsChanged();

private:
    const Model& model() const { return m_sources.document.model(); }
    Scene* scene() const { return m_sources.view.scene(); }
    void followScene();
    void followResults();
    void moveSelectionToNewScene();
    void dropWhatIsGone();
    void updateAll();
    void updateRunMarks();
    void updateTints();

    MarkSources m_sources;
    Marks m_marks;
    Trace m_trace = Trace::None;
    std::vector<NodeId> m_traceStart;
    ValueId m_traceValue;
    Colouring m_colouring = Colouring::OpKind;
    Tints::OfNode m_tintOfNode;
};

} // namespace graft
