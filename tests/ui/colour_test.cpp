// That colours which carry a meaning stay apart under each kind of colour-blindness.

#include "tests/ui/window_test.h"
#include "ui/look/colour_scales.h"
#include "ui/look/theme.h"
#include "ui/workspace/colouring.h"

#include <QColorSpace>
#include <QColorTransform>
#include <QTest>
#include <QVector3D>

namespace graft::testing {
namespace {

using Matrix = std::array<QVector3D, 3>;

/// On linear RGB, from Machado, Oliveira and Fernandes (2009), at full severity.
const std::map<QString, Matrix> visions{
    {"protanopia", {{{0.152f, 1.053f, -0.205f}, {0.115f, 0.786f, 0.099f}, {-0.004f, -0.048f, 1.052f}}}},
    {"deuteranopia", {{{0.367f, 0.861f, -0.228f}, {0.280f, 0.673f, 0.047f}, {-0.012f, 0.043f, 0.969f}}}},
    {"tritanopia", {{{1.256f, -0.077f, -0.179f}, {-0.078f, 0.931f, 0.148f}, {0.005f, 0.691f, 0.304f}}}}};

QVector3D applied(const Matrix& matrix, QVector3D colour) {
    const auto row = [&](int index) { return std::clamp(QVector3D::dotProduct(matrix[index], colour), 0.0f, 1.0f); };
    return {row(0), row(1), row(2)};
}

/// In CIELAB, where about 2 is the least distance that can be seen.
QVector3D seenWith(const Matrix& vision, const QColor& colour) {
    constexpr Matrix toSharesOfWhite{{{0.434f, 0.376f, 0.190f}, {0.213f, 0.715f, 0.072f}, {0.018f, 0.109f, 0.873f}}};
    const QColor linear =
        QColorSpace(QColorSpace::SRgb).transformationToColorSpace(QColorSpace::SRgbLinear).map(colour);
    const QVector3D xyz = applied(toSharesOfWhite, applied(vision, {linear.redF(), linear.greenF(), linear.blueF()}));
    const float x = std::cbrt(xyz.x());
    const float y = std::cbrt(xyz.y());
    const float z = std::cbrt(xyz.z());
    return {116 * y - 16, 500 * (x - y), 200 * (y - z)};
}

QStringList confusedAmong(const QList<QColor>& colours) {
    constexpr float toldAtAGlance = 20;
    QStringList confused;
    for (const auto& [name, vision] : visions)
        for (qsizetype first = 0; first < colours.size(); ++first)
            for (const QColor& second : colours.sliced(first + 1))
                if (seenWith(vision, colours[first]).distanceToPoint(seenWith(vision, second)) < toldAtAGlance)
                    confused.append(QString("%1 and %2 with %3").arg(colours[first].name(), second.name(), name));
    return confused;
}

} // namespace

void WindowTest::keepsColoursApartForColourBlindUsers() {
    QCOMPARE(confusedAmong({0xc04030, 0x708020}), QStringList("#c04030 and #708020 with deuteranopia"));

    QStringList confused = confusedAmong({heatColour(0), heatColour(0.5), heatColour(1)}) +
                           confusedAmong({elementColour(0), elementColour(0.5), elementColour(1)});
    for (const Theme* theme : {&Theme::light(), &Theme::dark()}) {
        theme->apply();
        using enum Change::Kind;
        confused += confusedAmong({changeColour(Added), changeColour(Removed), changeColour(Changed)});
        // NaN against Inf, an error against a warning, and faster against slower.
        confused += confusedAmong({theme->error, theme->symbol, theme->accent});
    }
    QCOMPARE(confused.join('\n'), "");
}

} // namespace graft::testing
