#include "lbm/geometry/shape.hpp"

namespace quern::lbm::geometry {

ShapePointer shape_of(const Outline&, const Placement&) { throw Unavailable("no outlines"); }
ShapePointer shape_of(const Mask&, const Placement&) { throw Unavailable("no masks"); }
ShapePointer shape_of(const Mesh&, const Placement&, bool, const Control&) {
    throw Unavailable("no meshes");
}

} // namespace quern::lbm::geometry
