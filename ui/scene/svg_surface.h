#pragma once

#include "ui/scene/surface.h"

#include <functional>
#include <map>

namespace graft {

/// Writes the elements of one SVG drawing as it is drawn, so that its memory does not grow with the drawing. Each style
/// is written once, as a CSS class. Qt's own generator repeats the whole style for each shape, which takes five times
/// the bytes.
class SvgSurface final : public Surface {
public:
    struct Options {
        /// The part of the plane that the drawing shows.
        QRectF area;
        /// Starts the names of classes and items, so that several drawings can stand in one page.
        std::string prefix;
        /// Each item gets the id of the prefix and its number.
        bool namesItems = false;
    };
    using Output = std::function<void(std::string_view)>;

    SvgSurface(Options options, Output output, TextCache& texts);
    /// Ends the drawing, and hands over the last of its text.
    void finish();

    void rectangle(const QRectF& rect, double cornerRadius, const QColor& fill, const Stroke& outline) override;
    void header(const QRectF& rect, double cornerRadius, const QColor& fill) override;
    void circle(QPointF centre, double radius, const QColor& fill, const Stroke& outline) override;
    void polygon(const Polyline& corners, const QColor& fill) override;
    void wire(const Polyline& line, const Stroke& stroke) override;
    void setOpacity(double opacity) override { m_opacity = opacity; }
    void beginItem(QPointF corner, std::optional<std::size_t> number) override;
    void endItem() override;

private:
    /// A color that is absent is 0, which is transparent. So is the size of the font of a shape.
    struct Style {
        QRgb fill = 0;
        QRgb stroke = 0;
        double strokeWidth = 0;
        bool isDashed = false;
        int fontSize = 0;
        bool isBold = false;
        bool isItalic = false;
        double opacity = 1;

        auto operator<=>(const Style&) const = default;
        std::string css() const;
    };

    void write(QPointF corner, const TextCache::Text& text, const QFont& font, const QColor& colour) override;
    /// Starts an element's tag, with the class of the style.
    void open(std::string_view element, Style style);
    void openShape(std::string_view element, const QColor& fill, const Stroke& outline);
    void addNumber(double number);
    void addAttribute(std::string_view name, double number);
    /// A command of a path, and a point after it.
    void addStep(char command, QPointF point);

    Options m_options;
    Output m_output;
    std::string m_pending;
    /// The attribute that names each style's class.
    std::map<Style, std::string> m_classes;
    /// Coordinates are written from here, which keeps them short.
    QPointF m_origin;
    double m_opacity = 1;
};

} // namespace graft
