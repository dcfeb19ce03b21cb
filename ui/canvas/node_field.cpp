#include "ui/canvas/node_field.h"

#include "core/base/text.h"
#include "core/model/element_type.h"
#include "core/model/naming.h"
#include "core/ops/attribute_hints.h"
#include "core/ops/literals.h"
#include "ui/canvas/canvas.h"
#include "ui/look/display_text.h"
#include "ui/look/name_picker.h"
#include "ui/look/widgets.h"
#include "ui/workspace/graph_edits.h"

#include <QKeyEvent>

#include <onnx/onnx_pb.h>

namespace graft {
namespace {

/// An attribute or an input of a node.
struct NodeSetting {
    QString name;
    /// None for an attribute.
    std::optional<std::size_t> slot;
    /// As it would be typed.
    QString value;
    /// For the list of names: "ints", "input".
    QString kind;
    bool isMissing = false;

    QString line() const { return name + " = " + value; }
};

/// None for what has no short text on one line.
std::optional<QString> typedAttribute(const Model& model, const onnx::AttributeProto& attribute) {
    constexpr std::size_t longestTyped = 200;
    if (const ElementType& type = elementType(static_cast<int>(attribute.i()));
        isElementTypeAttribute(attribute.name()) && type.number != dtype::undefined)
        return toDisplayText(type.name);
    const std::optional<std::string> text = attributeText(model, attribute);
    if (!text || text->size() > longestTyped || printable(*text) != *text)
        return std::nullopt;
    return QString::fromStdString(*text);
}

std::vector<NodeSetting> attributeSettings(const Model& model, const Node& node, const OpDef* op) {
    std::vector<NodeSetting> settings;
    for (const onnx::AttributeProto& attribute : node.proto->attribute())
        if (const std::optional<QString> value = typedAttribute(model, attribute))
            settings.push_back({toDisplayText(attribute.name()),
                                {},
                                *value,
                                toDisplayText(attributeTypeName(static_cast<AttributeType>(attribute.type())))});
    if (!op)
        return settings;
    for (const OpAttribute& known : op->attributes) {
        // A Constant has one value, in whichever form.
        const bool isWanted =
            known.required || (node.is("Constant") && known.name == "value" && node.proto->attribute().empty());
        if (node.attribute(known.name) || known.type == AttributeType::Graph)
            continue;
        const std::optional<QString> usual =
            known.defaultValue ? typedAttribute(model, *known.defaultValue) : std::nullopt;
        settings.push_back({toDisplayText(known.name),
                            {},
                            usual.value_or(""),
                            toDisplayText(attributeTypeName(known.type)),
                            isWanted});
    }
    return settings;
}

std::vector<NodeSetting> settingsOf(const Model& model, NodeId id) {
    constexpr std::size_t maxSlots = 64;
    const Node& node = model.node(id);
    const Shared<OpDef> op = findOp(model, node);
    std::vector<NodeSetting> settings = attributeSettings(model, node, op.get());
    const std::size_t slots = std::min(maxSlots, std::max(node.inputs.size(), op ? op->inputs.size() : 0));
    for (std::size_t slot = 0; slot < slots; ++slot) {
        const ValueId input = node.input(slot);
        const QString value =
            input ? edits::smallConstant(model, input).value_or(toDisplayText(model.value(input).name)) : QString();
        const bool isMissing = !input && op && op->requiresInput(slot) && slot < op->minInputs;
        settings.push_back({toDisplayText(inputLabel(op.get(), slot)), slot, value, "input", isMissing});
    }
    return settings;
}

/// A line for each value that the attribute may have. None if it takes any.
QStringList choiceLines(const Model& model, const Node& node, const NodeSetting& setting) {
    const std::string name = setting.name.toStdString();
    std::vector<std::string> choices = attributeChoices(findOp(model, node).get(), name);
    if (setting.kind == "int" && isElementTypeAttribute(name))
        for (const ElementType& type : elementTypes())
            choices.emplace_back(type.name);
    QStringList lines;
    for (const std::string& choice : choices)
        lines.append(setting.name + " = " + toDisplayText(choice));
    return lines;
}

class NodeField : public QLineEdit {
public:
    /// `row` is the place among the rows of the box that it covers. With none it stands under the box.
    NodeField(Canvas& canvas, NodeId id, std::optional<std::size_t> row, const NodeSetting* first)
        : QLineEdit(&canvas), m_canvas(canvas), m_id(id), m_row(row) {
        setObjectName("nodeField");
        setAccessibleName("An attribute or input of the node");
        setPlaceholderText("name = value");
        setAttribute(Qt::WA_DeleteOnClose);
        const GraphView& view = canvas.workspace().view();
        connect(&view, &GraphView::graphChanged, this, &QWidget::close);
        connect(&view, &GraphView::rearranged, this, &NodeField::followBox);
        connect(&canvas, &Canvas::cameraChanged, this, &NodeField::followBox);
        followBox();
        show();
        setFocus();
        if (first)
            startWith(*first);
        else
            offerSettings();
    }

    /// Once this setting is taken, the field opens for the next that is missing.
    bool goesOn = false;

protected:
    void keyPressEvent(QKeyEvent* event) override {
        const bool confirms = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
        if (confirms)
            confirm();
        else if (event->key() == Qt::Key_Escape)
            finish();
        else
            QLineEdit::keyPressEvent(event);
        // No key goes on to the canvas.
        event->accept();
    }

    void focusOutEvent(QFocusEvent* event) override {
        QLineEdit::focusOutEvent(event);
        if (event->reason() != Qt::PopupFocusReason && event->reason() != Qt::ActiveWindowFocusReason)
            close();
    }

private:
    std::vector<NodeSetting> settings() const {
        const Model& model = m_canvas.workspace().model();
        return model.has(m_id) ? settingsOf(model, m_id) : std::vector<NodeSetting>();
    }

    void startWith(const NodeSetting& setting) {
        m_firstName = setting.name;
        setText(setting.line());
        setSelection(static_cast<int>(text().size() - setting.value.size()), static_cast<int>(setting.value.size()));
        const Model& model = m_canvas.workspace().model();
        const QStringList choices = choiceLines(model, model.node(m_id), setting);
        if (choices.isEmpty())
            return;
        auto* picker =
            new NamePicker(*this, NamePicker::Scope::WholeText, {[choices] { return QStringList(choices); }});
        picker->addArrow();
        picker->offerAll();
    }

    void offerSettings() {
        const auto lines = [this] {
            return settings() | std::views::transform(&NodeSetting::line) | std::ranges::to<QStringList>();
        };
        const auto kindOf = [this](const QString& line) {
            const std::vector<NodeSetting> all = settings();
            return std::ranges::find(all, line, &NodeSetting::line)->kind;
        };
        auto* picker = new NamePicker(*this, NamePicker::Scope::WholeText, {lines, kindOf});
        picker->addArrow();
        picker->offerAll();
    }

    /// The box may be missing while the graph is laid out anew.
    void followBox() {
        constexpr int narrowest = 260;
        const Scene* scene = m_canvas.workspace().scene();
        const Box* box = scene ? scene->box(BoxKey::of(m_id)) : nullptr;
        QRect place(0, 0, narrowest, sizeHint().height());
        QPointF centre = QRectF(m_canvas.rect()).center();
        if (box) {
            const Camera& camera = m_canvas.camera();
            place.setWidth(std::max(narrowest, qRound(box->rect.width() * camera.zoom)));
            const QPointF underBox =
                camera.toWidget({box->rect.center().x(), box->rect.bottom()}) + QPointF(0, place.height() / 2.0);
            centre = m_row ? camera.toWidget(box->rowRect(*m_row).center()) : underBox;
        }
        place.moveCenter(centre.toPoint());
        place.moveTo(std::max(0, std::min(place.left(), m_canvas.width() - place.width())),
                     std::max(0, std::min(place.top(), m_canvas.height() - place.height())));
        setGeometry(place);
    }

    void finish() {
        m_canvas.setFocus();
        close();
    }

    void confirm() {
        // A bare value is for the setting that the field was opened for.
        if (!m_firstName.isEmpty() && !text().contains('=') && !text().trimmed().isEmpty())
            setText(m_firstName + " = " + text());
        const bool isTaken = text().trimmed().isEmpty() || apply();
        restyle(*this, "refused", !isTaken);
        if (!isTaken)
            return;
        const bool hasValue = !text().section('=', 1).trimmed().isEmpty();
        finish();
        if (goesOn && hasValue)
            askForWhatIsMissing(m_canvas, m_id);
    }

    /// False, after a notice, if it is refused.
    bool apply() {
        Workspace& workspace = m_canvas.workspace();
        if (!text().contains('=')) {
            Q_EMIT workspace.notice("Type the name of an attribute or an input, then = and its value.", true);
            return false;
        }
        const QString name = text().section('=', 0, 0).trimmed();
        const QString value = text().section('=', 1).trimmed();
        const std::vector<NodeSetting> all = settings();
        auto setting = std::ranges::find(all, name, &NodeSetting::name);
        if (setting == all.end())
            setting =
                std::ranges::find(all, name.toLower(), [](const NodeSetting& each) { return each.name.toLower(); });
        if (setting != all.end() && setting->value == value)
            return true;
        if (const std::optional<std::size_t> slot = setting == all.end() ? std::nullopt : setting->slot)
            return edits::setInput(workspace, m_id, *slot, value.toStdString());
        const std::string attribute = (setting == all.end() ? name : setting->name).toStdString();
        if (value.isEmpty())
            return workspace.commands().performOn(m_id, "unset-attr", {attribute});
        return workspace.commands().performOn(m_id, "set-attr", {attribute, value.toStdString()});
    }

    Canvas& m_canvas;
    NodeId m_id;
    std::optional<std::size_t> m_row;
    QString m_firstName;
};

} // namespace

bool canTypeInto(const Model& model, const Box& box, const BoxRow& row) {
    if (row.kind == BoxRow::Kind::Attribute)
        return true;
    if (row.kind != BoxRow::Kind::Plain || row.slot < 0 || !model.has(box.key.node()))
        return false;
    // The box shows the elements of some constants, and only the shape of others.
    const ValueId input = model.node(box.key.node()).input(static_cast<std::size_t>(row.slot));
    return row.detail.startsWith('=') && edits::smallConstant(model, input);
}

void typeOnNode(Canvas& canvas, NodeId id, const BoxRow* row) {
    if (!row) {
        new NodeField(canvas, id, {}, nullptr);
        return;
    }
    const std::vector<NodeSetting> settings = settingsOf(canvas.workspace().model(), id);
    const auto setting = std::ranges::find_if(settings, [row](const NodeSetting& each) {
        return each.slot ? std::cmp_equal(*each.slot, row->slot) : row->slot < 0 && each.name == row->label;
    });
    const Box& box = *canvas.workspace().scene()->box(BoxKey::of(id));
    new NodeField(canvas, id, row - box.rows.data(), setting == settings.end() ? nullptr : &*setting);
}

void askForWhatIsMissing(Canvas& canvas, NodeId id) {
    if (!canvas.workspace().model().has(id))
        return;
    const std::vector<NodeSetting> settings = settingsOf(canvas.workspace().model(), id);
    if (const auto missing = std::ranges::find(settings, true, &NodeSetting::isMissing); missing != settings.end())
        (new NodeField(canvas, id, {}, &*missing))->goesOn = true;
}

} // namespace graft
