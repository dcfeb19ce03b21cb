#include "ui/scene/svg_surface.h"

#include "core/base/format.h"

#include <QFontInfo>
#include <QGuiApplication>

namespace graft {
namespace {

QRgb rgbOrNone(const QColor& colour) {
    return colour.isValid() ? colour.rgb() : 0;
}

std::string cssColour(QRgb colour) {
    return colour == 0 ? "none" : QColor(colour).name().toStdString();
}

std::string asXmlText(const QString& text) {
    // XML has no way to write the last two characters of the basic plane.
    return text.toHtmlEscaped()
        .replace(QChar(0xfffe), QChar::ReplacementCharacter)
        .replace(QChar(0xffff), QChar::ReplacementCharacter)
        .toStdString();
}

} // namespace

std::string SvgSurface::Style::css() const {
    std::string text = "fill:" + cssColour(fill);
    if (stroke != 0)
        text += formatted(";stroke:{};stroke-width:{}", cssColour(stroke), strokeWidth);
    if (isDashed)
        text += ";stroke-dasharray:4 2";
    if (fontSize > 0)
        text += formatted(";font-size:{}px", fontSize);
    if (isBold)
        text += ";font-weight:bold";
    if (isItalic)
        text += ";font-style:italic";
    if (opacity < 1)
        text += formatted(";opacity:{}", opacity);
    return text;
}

SvgSurface::SvgSurface(Options options, Output output, TextCache& texts)
    : Surface(texts), m_options(std::move(options)), m_output(std::move(output)), m_origin(m_options.area.topLeft()) {
    const QSize size = m_options.area.size().toSize();
    const std::string family = asXmlText(QFontInfo(QGuiApplication::font()).family());
    m_pending = formatted(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                          R"(font-family="'{2}', Verdana, sans-serif" xml:space="preserve">)",
                          size.width(), size.height(), family);
    m_pending += '\n';
}

void SvgSurface::finish() {
    m_pending += "</svg>\n";
    m_output(std::exchange(m_pending, {}));
}

void SvgSurface::open(std::string_view element, Style style) {
    constexpr std::size_t pieceSize = 1 << 20;
    if (m_pending.size() > pieceSize) {
        m_output(m_pending);
        m_pending.clear();
    }
    style.opacity = m_opacity;
    const auto [known, isNew] = m_classes.try_emplace(style);
    if (isNew) {
        const std::string name = formatted("{}s{}", m_options.prefix, m_classes.size());
        known->second = formatted(R"( class="{}")", name);
        m_pending += formatted("<style>.{}{{{}}}</style>", name, style.css());
    }
    m_pending += '<';
    m_pending += element;
    m_pending += known->second;
}

void SvgSurface::openShape(std::string_view element, const QColor& fill, const Stroke& outline) {
    open(element, {rgbOrNone(fill), rgbOrNone(outline.colour), outline.width, outline.isDashed});
}

/// To a tenth of a pixel.
void SvgSurface::addNumber(double number) {
    const std::int64_t tenths = std::llround(number * 10);
    if (tenths < 0)
        m_pending += '-';
    m_pending += std::to_string(std::abs(tenths) / 10);
    if (const std::int64_t digit = std::abs(tenths) % 10; digit != 0) {
        m_pending += '.';
        m_pending += static_cast<char>('0' + digit);
    }
}

void SvgSurface::addAttribute(std::string_view name, double number) {
    m_pending += ' ';
    m_pending += name;
    m_pending += "=\"";
    addNumber(number);
    m_pending += '"';
}

void SvgSurface::addStep(char command, QPointF point) {
    m_pending += command;
    addNumber(point.x());
    m_pending += ' ';
    addNumber(point.y());
}

void SvgSurface::beginItem(QPointF corner, std::optional<std::size_t> number) {
    m_pending += "<g transform=\"translate";
    addStep('(', corner - m_origin);
    m_pending += ")\"";
    if (m_options.namesItems && number)
        m_pending += formatted(R"( id="{}{}")", m_options.prefix, *number);
    m_pending += '>';
    m_origin = corner;
}

void SvgSurface::endItem() {
    m_pending += "</g>\n";
    m_origin = m_options.area.topLeft();
}

void SvgSurface::rectangle(const QRectF& rect, double cornerRadius, const QColor& fill, const Stroke& outline) {
    openShape("rect", fill, outline);
    if (rect.topLeft() != m_origin) {
        addAttribute("x", rect.left() - m_origin.x());
        addAttribute("y", rect.top() - m_origin.y());
    }
    addAttribute("width", rect.width());
    addAttribute("height", rect.height());
    if (cornerRadius > 0)
        addAttribute("rx", cornerRadius);
    m_pending += "/>";
}

void SvgSurface::header(const QRectF& rect, double cornerRadius, const QColor& fill) {
    const double side = rect.height() - cornerRadius;
    openShape("path", fill, {});
    m_pending += " d=\"";
    addStep('M', rect.bottomLeft() - m_origin);
    addStep('l', {0, -side});
    addStep('q', {0, -cornerRadius});
    addStep(' ', {cornerRadius, -cornerRadius});
    addStep('l', {rect.width() - 2 * cornerRadius, 0});
    addStep('q', {cornerRadius, 0});
    addStep(' ', {cornerRadius, cornerRadius});
    addStep('l', {0, side});
    m_pending += "\"/>";
}

void SvgSurface::circle(QPointF centre, double radius, const QColor& fill, const Stroke& outline) {
    openShape("circle", fill, outline);
    addAttribute("cx", centre.x() - m_origin.x());
    addAttribute("cy", centre.y() - m_origin.y());
    addAttribute("r", radius);
    m_pending += "/>";
}

void SvgSurface::polygon(const Polyline& corners, const QColor& fill) {
    openShape("path", fill, {});
    m_pending += " d=\"";
    addStep('M', corners.front() - m_origin);
    for (const QPointF corner : corners | std::views::drop(1))
        addStep('L', corner - m_origin);
    m_pending += "z\"/>";
}

/// Each step of the path counts from the end of the one before.
void SvgSurface::wire(const Polyline& line, const Stroke& stroke) {
    openShape("path", {}, stroke);
    m_pending += " d=\"";
    QPointF reached = line.front();
    addStep('M', reached - m_origin);
    for (std::size_t point = 1; point + 1 < line.size(); ++point) {
        const Bend bend = bendAt(line, point);
        addStep('l', bend.from - reached);
        addStep('q', line[point] - bend.from);
        addStep(' ', bend.to - bend.from);
        reached = bend.to;
    }
    addStep('l', line.back() - reached);
    m_pending += "\"/>";
}

void SvgSurface::write(QPointF corner, const TextCache::Text& text, const QFont& font, const QColor& colour) {
    open("text",
         {.fill = colour.rgb(), .fontSize = font.pixelSize(), .isBold = font.bold(), .isItalic = font.italic()});
    addAttribute("x", corner.x() - m_origin.x());
    addAttribute("y", std::round(corner.y() + text.baseline - m_origin.y()));
    m_pending += '>';
    m_pending += asXmlText(text.fitted);
    m_pending += "</text>";
}

} // namespace graft
