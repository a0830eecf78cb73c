#include "nbody/integrators/hermite/jerk_sum.hpp"

#include "nbody/arguments.hpp"
#include "nbody/integrators/hermite/block_order.hpp"
#include "nbody/masses.hpp"

namespace quern::nbody::integrators {

template <class T>
JerkSum<T>::JerkSum(std::shared_ptr<Forces> forces)
    : forces_(std::move(forces)), attributes_(attributes_of(forces_->gravity())) {
    const auto indices = rows_with_mass(forces_->host_masses());
    std::vector<T> masses;
    masses.reserve(indices.size());
    for (const Index i : indices) masses.push_back(static_cast<T>(forces_->host_masses()[i]));
    const auto& device = forces_->masses().device();
    sources_ = indices_on(indices, device);
    masses_ = {Tensor::from(masses, {std::ssize(masses)}, device), device};
}

template <class T> Index JerkSum<T>::padded(Index count) const {
    if (forces_->is_plain()) return count;
    const auto grain =
        static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(count) / 8 | 1));
    return std::min(divide_up(count, grain) * grain, forces_->count());
}

template <class T>
void JerkSum<T>::find(Index count, const WithRate<T>& points, const WithRate<T>& sources,
                      WithRate<T>& field, const Control& control) {
    forces_->count_interactions(static_cast<double>(count) * static_cast<double>(forces_->count()));
    if (forces_->is_plain()) return find_plainly(count, points, sources, field);
    if (!options_) {
        const TensorType all{dtype_of<T>, points.value.tensor().shape()};
        const TensorType rows{dtype_of<T>, {masses_.size(), 3}};
        const TensorType masses{dtype_of<T>, {masses_.size()}};
        options_ =
            forces_->call_options("nbody.jerks", {all, all, rows, rows, masses}, attributes_, {});
    }
    options_->control.stop = control.stop;
    const auto head = [rows = padded(count)](const Array<T>& array) {
        return array.tensor().slice(0, 0, rows);
    };
    invoke_into("nbody.jerks",
                {head(points.value), head(points.rate), sources.value.tensor(),
                 sources.rate.tensor(), masses_.tensor()},
                std::array{head(field.value), head(field.rate)}, attributes_, *options_);
}

template <class T>
void JerkSum<T>::find_plainly(Index count, const WithRate<T>& points, const WithRate<T>& sources,
                              WithRate<T>& field) const {
    const auto [G, softening] = forces_->gravity();
    const auto wide = [](const Array<T>& rows, Index i) {
        const auto [x, y, z] = row(rows.data(), i);
        return Triple<double>{x, y, z};
    };
    const auto store = [](Array<T>& rows, Index i, const Triple<double>& a) {
        set_row(rows.data(), i,
                Triple{static_cast<T>(a.x), static_cast<T>(a.y), static_cast<T>(a.z)});
    };
    for (Index i = 0; i < count; ++i) {
        Triple<double> acceleration{};
        Triple<double> jerk{};
        for (Index j = 0; j < masses_.size(); ++j) {
            const auto d = wide(sources.value, j) - wide(points.value, i);
            const auto u = wide(sources.rate, j) - wide(points.rate, i);
            const double square = dot(d, d) + softening * softening;
            if (square == 0) continue;
            const double inverse = 1 / square;
            const double pull = G * masses_.data()[j] * inverse * std::sqrt(inverse);
            acceleration = acceleration + pull * d;
            jerk = jerk + pull * (u - 3 * dot(d, u) * inverse * d);
        }
        store(field.value, i, acceleration);
        store(field.rate, i, jerk);
    }
}

template class JerkSum<float>;
template class JerkSum<double>;

} // namespace quern::nbody::integrators
