#include "ui/window/manual_window.h"

#include "ui/look/theme.h"
#include "ui/look/two_sided_delegate.h"

#include <QDialog>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QRegularExpression>
#include <QResource>
#include <QScreen>
#include <QScrollBar>
#include <QShortcut>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>

namespace graft {
namespace {

constexpr const char* manualFolder = "/manual/";

QString textOfPage(const QString& page) {
    return QString::fromUtf8(QResource(manualFolder + page).uncompressedData());
}

/// The pages that the README's table of the manual leads to, in that order, and the README itself.
QStringList manualPages() {
    static const QRegularExpression link(R"(\]\(([\w/-]+\.md)\))");
    QStringList pages;
    const QString contents = textOfPage("README.md").section("## Manual", 1);
    for (const QRegularExpressionMatch& match : link.globalMatch(contents))
        pages.append(match.captured(1));
    pages.append("README.md");
    pages.removeDuplicates();
    return pages;
}

/// What a link calls a heading: "one-block-alone".
QString anchorOf(const QString& heading) {
    static const QRegularExpression punctuation(R"([^\w -])");
    return heading.toLower().remove(punctuation).replace(' ', '-');
}

class ManualBrowser : public QTextBrowser {
public:
    ManualBrowser() {
        setObjectName("manualPage");
        setAccessibleName("Page");
        setOpenLinks(false);
        document()->setDocumentMargin(20);
        connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
            if (const QUrl target = source().resolved(link);
                target.scheme() == "qrc" && QResource(target.path()).isValid())
                setSource(target);
        });
    }

    /// Qt's reader of Markdown shows pictures at their full size.
    QVariant loadResource(int type, const QUrl& name) override {
        if (type != QTextDocument::ImageResource)
            return QTextBrowser::loadResource(type, name);
        constexpr double widest = 620;
        QImage picture(":" + source().resolved(name).path());
        if (picture.width() > widest) {
            picture = picture.scaledToWidth(qRound(widest * devicePixelRatioF()), Qt::SmoothTransformation);
            picture.setDevicePixelRatio(devicePixelRatioF());
        }
        return picture;
    }

protected:
    void doSetSource(const QUrl& name, QTextDocument::ResourceType type) override {
        QTextBrowser::doSetSource(name, type);
        spaceOutTables();
        // That reader gives headings no anchors.
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next())
            if (block.blockFormat().headingLevel() > 0 && anchorOf(block.text()) == name.fragment())
                scrollToTop(block);
    }

private:
    void spaceOutTables() {
        for (QTextFrame* frame : document()->rootFrame()->childFrames()) {
            auto* table = qobject_cast<QTextTable*>(frame);
            if (!table)
                continue;
            QTextTableFormat format = table->format();
            format.setCellPadding(5);
            format.setBorderBrush(Theme::current().outline);
            format.setBottomMargin(10);
            table->setFormat(format);
        }
    }

    /// A cursor is scrolled just into view, so it is approached from below.
    void scrollToTop(const QTextBlock& block) {
        moveCursor(QTextCursor::End);
        setTextCursor(QTextCursor(block));
    }
};

class ManualWindow : public QDialog {
public:
    explicit ManualWindow(QWidget& parent)
        : QDialog(&parent),
          m_search(new QLineEdit),
          m_nothingFound(new QLabel("No page has this text.")),
          m_pages(new QListWidget),
          m_browser(new ManualBrowser) {
        setObjectName("manual");
        setWindowTitle("Graft's manual");
        setAttribute(Qt::WA_DeleteOnClose);
        m_search->setObjectName("manualSearch");
        m_search->setAccessibleName("Search the manual");
        m_search->setPlaceholderText("Search the manual");
        m_pages->setObjectName("manualPages");
        m_pages->setAccessibleName("Pages");
        m_pages->setItemDelegate(new TwoSidedDelegate(m_pages));
        for (const QString& page : manualPages()) {
            auto* item = new QListWidgetItem(textOfPage(page).section('\n', 0, 0).remove('#').trimmed(), m_pages);
            item->setData(Qt::UserRole, page);
        }
        m_search->setFixedWidth(listWidth);
        m_pages->setFixedWidth(listWidth);
        auto* grid = new QGridLayout(this);
        grid->addWidget(m_search, 0, 0);
        grid->addWidget(m_nothingFound, 1, 0);
        grid->addWidget(m_pages, 2, 0);
        grid->addWidget(m_browser, 0, 1, 3, 1);
        m_nothingFound->hide();
        resize(QSize(1040, 680).boundedTo(screen()->availableSize() - QSize(8, 40)));

        connect(m_search, &QLineEdit::textChanged, this, &ManualWindow::filterPages);
        connect(m_search, &QLineEdit::returnPressed, this, &ManualWindow::findNext);
        connect(m_pages, &QListWidget::currentItemChanged, this, &ManualWindow::showPage);
        connect(m_browser, &QTextBrowser::sourceChanged, this, &ManualWindow::markPage);
        new QShortcut(QKeySequence::Back, this, m_browser, &QTextBrowser::backward);
        new QShortcut(QKeySequence::Find, this, m_search, qOverload<>(&QWidget::setFocus));
        m_pages->setCurrentRow(0);
    }

private:
    static constexpr int listWidth = 230;

    static QString pageOf(const QListWidgetItem& item) { return item.data(Qt::UserRole).toString(); }

    void showPage(const QListWidgetItem* item) {
        if (!item)
            return;
        m_browser->setSource(QUrl(QString("qrc:") + manualFolder + pageOf(*item)));
        m_browser->find(m_search->text().trimmed());
    }

    void markPage(const QUrl& shown) {
        const QSignalBlocker quiet(m_pages);
        for (int row = 0; row < m_pages->count(); ++row)
            if (shown.path() == manualFolder + pageOf(*m_pages->item(row)))
                m_pages->setCurrentRow(row);
    }

    /// Lists the pages that hold the text, each with how often it does.
    void filterPages() {
        const QString wanted = m_search->text().trimmed();
        bool isFound = wanted.isEmpty();
        for (int row = 0; row < m_pages->count(); ++row) {
            QListWidgetItem* item = m_pages->item(row);
            const qsizetype count = wanted.isEmpty() ? 0 : textOfPage(pageOf(*item)).count(wanted, Qt::CaseInsensitive);
            item->setHidden(!wanted.isEmpty() && count == 0);
            item->setData(TwoSidedDelegate::Detail, count > 0 ? QString::number(count) : QString());
            isFound = isFound || count > 0;
        }
        m_nothingFound->setVisible(!isFound);
    }

    /// Goes on to the next page that holds the text, once this one has no more of it.
    void findNext() {
        const QString wanted = m_search->text().trimmed();
        if (wanted.isEmpty() || m_browser->find(wanted))
            return;
        m_browser->moveCursor(QTextCursor::Start);
        for (int step = 1; step < m_pages->count(); ++step) {
            const int row = (m_pages->currentRow() + step) % m_pages->count();
            if (!m_pages->item(row)->isHidden()) {
                m_pages->setCurrentRow(row);
                return;
            }
        }
    }

    QLineEdit* m_search;
    QLabel* m_nothingFound;
    QListWidget* m_pages;
    ManualBrowser* m_browser;
};

} // namespace

void showManual(QWidget& parent) {
    QWidget* window = parent.findChild<QDialog*>("manual");
    if (!window)
        window = new ManualWindow(parent);
    window->show();
    window->raise();
    window->activateWindow();
}

} // namespace graft
