#pragma once

#include <QFrame>

class QLineEdit;
class QListWidget;

namespace graft {

class Workspace;

/// The ops that can be added to the graph in view, with a search field. An op can be chosen, or dragged to the canvas.
class OpList : public QFrame {
    Q_OBJECT

public:
    static constexpr const char* mimeType = "application/x-graft-op";

    explicit OpList(QWidget* parent = nullptr);
    /// Null empties the list.
    void showOpsOf(const Workspace* workspace);

    static void popUp(QWidget& parent, const Workspace& workspace, QPoint where,
                      const std::function<void(const std::string&)>& onChosen);

Q_SIGNALS:
    /// As the add command takes it.
    void chosen(const std::string& op);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Entry {
        QString name;
        QString detail;
        QString summary;
        QColor colour;
        QByteArray argument;
    };

    void filter();
    void chooseCurrent();

    std::vector<Entry> m_entries;
    QLineEdit* m_search;
    QListWidget* m_list;
};

} // namespace graft
