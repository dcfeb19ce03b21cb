#include "ui/panels/sizes_field.h"

#include "core/base/text.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"

#include <QCompleter>
#include <QHBoxLayout>
#include <QRegularExpression>
#include <QStringListModel>

namespace graft {

QString typedSizes(const DimValues& dims) {
    return toDisplayText(
        joined(dims, ", ", [](const auto& entry) { return formatted("{}={}", entry.first, entry.second); }));
}

DimValues parseSizes(const Model& model, const QString& text) {
    static const QRegularExpression separator(R"([,;]|(?<=\d)\s+(?=[^\s=][^,;]*=))");
    std::vector<std::string> assignments;
    for (const QString& part : text.split(separator))
        if (!part.trimmed().isEmpty())
            assignments.push_back(part.trimmed().toStdString());
    return parseDimValues(model, assignments);
}

SizesField::SizesField() : m_text(new QLineEdit) {
    m_text->setObjectName("trySizes");
    m_text->setAccessibleName("Try sizes");
    m_text->setClearButtonEnabled(true);
    m_text->setMinimumWidth(120);
    m_text->setCompleter(new QCompleter(new QStringListModel(this), this));
    setMaximumWidth(380);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    setFocusProxy(m_text);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 6, 0);
    row->addWidget(m_text);
    connect(m_text, &QLineEdit::textEdited, this, [this] { take(false); });
    connect(m_text, &QLineEdit::editingFinished, this, [this] { take(true); });
}

void SizesField::attach(Workspace& workspace) {
    m_text->setText(typedSizes(workspace.document().triedSizes()));
    restyle(*m_text, "refused", false);
    watch(workspace.document(), &Document::analysed, [this] { refresh(); });
    watch(workspace, &Workspace::sizesRequested, [this](const QString& sizes) {
        m_text->setText(sizes);
        m_text->setFocus();
        m_text->selectAll();
        take(false);
    });
}

/// As the user types, what is whole takes effect and what is not is let be.
void SizesField::take(bool isFinished) {
    if (!workspace())
        return;
    refresh();
    try {
        if (DimValues dims = parseSizes(workspace()->model(), m_text->text());
            dims != workspace()->document().triedSizes())
            workspace()->document().trySizes(std::move(dims));
        restyle(*m_text, "refused", false);
    } catch (const Error& error) {
        restyle(*m_text, "refused", isFinished);
        if (isFinished)
            Q_EMIT workspace()->notice(toDisplayText(error.what()), true);
    }
}

void SizesField::refresh() {
    QStringList names;
    if (workspace()) {
        for (const Symbol& symbol : inputSymbols(workspace()->model()))
            names.append(toDisplayText(symbol.name));
    } else {
        m_text->clear();
    }
    setEnabled(!names.isEmpty() || !m_text->text().isEmpty());
    m_text->setPlaceholderText(names.isEmpty() ? "All sizes are fixed" : "Try sizes: " + names.front() + "=4");
    m_text->setToolTip(asHtml("See numbers in place of names, without editing the model (Ctrl+T). The names are: " +
                              names.join(", ")));
    // Offers each name that is not set yet, after what has been typed.
    static const QRegularExpression lastName(R"([^,;\s]*$)");
    const QString before = m_text->text().remove(lastName);
    QStringList offers;
    for (const QString& name : names)
        if (!workspace()->document().triedSizes().contains(name.toStdString()))
            offers.append(before + name + "=");
    if (auto* offered = static_cast<QStringListModel*>(m_text->completer()->model()); offered->stringList() != offers)
        offered->setStringList(offers);
}

} // namespace graft
