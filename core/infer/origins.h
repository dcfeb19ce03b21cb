#pragma once

#include "core/infer/fact.h"
#include "core/infer/shapes.h"

namespace graft {

/// A dimension, an element or the type of one value.
struct Place {
    ValueId value;
    Side::Part part = Side::Part::Dimension;
    std::size_t index = 0;
};

struct Origin {
    Place place;
    /// The node that gave it, or that took it from a constant. None if it comes from an input.
    NodeId node;
};

/// Follows a size or a type upstream for as long as nodes only hand it on. `user` is where the search starts.
Origin findOrigin(const Model& model, const Shapes& shapes, Place place, NodeId user = {});
/// `Conv "c1"`, `axis 1 of the input "x"`.
std::string describe(const Model& model, const Origin& origin);
/// A size without the names that only Graft knows.
std::string sizeText(const std::string& size);
/// What is at the place, for a sentence: "768", "float16".
std::string textAt(const Shapes& shapes, const Place& place);

} // namespace graft
