#pragma once

#include "core/document/run_controller.h"

namespace graft {

/// The value that the viewers show, and its data: read if it is a weight, and else asked of the run.
class ShownValue : public QObject {
    Q_OBJECT

public:
    ShownValue(Document& document, RunController& run);

    /// Unless `computes`, only what the run has already seen is fetched.
    void show(std::vector<ValueId> choices, ValueId id, bool computes);
    /// Nothing is read or run while no viewer is in sight.
    void setViewed(const QObject* viewer, bool isViewed);
    void setShowsReals(bool shows);

    const std::vector<ValueId>& choices() const { return m_choices; }
    ValueId id() const { return m_id; }
    /// With no summary if there is no data.
    const StoredValue& value() const { return m_value; }
    /// Why there is none.
    const QString& instead() const { return m_instead; }
    /// show() with `computes` would get it.
    bool canCompute() const { return m_canCompute; }
    bool isWeight() const;
    bool isQuantised() const;
    bool showsReals() const { return m_showsReals && isQuantised(); }
    /// The data is from before a change, and newer is on its way.
    bool isStale() const { return m_value.summary && m_isLoading; }
    bool busy() const { return m_outdated.isActive() || m_isLoading; }

Q_SIGNALS:
    void choicesChanged();
    void changed();

private:
    void load();
    void finish(std::vector<ValueId> ids, std::vector<StoredValue> known);
    void take(StoredValue value, const QString& instead = {}, bool canCompute = false);

    Document& m_document;
    RunController& m_run;
    std::vector<ValueId> m_choices;
    ValueId m_id;
    bool m_computes = false;
    bool m_showsReals = false;
    std::set<const QObject*> m_viewers;
    StoredValue m_value;
    QString m_instead;
    bool m_canCompute = false;
    bool m_isLoading = false;
    /// The data is still that of the value before.
    bool m_showsPreviousValue = false;
    /// Until it ends the old data stays up, so that stepping does not flicker.
    QTimer m_slowness;
    /// Gathers the changes of one event.
    QTimer m_outdated;
    JobThread m_job;
};

} // namespace graft
