#include "ui/inspector/op_reference.h"

#include "core/base/text.h"
#include "core/ops/literals.h"
#include "core/ops/op_def_builder.h"
#include "ui/look/display_text.h"
#include "ui/look/theme.h"

#include <QRegularExpression>
#include <QTextBrowser>
#include <QTextDocumentFragment>
#include <QVBoxLayout>

namespace graft {
namespace {

QString escaped(std::string_view text) {
    return QString::fromUtf8(text).toHtmlEscaped();
}

QString dim(const QString& html) {
    return "<span style='color:" + Theme::current().dim.name() + "'>" + html + "</span>";
}

QString heading(const QString& text) {
    return "<p style='font-size:11px; margin-top:16px; margin-bottom:0'>" + dim(text.toUpper()) + "</p>";
}

QString entry(const std::string& name, const std::string& detail, const std::string& description) {
    return "<p style='margin-top:6px; margin-bottom:0'><b>" + escaped(name) + "</b> " + dim(escaped(detail)) +
           (description.empty() ? "" : "<br>" + escaped(description)) + "</p>";
}

QString parametersHtml(const QString& title, const std::vector<OpParameter>& parameters) {
    QString html = parameters.empty() ? QString() : heading(title);
    for (const OpParameter& parameter : parameters) {
        const char* arity = "";
        if (parameter.arity == OpParameter::Arity::Optional)
            arity = " (optional)";
        else if (parameter.arity == OpParameter::Arity::Variadic)
            arity = " (any number)";
        html += entry(parameter.name, parameter.typeVariable + arity, parameter.description);
    }
    return html;
}

QString signatureHtml(const Model& model, const OpDef& op) {
    QString html = op.attributes.empty() ? QString() : heading("Attributes");
    for (const OpAttribute& attribute : op.attributes) {
        const auto fallback = attribute.defaultValue ? attributeText(model, *attribute.defaultValue) : std::nullopt;
        std::string kind(attributeTypeName(attribute.type));
        if (fallback)
            kind += ", default " + *fallback;
        else if (attribute.required)
            kind += ", required";
        html += entry(attribute.name, kind, attribute.description);
    }
    html += parametersHtml("Inputs", op.inputs) + parametersHtml("Outputs", op.outputs);
    std::map<std::string, std::string> types;
    for (const auto* parameters : {&op.inputs, &op.outputs})
        for (const OpParameter& parameter : *parameters)
            if (!parameter.types.empty() && parameter.typeVariable != parameter.types.front())
                types[parameter.typeVariable] = joined(parameter.types, ", ", withoutTensor);
    html += types.empty() ? QString() : heading("Types");
    for (const auto& [variable, allowed] : types)
        html += entry(variable, allowed, "");
    return html;
}

/// ONNX's texts are Markdown, but indented at random, which would read as code.
QTextDocumentFragment documentation(const OpDef& op) {
    if (!op.schema)
        return QTextDocumentFragment::fromPlainText(QString::fromStdString(op.doc));
    static const QRegularExpression indentation("^[ \\t]+", QRegularExpression::MultilineOption);
    return QTextDocumentFragment::fromMarkdown(
        QString::fromStdString(op.doc).remove(indentation).replace("```", "\n```"),
        QTextDocument::MarkdownFeatures(QTextDocument::MarkdownDialectCommonMark) | QTextDocument::MarkdownNoHTML);
}

} // namespace

OpReference::OpReference() : m_text(new QTextBrowser) {
    m_text->setAccessibleName("Op reference");
    m_text->setOpenLinks(false);
    m_text->viewport()->installEventFilter(this);
    m_text->document()->setDocumentMargin(12);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(m_text);
}

void OpReference::attach(Workspace& workspace) {
    watch(workspace.highlights(), &Highlights::selectionChanged, [this] { refresh(); });
    watch(workspace, &Workspace::opsDeclared, [this] { refresh(); });
}

bool OpReference::eventFilter(QObject*, QEvent* event) {
    if (event->type() == QEvent::Paint && std::exchange(m_isOutdated, false))
        QMetaObject::invokeMethod(this, &OpReference::refresh, Qt::QueuedConnection);
    return false;
}

void OpReference::refresh() {
    // A dock behind another's tab is visible, but off the screen.
    if (m_isOutdated = visibleRegion().isEmpty(); m_isOutdated)
        return;
    const NodeId id = workspace() ? workspace()->selection().node() : NodeId{};
    if (!id || !workspace()->model().has(id)) {
        m_text->setHtml(dim("Select a node to read about its op."));
        return;
    }
    const Node& node = workspace()->model().node(id);
    const Shared<OpDef> op = findOp(workspace()->model(), node);
    const QString title = "<b style='font-size:17px'>" + toDisplayText(node.opType()).toHtmlEscaped() + "</b> ";
    if (!op) {
        m_text->setHtml(title + "<p>" + dim("This op is not one of ONNX's at the model's opset, and is not declared.") +
                        "</p>");
        return;
    }
    const QString version =
        QString("since opset %1%2").arg(op->sinceVersion).arg(op->deprecatedSince != 0 ? ", deprecated" : "");
    m_text->setHtml(title + dim(op->function ? "local function" : version));
    QTextCursor cursor(m_text->document());
    for (const QTextDocumentFragment& part :
         {documentation(*op), QTextDocumentFragment::fromHtml(signatureHtml(workspace()->model(), *op))}) {
        QTextBlockFormat spaced;
        spaced.setTopMargin(12);
        cursor.movePosition(QTextCursor::End);
        cursor.insertBlock(spaced, {});
        cursor.insertFragment(part);
    }
    // Blocks of code would otherwise make the panel scroll sideways.
    QTextBlockFormat wrapping;
    wrapping.setNonBreakableLines(false);
    cursor.select(QTextCursor::Document);
    cursor.mergeBlockFormat(wrapping);
}

} // namespace graft
