#pragma once

#include "core/idioms/idiom_matcher.h"

namespace graft {

// Each tells whether the node is the anchor of its idiom. The table in idiom.cpp says which ops each is asked about.

std::optional<Idiom> recognizeActivation(const IdiomMatcher& matcher, NodeId anchor);
std::optional<Idiom> recognizeNorm(const IdiomMatcher& matcher, NodeId anchor);
std::optional<Idiom> recognizeGroupNorm(const IdiomMatcher& matcher, NodeId anchor);
std::optional<Idiom> recognizeAttention(const IdiomMatcher& matcher, NodeId anchor);
std::optional<Idiom> recognizeRotary(const IdiomMatcher& matcher, NodeId anchor);
std::optional<Idiom> recognizeSplitHeads(const IdiomMatcher& matcher, NodeId anchor);
std::optional<Idiom> recognizeRepeatHeads(const IdiomMatcher& matcher, NodeId anchor);
std::optional<Idiom> recognizeMergeHeads(const IdiomMatcher& matcher, NodeId anchor);
std::optional<Idiom> recognizeGatedMlp(const IdiomMatcher& matcher, NodeId anchor);
std::optional<Idiom> recognizeSqueezeExcite(const IdiomMatcher& matcher, NodeId anchor);
std::optional<Idiom> recognizeQuantizedOp(const IdiomMatcher& matcher, NodeId anchor);

/// The nodes that build `mask`, which an attention takes.
std::optional<Idiom> recognizeMask(const IdiomMatcher& matcher, ValueId mask);
/// The mask before the Slice with which each layer cuts it to length.
ValueId uncutMask(const IdiomMatcher& matcher, ValueId mask);

/// If `repeated` is keys or values with each head repeated for several queries, those before the repetition.
ValueId beforeRepeatedHeads(const IdiomMatcher& matcher, ValueId repeated);

} // namespace graft
