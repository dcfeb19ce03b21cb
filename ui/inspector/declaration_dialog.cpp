#include "ui/inspector/declaration_dialog.h"

#include "core/io/pending_file.h"
#include "core/io/state_folder.h"
#include "core/ops/declaration_text.h"
#include "core/ops/kept_declarations.h"
#include "ui/look/display_text.h"
#include "ui/look/widgets.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QDir>
#include <QFontDatabase>
#include <QPlainTextEdit>
#include <QUrl>
#include <QVBoxLayout>

namespace graft {
namespace {

std::filesystem::path keptFileFor(const std::string& domain, const std::string& name) {
    constexpr qsizetype longestName = 60;
    const QByteArray stem = QUrl::toPercentEncoding(toDisplayText(domain + "." + name).left(longestName), {}, "~");
    return keptDeclarationsFolder() / (stem.toStdString() + ".ops");
}

class DeclarationDialog : public QDialog {
public:
    DeclarationDialog(Workspace& workspace, NodeId id, QWidget* parent)
        : QDialog(parent),
          m_workspace(workspace),
          m_domain(workspace.model().node(id).domain()),
          m_name(workspace.model().node(id).opType()),
          m_file(keptFileFor(m_domain, m_name)),
          m_text(new QPlainTextEdit),
          m_mistakes(plainLabel({}, "error")),
          m_buttons(new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel)) {
        setWindowTitle("Declare " + toDisplayText(m_name));
        setAttribute(Qt::WA_DeleteOnClose);
        resize(720, 560);
        m_text->setObjectName("declaration");
        m_text->setAccessibleName("Declaration");
        m_text->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
        m_text->setTabChangesFocus(true);
        m_mistakes->setObjectName("mistakes");
        m_buttons->button(QDialogButtonBox::Ok)->setText("Declare");
        auto* column = new QVBoxLayout(this);
        column->addWidget(plainLabel(
            "An input's name stands for its shape, as a list in Python's syntax: x0[0], x0[:-1] + [4], "
            "broadcast(x0, x1). Attributes go by their names, and \"data\" is a size that depends on the data.",
            "dim"));
        column->addWidget(m_text, 1);
        column->addWidget(m_mistakes);
        QLabel* place =
            plainLabel("It is kept in " + pathText(m_file) + ", where the command line reads it too.", "dim");
        place->setTextInteractionFlags(Qt::TextSelectableByMouse);
        column->addWidget(place);
        column->addWidget(m_buttons);
        connect(m_text, &QPlainTextEdit::textChanged, this, [this] { attempt([this] { parsed(); }); });
        connect(m_buttons, &QDialogButtonBox::accepted, this, [this] { attempt([this] { keep(); }); });
        connect(m_buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        attempt([&] {
            const auto typeOf = [&workspace](ValueId value) { return workspace.shapes().type(value); };
            m_text->setPlainText(QString::fromStdString(
                std::filesystem::exists(m_file) ? readFile(m_file) : draftDeclaration(workspace.model(), id, typeOf)));
            parsed();
        });
    }

private:
    void attempt(const std::function<void()>& work) {
        QString mistakes;
        try {
            work();
        } catch (const Error& error) {
            mistakes = QString(error.what()).section('\n', 0, 4);
        }
        m_mistakes->setText(mistakes);
        m_mistakes->setVisible(!mistakes.isEmpty());
        m_buttons->button(QDialogButtonBox::Ok)->setEnabled(mistakes.isEmpty());
    }

    std::vector<OpDef> parsed() const {
        std::vector<OpDef> ops = parseDeclarations(m_text->toPlainText().toStdString(), "Declaration");
        if (std::ranges::none_of(ops, [this](const OpDef& op) { return op.domain == m_domain && op.name == m_name; }))
            fail("It does not declare {}.", qualifiedName(m_domain, m_name));
        return ops;
    }

    void keep() {
        std::vector<OpDef> ops = parsed();
        QDir().mkpath(pathText(keptDeclarationsFolder()));
        writeFile(m_file, m_text->toPlainText().toStdString(), PendingFile::Kind::Private);
        declareOps(std::move(ops));
        m_workspace.followDeclarations();
        accept();
    }

    Workspace& m_workspace;
    std::string m_domain;
    std::string m_name;
    std::filesystem::path m_file;
    QPlainTextEdit* m_text;
    QLabel* m_mistakes;
    QDialogButtonBox* m_buttons;
};

} // namespace

bool canDeclare(const Model& model, NodeId id) {
    const Shared<OpDef> op = model.has(id) ? findOp(model, model.node(id)) : nullptr;
    return model.has(id) && (!op || (!op->schema && !op->function && !op->isRuntimes));
}

void declareOpOf(Workspace& workspace, NodeId id, QWidget* parent) {
    auto* dialog = new DeclarationDialog(workspace, id, parent);
    QObject::connect(&workspace, &QObject::destroyed, dialog, &QDialog::reject);
    dialog->open();
}

} // namespace graft
