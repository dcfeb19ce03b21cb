// The fuzzer's targets, briefly and without its guidance.

#include "core/model/error.h"
#include "tests/fuzz/readers.h"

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
