#include "core/edit/python_form.h"

#include <gtest/gtest.h>

namespace graft::testing {
namespace {

TEST(PythonForm, SpellsCommandsAsMethods) {
    EXPECT_EQ(pythonCall("set-batch 8 --force"), "model.set_batch(8, force=True)");
    EXPECT_EQ(pythonCall("replace a b --with Gelu --input x --input y --in f"),
              R"(model.replace("a", "b", graph="f", input=["x", "y"], with_="Gelu"))");
    EXPECT_EQ(pythonCall("rename 12 007"), R"(model.rename("12", "007"))");
}

TEST(PythonForm, KeepsNamesAsText) {
    EXPECT_EQ(pythonCall(R"(rename a $'");\x0aquit()\\')"), R"(model.rename("a", "\");\nquit()\\"))");
    EXPECT_EQ(pythonCall(R"(rename a $'\xff')"), R"(model.edit("rename a $'\\xff'"))");
    EXPECT_EQ(pythonCall("a-later-command x"), R"(model.edit("a-later-command x"))");
}

TEST(PythonForm, MarksWhatAScriptCannotFind) {
    const std::string script = pythonScript({}, {"import-weight w /absent/1.npy", "simplify"});
    EXPECT_TRUE(script.contains("model = graft.open(ORIGINAL)  # "));
    EXPECT_TRUE(script.contains("\"/absent/1.npy\")  # Its file is gone."));
    EXPECT_TRUE(script.ends_with("model.simplify()\n"));
}

} // namespace
} // namespace graft::testing
