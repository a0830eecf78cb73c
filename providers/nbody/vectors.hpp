// Arithmetic on vectors in space, on the host.
#pragma once

#include <quern/nbody/bodies.hpp>

#include <cmath>

namespace quern::nbody {

inline Vector operator+(const Vector& a, const Vector& b) {
    return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
inline Vector operator-(const Vector& a, const Vector& b) {
    return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
inline Vector operator*(double factor, const Vector& a) {
    return {factor * a[0], factor * a[1], factor * a[2]};
}
inline double dot(const Vector& a, const Vector& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
inline double squared(const Vector& a) { return dot(a, a); }
inline double length(const Vector& a) { return std::sqrt(squared(a)); }
/// Slower, but no square in it can overflow or underflow.
inline double safe_length(const Vector& a) { return std::hypot(a[0], a[1], a[2]); }
inline Vector cross(const Vector& a, const Vector& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
inline bool is_finite(const Vector& a) {
    return std::isfinite(a[0]) && std::isfinite(a[1]) && std::isfinite(a[2]);
}

/// Adds a multiple of the other's position and velocity.
inline Body shifted(Body body, double factor, const Body& other) {
    body.position = body.position + factor * other.position;
    body.velocity = body.velocity + factor * other.velocity;
    return body;
}

} // namespace quern::nbody
