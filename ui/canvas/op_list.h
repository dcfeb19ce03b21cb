#pragma once

#include <QFrame>

#include "ui/canvas/op_offers.h"

class QLineEdit;
class QListWidget;

namespace graft {

/// A list of ops, with a search field. An op can be chosen, or dragged to the canvas.
class OpList : public QFrame {
    Q_OBJECT

public:
    static constexpr const char* mimeType = "application/x-graft-op";

    explicit OpList(QWidget* parent = nullptr);
    void showOffers(std::vector<OpOffer> offers);

    /// Shows a list in which each op has a line of what it does. It closes when one is chosen.
    static void popUp(QWidget& parent, std::vector<OpOffer> offers, QPoint where,
                      const std::function<void(const OpOffer&)>& onChosen);

Q_SIGNALS:
    void chosen(const graft::OpOffer& op);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void filter();
    void chooseCurrent();

    std::vector<OpOffer> m_offers;
    bool m_showsSummaries = false;
    QLineEdit* m_search;
    QListWidget* m_list;
};

} // namespace graft
