#include "ui/look/icon_font.h"

#include <QFontDatabase>
#include <QJsonDocument>
#include <QJsonObject>
#include <QResource>

namespace graft {

QFont iconFont() {
    constexpr int pixels = 16;
    static const QStringList families =
        QFontDatabase::applicationFontFamilies(QFontDatabase::addApplicationFont(":/icons/codicon.ttf"));
    QFont font(families);
    font.setPixelSize(pixels);
    return font;
}

QString iconLetter(const QString& name) {
    static const QJsonObject codes =
        QJsonDocument::fromJson(QResource(":/icons/codicon.json").uncompressedData()).object();
    constexpr int hexadecimal = 16;
    return QChar(static_cast<char16_t>(std::stoi(codes[name].toString().toStdString(), nullptr, hexadecimal)));
}

} // namespace graft
