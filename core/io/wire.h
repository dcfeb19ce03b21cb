#pragma once

#include <cstdint>
#include <string>

/// The little of protobuf's wire format that it takes to move tensor payloads in and out of a model file without
/// holding them.
namespace graft::wire {

enum Type : std::uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, GroupStart = 3, GroupEnd = 4, Fixed32 = 5 };

/// The messages that can lead to a tensor.
enum class Message : std::uint8_t { Other, Model, Training, Function, Graph, Node, Attribute, Sparse, Tensor };

/// What a delimited field of `parent` holds.
Message childOf(Message parent, int field);
void appendVarint(std::string& bytes, std::uint64_t number);
/// The tag and length in front of a delimited field.
std::string header(int field, std::uint64_t length);

/// Payloads below this size stay in memory and inside the model file: shape rules and runtimes need them there.
constexpr std::uint64_t smallPayload = 1024;

} // namespace graft::wire
