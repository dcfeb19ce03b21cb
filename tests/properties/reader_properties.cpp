// The fuzzer's targets, briefly and without its guidance.

#include "core/base/error.h"
#include "tests/fuzz/readers.h"

#include <QCborArray>
#include <QCborMap>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace graft::testing {
namespace {

TEST(Readers, TakeTheirSeeds) {
    const Folder scratch;
    for (const auto& [name, reader] : readers())
        for (const std::string& seed : reader.seeds(scratch))
            EXPECT_NO_THROW(reader.read(seed, scratch)) << name << ": " << seed;
}

TEST(Readers, RefuseRecordsThatLackAPart) {
    const Folder scratch;
    const auto bytesOf = [](const QCborMap& map) { return map.toCborValue().toCbor().toStdString(); };
    for (const QCborMap& value :
         {QCborMap{{"kind", 2}}, QCborMap{{"kind", 9}}, QCborMap{{"type", 1}, {"dims", QCborArray{2, 2}}}})
        EXPECT_THROW(readers().at("message").read(bytesOf({{"values", QCborArray{value}}}), scratch), Error);

    const Reader& journal = readers().at("journal");
    QCborMap checkpoint = QCborValue::fromCbor(QByteArray::fromStdString(journal.seeds(scratch).back())).toMap();
    checkpoint[QString("blobs")] = QCborArray{QCborMap{{"length", 1200}}};
    EXPECT_THROW(journal.read(bytesOf(checkpoint), scratch), Error);
}

RC_GTEST_PROP(ReaderProperty, DamagedInputIsReadOrRefused, ()) {
    const Folder scratch;
    for (const auto& [name, reader] : readers()) {
        std::string bytes = *rc::gen::elementOf(reader.seeds(scratch));
        const std::size_t place = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bytes.size()));
        bytes.replace(place, *rc::gen::inRange(0, 3), *rc::gen::resize(3, rc::gen::arbitrary<std::string>()));
        try {
            reader.read(bytes, scratch);
        } catch (const Error& refusal) {
            RC_ASSERT(*refusal.what() != '\0');
        }
    }
}

} // namespace
} // namespace graft::testing
