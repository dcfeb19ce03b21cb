#pragma once

#include <string>
#include <utility>
#include <vector>

namespace graft::plugin {

/// Declares an op: its signature, its shape rule and its cost. Each call stands for one line of Graft's
/// docs/declaring-ops.md, and takes what follows that line's first word.
class OpDefBuilder {
public:
    /// `DOMAIN::NAME`, from that opset of the domain on.
    explicit OpDefBuilder(std::string name, int sinceVersion = 1)
        : m_name(std::move(name)), m_sinceVersion(sinceVersion) {}

    // TensorFlow's names, which authors of ops know.
    // NOLINTBEGIN(readability-identifier-naming)
    OpDefBuilder& Doc(std::string text) { return add("doc", std::move(text)); }
    OpDefBuilder& Attr(std::string spec) { return add("attr", std::move(spec)); }
    OpDefBuilder& Input(std::string spec) { return add("input", std::move(spec)); }
    OpDefBuilder& Output(std::string spec) { return add("output", std::move(spec)); }
    OpDefBuilder& Let(std::string definition) { return add("let", std::move(definition)); }
    OpDefBuilder& Shape(std::string definition) { return add("shape", std::move(definition)); }
    OpDefBuilder& Require(std::string condition) { return add("require", std::move(condition)); }
    OpDefBuilder& Flops(std::string expression) { return add("flops", std::move(expression)); }
    OpDefBuilder& Deprecated(int version, const std::string& why) {
        return add("deprecated", std::to_string(version) + " " + why);
    }
    OpDefBuilder& SetIsCommutative() { return add("commutative", ""); }
    OpDefBuilder& SetIsAggregate() { return add("aggregate", ""); }
    OpDefBuilder& SetIsStateful() { return add("stateful", ""); }
    // NOLINTEND(readability-identifier-naming)

private:
    friend class Plugin;

    OpDefBuilder& add(const char* keyword, std::string rest) {
        for (char& character : rest)
            character = character == '\n' ? ' ' : character;
        m_lines.emplace_back(keyword, std::move(rest));
        return *this;
    }

    std::string m_name;
    int m_sinceVersion;
    std::vector<std::pair<std::string, std::string>> m_lines;
};

} // namespace graft::plugin
