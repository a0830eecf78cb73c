#include "nbody/integrators/stepper.hpp"

namespace quern::nbody::integrators {

std::unique_ptr<Stepper> make_stepper(const Start& start) {
    switch (start.options.integrator) {
    case Integrator::leapfrog: return make_leapfrog(start);
    case Integrator::yoshida4: return make_yoshida4(start);
    case Integrator::wisdom_holman:
    case Integrator::wisdom_holman4: return make_wisdom_holman(start);
    case Integrator::hermite: return make_hermite(start);
    case Integrator::radau15: return make_radau15(start);
    default:
        throw InvalidArgument("there is no integrator number {}",
                              static_cast<int>(start.options.integrator));
    }
}

} // namespace quern::nbody::integrators
