// Lines and triangles.
#pragma once

#include "lbm/geometry/box_tree.hpp"
#include "lbm/geometry/surface.hpp"

namespace quern::lbm::geometry {

struct Piercing {
    double t = 0;
    /// 1 or -1, by the side that the line comes from.
    int turn = 0;
};

/// Watertight (Woop, Benthin and Wald 2013, J. Comput. Graph. Tech. 2, 65): a line through an edge
/// or a corner meets the triangles there just as some line beside it does (Edelsbrunner and Mücke
/// 1990, ACM Trans. Graph. 9, 66).
std::optional<Piercing> pierce(const Line& line, const Triangle& corners);

/// The stretch of the line that touches the triangle. It may be empty.
Span span_touching(const Line& line, const Triangle& corners);

/// Long slanting faces, whose boxes would hold much else, are entered in pieces.
BoxTree tree_of(const Surface& surface, const Control& control);

} // namespace quern::lbm::geometry
