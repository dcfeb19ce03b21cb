#include "ui/scene/picture_export.h"

#include "core/io/datum_files.h"
#include "core/io/pending_file.h"
#include "ui/look/two_sided_delegate.h"
#include "ui/scene/scene_painter.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

namespace graft {
namespace {

class Exporter {
public:
    Exporter(const Scene& scene, const Shapes& shapes, const Marks& marks, const Theme& theme, const QRectF& area)
        : m_scene(scene),
          m_shapes(shapes),
          m_marks(marks),
          m_theme(theme),
          m_area(area.isEmpty() ? areaOf(scene, shapes) : area) {
        m_bytes.open(QIODevice::WriteOnly);
    }

    void svg() {
        QSvgGenerator generator;
        generator.setOutputDevice(&m_bytes);
        generator.setTitle("ONNX graph");
        generator.setDescription("Drawn by Graft");
        generator.setResolution(96);
        generator.setSize(m_area.size().toSize());
        generator.setViewBox(QRectF({}, m_area.size()));
        QPainter painter(&generator);
        draw(painter, m_area, 1);
    }

    double png() {
        constexpr double longestSide = 32000;
        constexpr double maxPixels = 100e6;
        const double scale = std::min({2.0, longestSide / std::max(m_area.width(), m_area.height()),
                                       std::sqrt(maxPixels / (m_area.width() * m_area.height()))});
        QImage image((m_area.size() * scale).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
        image.fill(m_theme.canvas);
        QPainter painter(&image);
        draw(painter, m_area, scale);
        painter.end();
        if (!image.save(&m_bytes, "PNG"))
            fail("There is not enough memory for the image.");
        return scale;
    }

    /// Readers refuse pages over 200 inches, so a tall graph goes on for several.
    void pdf() {
        constexpr double longestSide = 14400;
        const double scale = std::min(1.0, longestSide / m_area.width());
        const int pages = static_cast<int>(std::ceil(m_area.height() * scale / longestSide));
        const QSizeF page(m_area.width(), m_area.height() / pages);
        QPdfWriter writer(&m_bytes);
        writer.setCreator("Graft");
        writer.setResolution(72);
        writer.setPageLayout(
            {QPageSize(page * scale, QPageSize::Point, {}, QPageSize::ExactMatch), QPageLayout::Portrait, {}});
        QPainter painter(&writer);
        painter.scale(scale, scale);
        for (int index = 0; index < pages; ++index) {
            if (index > 0)
                writer.newPage();
            draw(painter, {m_area.topLeft() + QPointF(0, index * page.height()), page}, 1);
        }
    }

    std::string_view bytes() const { return m_bytes.data(); }

private:
    static QRectF areaOf(const Scene& scene, const Shapes& shapes) {
        QRectF area = scene.bounds();
        const QFont font = CanvasFonts::make().label;
        for (const auto& [key, box] : scene.boxes())
            if (box.rect.right() + Box::widestLabel > area.right())
                for (const ValueId id : box.labelledValues(shapes))
                    area.setRight(
                        std::max(area.right(),
                                 box.outputPoint(std::ranges::max(box.outputs, {}, &BoxPort::x)).x() +
                                     std::min(Box::widestLabel, widthOfPieces(labelPieces(shapes.type(id)), font))));
        return area.adjusted(-32, -32, 32, 32);
    }

    void draw(QPainter& painter, const QRectF& area, double scale) const {
        painter.fillRect(QRectF({}, area.size() * scale), m_theme.canvas);
        TextCache texts;
        ScenePainter(painter, m_scene, m_shapes, m_marks, m_theme, texts).paint(area, scale);
    }

    const Scene& m_scene;
    const Shapes& m_shapes;
    const Marks& m_marks;
    const Theme& m_theme;
    QRectF m_area;
    QBuffer m_bytes;
};

} // namespace

double exportPicture(const Scene& scene, const Shapes& shapes, const Marks& marks, const Theme& theme,
                     const std::filesystem::path& path, const QRectF& area) {
    Exporter exporter(scene, shapes, marks, theme, area);
    double scale = 1;
    if (hasExtension(path, ".svg"))
        exporter.svg();
    else if (hasExtension(path, ".png"))
        scale = exporter.png();
    else if (hasExtension(path, ".pdf"))
        exporter.pdf();
    else
        fail("Cannot tell the format of {}: its name should end in .svg, .png or .pdf.", path.string());
    writeFile(path, exporter.bytes());
    return scale;
}

} // namespace graft
