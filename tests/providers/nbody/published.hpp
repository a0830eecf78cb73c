// The systems in ../shared/data/nbody.
#pragma once

#include "support/skip.hpp"

#include <quern/nbody/bodies.hpp>

#include <fstream>
#include <sstream>

#define NEEDS_PUBLISHED_BODIES()                                                                   \
    SKIP_UNLESS(std::filesystem::exists(outside_data("nbody")), "there is no "                     \
                                                                "../shared/data/nbody")

namespace quern::testing {

/// Each line that has a name, a mass, a position and a velocity.
inline std::vector<nbody::Body> published_bodies(const std::string& name) {
    std::ifstream file(outside_data("nbody") / name);
    std::vector<nbody::Body> list;
    for (std::string line; std::getline(file, line);) {
        std::ranges::replace(line, ',', ' ');
        std::istringstream words(line);
        std::string label;
        nbody::Body body;
        auto& [mass, x, v, radius] = body;
        if (words >> label >> mass >> x[0] >> x[1] >> x[2] >> v[0] >> v[1] >> v[2])
            list.push_back(body);
    }
    return list;
}

} // namespace quern::testing
