#include "ui/inspector/attribute_editors.h"

#include "core/base/text.h"
#include "core/model/tensor_proto.h"
#include "core/ops/attribute_hints.h"
#include "core/ops/literals.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"

#include <QCheckBox>
#include <onnx/onnx_pb.h>

namespace graft {
namespace {

class AttributeRow {
public:
    AttributeRow(Workspace& workspace, NodeId id, OpAttribute spec)
        : m_workspace(&workspace), m_id(id), m_spec(std::move(spec)) {}

    void addTo(Page& page) const {
        QPushButton* reset = nullptr;
        if (own() && !m_spec.required && type() != AttributeType::Graph) {
            reset = linkButton("×", [row = *this] { row.unset(); });
            reset->setObjectName("unset " + name());
            reset->setAccessibleName("Unset " + name());
            reset->setToolTip("Back to the default");
            reset->setFocusPolicy(Qt::TabFocus);
        }
        QWidget* editor = makeEditor();
        editor->setObjectName(name());
        editor->setAccessibleName(name());
        page.addRow(name(), editor,
                    toDisplayText(attributeTypeName(type())) + ". " +
                        QString::fromStdString(m_spec.description).simplified(),
                    reset);
    }

private:
    const Model& model() const { return m_workspace->model(); }
    QString name() const { return toDisplayText(m_spec.name); }
    const onnx::AttributeProto* own() const {
        return model().has(m_id) ? model().node(m_id).attribute(m_spec.name) : nullptr;
    }
    const onnx::AttributeProto* effective() const { return own() ? own() : m_spec.defaultValue.get(); }
    AttributeType type() const { return own() ? static_cast<AttributeType>(own()->type()) : m_spec.type; }
    bool set(const std::string& text) const {
        return m_workspace->commands().performOn(m_id, "set-attr", {m_spec.name, text});
    }
    bool unset() const { return !own() || m_workspace->commands().performOn(m_id, "unset-attr", {m_spec.name}); }

    QWidget* makeEditor() const {
        const Node& node = model().node(m_id);
        if (own() && !own()->ref_attr_name().empty())
            return textField({}, "from the call's " + toDisplayText(own()->ref_attr_name()));
        if (type() == AttributeType::Graph || type() == AttributeType::Graphs)
            return bodyLink(node);
        if (type() == AttributeType::Int && isElementTypeAttribute(m_spec.name))
            return elementTypeChoice();
        if (type() == AttributeType::Int && isSwitchAttribute(m_spec.name) && effective() &&
            (effective()->i() & ~1) == 0)
            return checkBox();
        if (const auto choices = attributeChoices(findOp(model(), node).get(), m_spec.name);
            type() == AttributeType::String && !choices.empty())
            return choice(choices, effective() ? effective()->s() : "");
        if (!own())
            return textField({}, placeholder());
        // A field holds Unicode on one line, so other bytes would not come back from it as they went in.
        const std::optional<std::string> text = attributeText(model(), *own());
        constexpr std::size_t longestEdited = 20'000;
        if (text && text->size() <= longestEdited && printable(*text) == *text)
            return textField(QString::fromStdString(*text), "empty");
        return summary(node, text);
    }

    QString placeholder() const {
        if (const auto text = m_spec.defaultValue ? attributeText(model(), *m_spec.defaultValue) : std::nullopt)
            return toDisplayText(*text) + " (default)";
        const QString kind =
            type() == AttributeType::Undefined ? QString() : " (" + toDisplayText(attributeTypeName(type())) + ")";
        return (m_spec.required ? "required" : "not set") + kind;
    }

    QWidget* textField(const QString& text, const QString& hint) const {
        auto* field = new Field(name(), text, [row = *this](const std::string& typed) {
            return trimmed(typed).empty() ? row.unset() : row.set(typed);
        });
        field->setPlaceholderText(hint);
        return field;
    }

    QWidget* checkBox() const {
        auto* box = new QCheckBox(QString::number(effective()->i()) + (own() ? "" : " (default)"));
        box->setChecked(effective()->i() != 0);
        QObject::connect(box, &QCheckBox::clicked, box, [row = *this](bool on) { row.set(on ? "1" : "0"); });
        return box;
    }

    QWidget* choice(std::vector<std::string> values, const std::string& current) const {
        auto* box = new Choice;
        if (!current.empty() && !std::ranges::contains(values, current))
            values.emplace_back(current);
        for (const std::string_view value : values)
            box->addItem(toDisplayText(value), QByteArrayView(value).toByteArray());
        box->setPlaceholderText(m_spec.required ? "required" : "not set");
        box->setCurrentIndex(box->findData(QByteArray::fromStdString(current)));
        box->setProperty("isDefault", own() == nullptr);
        QObject::connect(box, &QComboBox::activated, box,
                         [row = *this, box] { row.set(box->currentData().toByteArray().toStdString()); });
        return box;
    }

    QWidget* elementTypeChoice() const {
        const int number = effective() ? static_cast<int>(effective()->i()) : dtype::undefined;
        const bool known = elementType(number).number != dtype::undefined;
        std::string current;
        if (known)
            current = elementType(number).name;
        else if (effective())
            current = std::to_string(effective()->i());
        return choice(elementTypes() | std::views::transform(&ElementType::name) |
                          std::ranges::to<std::vector<std::string>>(),
                      current);
    }

    QWidget* bodyLink(const Node& node) const {
        const auto body =
            std::ranges::find(node.bodies, m_spec.name, [this](GraphId id) { return model().graph(id).attribute; });
        if (body == node.bodies.end())
            return plainLabel("no graph", "dim");
        return linkButton(toDisplayText(counted(model().nodes(*body).size(), "node")) + " ›",
                          [workspace = m_workspace, graph = *body] { workspace->view().enter(graph); });
    }

    /// For what is too large, or too binary, to type.
    QWidget* summary(const Node& node, const std::optional<std::string>& text) const {
        const onnx::AttributeProto& attribute = *own();
        if (attribute.has_t()) {
            const onnx::TypeProto tensor = tensorType(attribute.t());
            if (!node.is("Constant") || node.outputs.empty())
                return plainLabel(toDisplayText(typeText(&tensor)), "dim");
            return linkButton(toDisplayText(typeText(&tensor)) + " ›",
                              [workspace = m_workspace, value = node.outputs.front()] {
                                  workspace->runFollower().requestValue(value);
                              });
        }
        const int items = attribute.floats_size() + attribute.ints_size() + attribute.strings_size() +
                          attribute.tensors_size() + attribute.sparse_tensors_size() + attribute.type_protos_size();
        QString size = toDisplayText(attributeTypeName(type()));
        if (items > 0)
            size = toDisplayText(counted(static_cast<std::size_t>(items), "item"));
        else if (text)
            size = toDisplayText(byteSize(text->size()));
        auto* field = new QLineEdit(text ? size + ": " + toDisplayText(*text) : size);
        field->setReadOnly(true);
        field->setCursorPosition(0);
        return field;
    }

    Workspace* m_workspace;
    NodeId m_id;
    OpAttribute m_spec;
};

} // namespace

void addAttributeRows(Page& page, NodeId id) {
    Workspace& workspace = page.workspace();
    const Node& node = workspace.model().node(id);
    const Shared<OpDef> op = findOp(workspace.model(), node);
    std::vector<OpAttribute> attributes = op ? op->attributes : std::vector<OpAttribute>();
    for (const onnx::AttributeProto& attribute : node.proto->attribute())
        if (!op || !op->attribute(attribute.name()))
            attributes.push_back({.name = attribute.name()});
    const bool isOpen = !op || op->takesAnyAttribute;
    if (!attributes.empty() || isOpen)
        page.addSection("Attributes");
    for (OpAttribute& attribute : attributes)
        AttributeRow(workspace, id, std::move(attribute)).addTo(page);
    if (!isOpen)
        return;
    auto* adder = new Field("New attribute", {}, [&workspace, id](const std::string& text) {
        const std::size_t equals = text.find('=');
        return equals != std::string::npos &&
               workspace.commands().performOn(
                   id, "set-attr",
                   {std::string(trimmed(text.substr(0, equals))), std::string(trimmed(text.substr(equals + 1)))});
    });
    adder->setPlaceholderText("Add one: name = value");
    page.addWide(adder);
}

} // namespace graft
