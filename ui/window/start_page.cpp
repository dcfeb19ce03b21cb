#include "ui/window/start_page.h"

#include "ui/look/settings.h"
#include "ui/look/widgets.h"

#include <QFileInfo>
#include <QGridLayout>

namespace graft {

StartPage::StartPage() : m_column(new QVBoxLayout) {
    auto* logo = new QLabel;
    logo->setPixmap(QIcon(":/icons/graft.svg").pixmap(QSize(56, 56), 2));
    auto* heading = new QHBoxLayout;
    heading->setSpacing(14);
    heading->addWidget(logo);
    heading->addWidget(new QLabel("<b style='font-size:30px'>Graft</b><br>Look at, edit and run ONNX models."), 1);

    auto* open = new QPushButton("Open a model…");
    open->setProperty("role", "primary");
    auto* sample = new QPushButton("Try the sample");
    sample->setObjectName("sample");
    auto* buttons = new QHBoxLayout;
    for (QPushButton* button : {open, sample}) {
        button->setMinimumSize(150, 34);
        button->setAutoDefault(true);
        buttons->addWidget(button);
    }
    buttons->addSpacing(6);
    buttons->addWidget(plainLabel("or drop a .onnx file here", "dim"), 1);

    auto* card = new QWidget;
    card->setFixedWidth(560);
    card->setLayout(m_column);
    m_column->setSpacing(22);
    m_column->addLayout(heading);
    m_column->addLayout(buttons);
    auto* page = new QVBoxLayout(this);
    page->addStretch(2);
    page->addWidget(card, 0, Qt::AlignHCenter);
    page->addStretch(3);
    connect(open, &QPushButton::clicked, this, &StartPage::openRequested);
    connect(sample, &QPushButton::clicked, this, &StartPage::sampleRequested);
}

void StartPage::showEvent(QShowEvent*) {
    delete m_recent;
    m_recent = new QWidget;
    auto* grid = new QGridLayout(m_recent);
    grid->setContentsMargins(0, 0, 0, 0);
    grid->setColumnStretch(1, 1);
    for (const QString& path : Settings().recentFiles()) {
        const QFileInfo file(path);
        if (!file.exists())
            continue;
        if (grid->isEmpty())
            grid->addWidget(plainLabel("RECENT", "section"), 0, 0);
        auto* folder = new ElidedLabel(file.path());
        folder->setProperty("role", "dim");
        const int row = grid->rowCount();
        grid->addWidget(linkButton(fontMetrics().elidedText(file.fileName(), Qt::ElideMiddle, 280),
                                   [this, path] { Q_EMIT fileChosen(path); }),
                        row, 0);
        grid->addWidget(folder, row, 1);
    }
    m_column->addWidget(m_recent);
}

} // namespace graft
