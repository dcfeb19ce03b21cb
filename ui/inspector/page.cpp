#include "ui/inspector/page.h"

#include "ui/look/display_text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"
#include "ui/workspace/revealing.h"

#include <QGridLayout>

namespace graft {

Page::Page(Workspace& workspace) : m_workspace(workspace), m_grid(new QGridLayout) {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(12, 10, 12, 10);
    column->addLayout(m_grid);
    column->addStretch();
    m_grid->setHorizontalSpacing(8);
    m_grid->setVerticalSpacing(5);
    m_grid->setColumnStretch(1, 1);
}

void Page::addTitle(const QString& title, const QString& detail) {
    QLabel* label = plainLabel({});
    label->setObjectName("title");
    label->setTextFormat(Qt::RichText);
    label->setText("<b style='font-size:17px'>" + title.toHtmlEscaped() + "</b> <span style='color:" +
                   Theme::current().dim.name() + "'>" + detail.toHtmlEscaped() + "</span>");
    addWide(label);
}

void Page::addSection(const QString& heading) {
    addWide(plainLabel(heading.toUpper(), "section"));
}

void Page::addWide(QWidget* widget) {
    m_grid->addWidget(widget, m_grid->rowCount(), 0, 1, 3);
}

void Page::addRow(const QString& name, QWidget* editor, const QString& help, QWidget* after) {
    auto* label = new ElidedLabel(name, Qt::ElideRight);
    label->setFixedWidth(std::min(label->sizeHint().width() + 2, 132));
    if (!help.isEmpty())
        label->setToolTip(asHtml(name + ": " + help));
    if (editor->toolTip().isEmpty())
        editor->setToolTip(label->toolTip());
    editor->setSizePolicy(QSizePolicy::Ignored, editor->sizePolicy().verticalPolicy());
    const int row = m_grid->rowCount();
    m_grid->addWidget(label, row, 0);
    m_grid->addWidget(editor, row, 1, 1, after ? 1 : 2);
    if (after)
        m_grid->addWidget(after, row, 2);
}

void Page::addText(const QString& name, const QString& text) {
    auto* label = new ElidedLabel(text, Qt::ElideRight);
    label->setProperty("role", "dim");
    addRow(name, label);
}

void Page::keepUpdated(const std::function<void()>& update) {
    update();
    connect(&m_workspace.document(), &Document::inferred, this, update);
    connect(&m_workspace.document(), &Document::analysed, this, update);
    connect(&m_workspace.run(), &RunController::changed, this, update);
}

void Page::addValueFacts(ValueId id) {
    QLabel* label = plainLabel({});
    label->setTextFormat(Qt::RichText);
    label->setAlignment(Qt::AlignRight);
    label->setObjectName("facts " + toDisplayText(m_workspace.model().value(id).name));
    label->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
    label->setFocusPolicy(Qt::ClickFocus);

    connect(label, &QLabel::linkActivated, this,
            [this, id](const QString& axis) { revealOrigin(m_workspace, id, axis.toUInt()); });
    addWide(label);
    keepUpdated([this, id, label] {
        label->setToolTip(
            asHtml(toDisplayText(typeText(m_workspace.shapes().type(id))) +
                   "\nClick a dimension to see which node gave it. ‹data› is a size that depends on the data."));
        QString html = typeHtml(m_workspace.shapes().type(id), true);
        if (const SeenValue& seen = m_workspace.run().seen()[id]; seen.summary && !seen.summary->text().empty())
            html += "<br><span style='color:" + (seen.isStale ? Theme::current().dim : Theme::current().value).name() +
                    "'>" + (seen.isStale ? "stale: " : "") +
                    toDisplayText(seen.summary->text()).toHtmlEscaped().replace("  ", " &nbsp;") + "</span>";
        label->setText(html);
    });
}

void Page::addProblems(const std::function<bool(const Problem&)>& concerns) {
    QLabel* label = plainLabel({});
    addWide(label);
    keepUpdated([this, concerns, label] {
        QStringList messages;
        bool anyError = false;
        for (const Problem& problem :
             m_workspace.document().problems() | std::views::filter(concerns) | std::views::take(5)) {
            messages.append(toDisplayText(problem.message));
            anyError = anyError || problem.isError();
        }
        label->setText(messages.join('\n'));
        label->setVisible(!messages.isEmpty());
        restyle(*label, "role", anyError ? "error" : "warning");
    });
}

} // namespace graft
