#include "ui/scene/picture_export.h"

#include "core/io/datum_files.h"
#include "core/io/pending_file.h"
#include "ui/look/two_sided_delegate.h"
#include "ui/scene/painter_surface.h"
#include "ui/scene/scene_painter.h"
#include "ui/scene/svg_surface.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>

namespace graft {
namespace {

/// From the top left corner of a picture.
constexpr QPointF legendPlace(12, 12);

void writeSvg(const SceneLook& look, const QRectF& area, const std::filesystem::path& path, const std::string& prefix) {
    PendingFile file(path);
    file.write("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    TextCache texts(TextCache::Purpose::Measuring);
    SvgSurface surface({area, prefix}, [&file](std::string_view piece) { file.write(piece); }, texts);
    drawPicture(surface, look, area);
    surface.finish();
    file.commit();
}

double writePng(const SceneLook& look, const QRectF& area, const std::filesystem::path& path) {
    constexpr double longestSide = 32000;
    constexpr double maxPixels = 100e6;
    const double scale = std::min({2.0, longestSide / std::max(area.width(), area.height()),
                                   std::sqrt(maxPixels / (area.width() * area.height()))});
    QImage image((area.size() * scale).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
    image.fill(look.theme.canvas);
    QPainter painter(&image);
    TextCache texts;
    paintScene(painter, texts, look, area, scale);
    if (const std::optional<HeatScale>& legend = look.marks.heatScale) {
        // It stays legible on a graph that had to shrink.
        painter.scale(std::max(scale, 1.0), std::max(scale, 1.0));
        PainterSurface surface(painter, texts);
        legend->paintLegend(surface, legendPlace, look.theme);
    }
    painter.end();

    QBuffer bytes;
    if (!image.save(&bytes, "PNG"))
        fail("There is not enough memory for the image.");
    writeFile(path, bytes.data());
    return scale;
}

/// Readers refuse pages over 200 inches, so a tall graph goes on for several.
void writePdf(const SceneLook& look, const QRectF& area, const std::filesystem::path& path) {
    constexpr double longestSide = 14400;
    const double scale = std::min(1.0, longestSide / area.width());
    const int pages = static_cast<int>(std::ceil(area.height() * scale / longestSide));
    const QSizeF page(area.width(), area.height() / pages);
    QBuffer bytes;
    bytes.open(QIODevice::WriteOnly);
    QPdfWriter writer(&bytes);
    writer.setCreator("Graft");
    writer.setResolution(72);
    writer.setPageLayout(
        {QPageSize(page * scale, QPageSize::Point, {}, QPageSize::ExactMatch), QPageLayout::Portrait, {}});
    QPainter painter(&writer);
    TextCache texts;
    PainterSurface surface(painter, texts);
    for (int index = 0; index < pages; ++index) {
        if (index > 0)
            writer.newPage();
        const QRectF part(area.topLeft() + QPointF(0, index * page.height()), page);
        painter.setTransform(QTransform::fromScale(scale, scale).translate(-part.left(), -part.top()));
        drawPicture(surface, look, part);
    }
    painter.end();
    writeFile(path, bytes.data());
}

} // namespace

QRectF pictureArea(const SceneLook& look) {
    constexpr double margin = 32;
    QRectF area = look.scene.bounds();
    const QFont font = CanvasFonts::make().label;
    std::unordered_map<const onnx::TypeProto*, double> labelWidths;
    for (const auto& [key, box] : look.scene.boxes()) {
        if (box.rect.right() + Box::widestLabel <= area.right())
            continue;
        for (const ValueId id : box.labelledValues(look.shapes)) {
            const auto [width, isNew] = labelWidths.try_emplace(look.shapes.type(id));
            if (isNew)
                width->second = std::min(Box::widestLabel, widthOfPieces(labelPieces(look.shapes.type(id)), font));
            const double start = box.outputPoint(std::ranges::max(box.outputs, {}, &BoxPort::x)).x();
            area.setRight(std::max(area.right(), start + width->second));
        }
    }
    if (const std::optional<HeatScale>& legend = look.marks.heatScale) {
        area.setTop(area.top() - legend->size().height());
        area.setWidth(std::max(area.width(), legend->size().width()));
    }
    // The figures of a run stand on the left of their wires.
    const double leftMargin = look.marks.rangeOf ? 2 * margin : margin;
    return area.adjusted(-leftMargin, -margin, margin, margin);
}

void drawPicture(Surface& surface, const SceneLook& look, const QRectF& area) {
    surface.rectangle(area, 0, look.theme.canvas, {});
    ScenePainter(surface, look).paint(area);
    if (const std::optional<HeatScale>& legend = look.marks.heatScale)
        legend->paintLegend(surface, area.topLeft() + legendPlace, look.theme);
}

double exportPicture(const SceneLook& look, const std::filesystem::path& path, QRectF area, const std::string& prefix) {
    if (area.isEmpty())
        area = pictureArea(look);
    if (hasExtension(path, ".png"))
        return writePng(look, area, path);
    if (hasExtension(path, ".svg"))
        writeSvg(look, area, path, prefix);
    else if (hasExtension(path, ".pdf"))
        writePdf(look, area, path);
    else
        fail("Cannot tell the format of {}: its name should end in .svg, .png or .pdf.", path.string());
    return 1;
}

} // namespace graft
