#include "ui/look/colour_scales.h"

#include <span>

namespace graft {

namespace {

QColor along(std::span<const QRgb> stops, double level) {
    const double place = (level > 0 ? std::min(level, 1.0) : 0) * static_cast<double>(stops.size() - 1);
    const std::size_t before = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    return mixed(stops[before], stops[before + 1], place - static_cast<double>(before));
}

} // namespace

QColor mixed(const QColor& from, const QColor& to, double share) {
    const auto between = [share](int a, int b) { return qRound(a + (b - a) * share); };
    return {between(from.red(), to.red()), between(from.green(), to.green()), between(from.blue(), to.blue())};
}

QRgb elementColour(double level) {
    // Samples of viridis.
    constexpr std::array<QRgb, 5> stops{0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725};
    return along(stops, level).rgb();
}

QColor heatColour(double level) {
    constexpr std::array<QRgb, 4> stops{0x2f5fb8, 0x9558c9, 0xf0605a, 0xffb22e};
    return along(stops, level);
}

} // namespace graft
