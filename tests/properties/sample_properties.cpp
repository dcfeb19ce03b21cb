#include "core/companions/picture_recipe.h"
#include "core/evaluation/estimates.h"
#include "core/io/text_table.h"
#include "tests/support/models.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <fstream>

namespace graft::testing {
namespace {

RC_GTEST_PROP(SampleProperty, ATableReadsBackAsASpreadsheetWroteIt, ()) {
    const char separator = *rc::gen::element(',', ';', '|');
    const std::string lineEnd = *rc::gen::element<std::string>("\n", "\r\n", "\r");
    const auto cell = rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab ,;|\"\n")));
    const auto rows = *rc::gen::resize(8, rc::gen::container<std::vector<std::vector<std::string>>>(
                                              rc::gen::container<std::vector<std::string>>(cell)));
    QList<QStringList> written;
    QString text;
    for (const std::vector<std::string>& row : rows) {
        QStringList& cells = written.emplace_back(QStringList{"first"});
        text += cells.front();
        for (const std::string& content : row) {
            QString field = cells.emplace_back(QString::fromStdString(content));
            if (content.find_first_of(std::string("\"\n") + separator) != std::string::npos)
                field = '"' + field.replace("\"", "\"\"") + '"';
            text += separator + field;
        }
        text += QString::fromStdString(lineEnd);
    }
    const Folder folder;
    std::ofstream(folder / "table.csv", std::ios::binary) << text.toStdString();

    TextTable table(folder / "table.csv", separator);
    QList<QStringList> read;
    while (const std::optional<TextTable::Row> row = table.next())
        read.append(row->cells);
    RC_ASSERT(std::ranges::equal(read, written));
}

RC_GTEST_PROP(SampleProperty, ALetterboxHoldsTheWholePictureAndACropNothingElse, ()) {
    const auto side = rc::gen::resize(100, rc::gen::inRange<std::int64_t>(16, 900));
    const PictureSize own{*side, *side};
    const PictureSize window{*side, *side};
    const auto width = static_cast<double>(window.width);
    const auto height = static_cast<double>(window.height);
    const PicturePlacement boxed = PictureRecipe{.sizing = PictureRecipe::Sizing::Letterboxed}.placeIn(own, window);
    RC_ASSERT(boxed.ownX(0) <= 0 && boxed.ownX(width) >= static_cast<double>(own.width));
    RC_ASSERT(boxed.ownY(0) <= 0 && boxed.ownY(height) >= static_cast<double>(own.height));
    const PictureRecipe cropping{
        .sizing = PictureRecipe::Sizing::ByEdges, .shortestEdge = 256, .crop = PictureSize{224, 224}};
    const PicturePlacement cropped = cropping.placeIn(own, window);
    RC_ASSERT(cropped.ownX(0) >= 0 && cropped.ownX(width) <= static_cast<double>(own.width));
    RC_ASSERT(cropped.ownY(0) >= 0 && cropped.ownY(height) <= static_cast<double>(own.height));
}

RC_GTEST_PROP(SampleProperty, AShareLiesInItsIntervalWhichNarrowsWithMoreSamples, ()) {
    const auto counts = *rc::gen::nonEmpty(rc::gen::container<std::vector<std::pair<int, int>>>(
        rc::gen::pair(rc::gen::inRange(0, 9), rc::gen::inRange(1, 9))));
    RatioSum sum;
    double lastWidth = 1;
    for (int round = 0; round < 3; ++round) {
        for (const auto& [part, whole] : counts)
            sum.add(std::min(part, whole), whole);
        const Estimate share = sum.share().value_or(Estimate{-1});
        RC_ASSERT(share.low >= 0 && share.low <= share.value && share.value <= share.high && share.high <= 1);
        RC_ASSERT(share.high - share.low < lastWidth);
        lastWidth = share.high - share.low;
    }
}

} // namespace
} // namespace graft::testing
