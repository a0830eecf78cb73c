// The picture of `quern nbody --plot`: the orbits of few bodies, or the density of many at the
// start and the end, above the energy error.
#pragma once

#include <quern/formats/bodies.hpp>

namespace quern::command {

/// Takes a few MB at most, however much it is given: it thins out what it has.
class NbodyPlot {
public:
    /// Goes on from what `save` put into the state, if anything.
    explicit NbodyPlot(const SavedState* resumed = nullptr);
    NbodyPlot(NbodyPlot&&) noexcept;
    NbodyPlot& operator=(NbodyPlot&&) noexcept;
    ~NbodyPlot();

    /// The bodies may be on any device. The first call decides between orbits and density.
    void add_bodies(double time, const nbody::Bodies& bodies, std::span<const Index> ids);
    /// Whether it wants the bodies on the way, at about 2,000 times. If not, it draws only the
    /// first and the last that it was given.
    bool follows_orbits() const;
    /// Relative; the sign plays no part.
    void add_energy_error(double time, double error);

    /// Adds items that begin with "plot.".
    void save(SavedState& state) const;
    /// The SVG text. `file` gives the names and the units, and need hold no bodies.
    std::string drawn(const formats::BodiesFile& file, const std::string& title,
                      const std::string& subtitle) const;

private:
    struct Records;
    std::unique_ptr<Records> records_;
};

} // namespace quern::command
