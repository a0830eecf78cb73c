// Two copies of the populations, cell by cell: before collision, and after it with halos. It
// computes in f64, and rounds whatever it stores.
#include "lbm/reference/plain_block.hpp"

#include "lbm/reference/collision.hpp"

#include <quern/float16.hpp>
#include <quern/lbm/block_checks.hpp>

#include <mutex>

namespace quern::lbm {
namespace {

template <class T> std::vector<T> elements_of(Operand operand) {
    if (operand.size() == 0) return {};
    if (operand.is_row_major()) return {operand.data<T>(), operand.data<T>() + operand.size()};
    std::vector<T> elements(static_cast<std::size_t>(operand.size()));
    for (Index k = 0; k < std::ssize(elements); ++k) elements[k] = operand.at<T>(k);
    return elements;
}

template <class Body> void for_each_cell(const Region& region, Index every, const Body& body) {
    for (Index z = region.begin[2]; z < region.end[2]; z += every)
        for (Index y = region.begin[1]; y < region.end[1]; y += every)
            for (Index x = region.begin[0]; x < region.end[0]; x += every) body(Cell{x, y, z});
}

/// Calls `body` on the pool with each row of the region, as a region.
template <class Body> void for_each_row(const Call& call, const Region& region, const Body& body) {
    if (region.size() == 0) return;
    const Index rows = region.extent(1) * region.extent(2);
    const Index piece = divide_up(2048, region.extent(0));
    call.host().parallel_for(divide_up(rows, piece), [&](Index k) {
        for (Index row = k * piece; row < std::min(rows, (k + 1) * piece); ++row) {
            const Index y = region.begin[1] + row % region.extent(1);
            const Index z = region.begin[2] + row / region.extent(1);
            body(Region{{region.begin[0], y, z}, {region.end[0], y + 1, z + 1}});
        }
    });
}

template <class T> class PlainBlock final : public State {
public:
    PlainBlock(const Scheme& scheme, const Call& call)
        : scheme_(scheme), set_(scheme.lattice),
          grid_{{call.input(3).extent(2), call.input(3).extent(1), call.input(3).extent(0)},
                scheme.periodic},
          solid_(elements_of<std::uint8_t>(call.input(3))),
          links_(decoded_links<T>(elements_of<T>(call.input(0)), elements_of<Index>(call.input(1)),
                                  elements_of<std::int32_t>(call.input(2)))),
          checks_(scheme, grid_.cells, solid_, links_), halo_{1, 1, set_.dimensions() == 3 ? 1 : 0},
          padded_{{grid_.cells[0] + 2, grid_.cells[1] + 2, grid_.cells[2] + 2 * halo_[2]}},
          before_(solid_.size() * set_.size()),
          after_(static_cast<std::size_t>(element_count(padded_.cells)) * set_.size()) {}

    void step(std::string_view name, const Call& call) override {
        if (name == "advance") return advance(call);
        if (name == "read") return read(call);
        if (name == "save") return save(call);
        if (name == "load") return load(call);
        if (name == "loads") return loads(call);
        if (name == "sweep") return sweep(call, checks_.sweep(call));
        if (name == "send") return send(call);
        if (name == "receive") return receive(call);
        if (name == "fault") {
            call.output(0).at<Index>(0) = fault_step_;
            call.output(0).at<Index>(1) = fault_cell_;
            return;
        }
        checks_.finish();
        finish(call, elements_of<T>(call.input(0)).data());
    }

private:
    T* before(const Cell& cell) { return &before_[grid_.position(cell) * set_.size()]; }
    T* after(const Cell& cell) {
        const Cell padded{cell[0] + halo_[0], cell[1] + halo_[1], cell[2] + halo_[2]};
        return &after_[padded_.position(padded) * set_.size()];
    }
    bool is_fluid(const Cell& cell) const { return solid_[grid_.position(cell)] == 0; }
    T stored(double value) const {
        if (scheme_.storage == Storage::full) return static_cast<T>(value);
        return static_cast<T>(from_float16(to_float16(value * half_scale, f16), f16) / half_scale);
    }
    /// Gives the output `width` elements for each cell. They are row-major.
    static T* allocate(const Call& call, const Region& region, Index every, std::size_t width) {
        const auto count = [&](std::size_t axis) { return divide_up(region.extent(axis), every); };
        const Shape shape{count(2), count(1), count(0), static_cast<Index>(width)};
        return call.allocate_output(0, shape).data<T>();
    }

    void advance(const Call& call) {
        checks_.advance();
        const auto scales = elements_of<T>(call.input(0));
        for (Index row = 0; row < call.input(0).extent(0); ++row) {
            sweep(call, {{}, grid_.cells});
            finish(call, scales.data() + row * scheme_.groups);
        }
    }

    void sweep(const Call& call, const Region& region) {
        visit_lattice(scheme_.lattice, [&](auto lattice) {
            for_each_row(call, region, [&](const Region& row) {
                for (auto cell = row.begin; cell[0] < row.end[0]; ++cell[0]) {
                    if (!is_fluid(cell)) continue;
                    const PlainCell<lattice()> plain(scheme_, before(cell));
                    if (!(dot(plain.velocity(), plain.velocity()) < fault_speed_squared))
                        note_fault(grid_.position(cell));
                    std::ranges::transform(plain.collided(), after(cell),
                                           [&](double g) { return stored(g); });
                }
            });
        });
    }

    void note_fault(Index cell) {
        const std::scoped_lock lock(fault_mutex_);
        if (fault_step_ >= 0 && (fault_step_ < steps_ || fault_cell_ < cell)) return;
        fault_step_ = steps_;
        fault_cell_ = cell;
    }

    void finish(const Call& call, const T* scales) {
        for_each_row(call, {{}, grid_.cells}, [&](const Region& row) {
            for (std::size_t j = 0; j < set_.size(); ++j) stream(row.begin, j);
        });
        for (const auto& link : links_)
            before(grid_.cell(link.cell))[link.direction] =
                stored(linked(link, link.drive * scales[link.group]));
        ++steps_;
        has_loads_ = true;
    }

    /// One direction of the row that begins at `first`. Only its ends can wrap.
    void stream(const Cell& first, std::size_t j) {
        const Index width = grid_.cells[0];
        const auto size = static_cast<Index>(set_.size());
        const auto* solid = &solid_[grid_.position(first)];
        const T* sources = after(grid_.source(first, set_[j], 1)) + j;
        T* targets = before(first) + j;
        for (Index x = 0; x < width; ++x) {
            Index from = x - set_[j][0];
            if (scheme_.is_periodic(0) && (from < 0 || from == width)) from = width - 1 - x;
            if (solid[x] == 0) targets[x * size] = sources[from * size];
        }
    }

    double linked(const Link& link, double d) {
        const std::size_t j = link.direction;
        const std::size_t i = VelocitySet::opposite(j);
        const auto x = grid_.cell(link.cell);
        const double w = set_.weight(j);
        const double q = link.fraction;
        const T* own = after(x);
        if (link.rule == Rule::wall && q < 0.5)
            return 2 * q * own[i] + (1 - 2 * q) * after(grid_.source(x, set_[i]))[i] + 6 * w * d;
        if (link.rule == Rule::wall) return (own[i] + (2 * q - 1) * own[j] + 6 * w * d) / (2 * q);
        const T* beside = after(grid_.source(x, set_[j], link.axes));
        if (link.rule == Rule::mirror) return beside[set_.mirrored(j, link.axes)];
        double excess = 0;
        for (const T g : std::span(own, set_.size())) excess += g;
        return beside[j] + q * w * (d - excess);
    }

    void read(const Call& call) {
        const auto [region, every] = checks_.read(call);
        T* out = allocate(call, region, every, 4);
        for_each_cell(region, every, [&](const Cell& cell) {
            std::array<double, 4> fields{};
            if (is_fluid(cell))
                visit_lattice(scheme_.lattice, [&](auto lattice) {
                    const PlainCell<lattice()> plain(scheme_, before(cell));
                    const auto& u = plain.velocity();
                    fields = {plain.excess(), u[0], u[1], u[2]};
                });
            for (const double field : fields) *out++ = static_cast<T>(field);
        });
    }

    void save(const Call& call) {
        const auto region = checks_.save(call);
        T* out = allocate(call, region, 1, set_.size());
        for_each_cell(region, 1,
                      [&](const Cell& cell) { out = std::copy_n(before(cell), set_.size(), out); });
    }

    void load(const Call& call) {
        const auto region = checks_.load(call);
        const auto given = elements_of<T>(call.input(0));
        const T* next = given.data();
        for_each_cell(region, 1, [&](const Cell& cell) {
            for (std::size_t j = 0; j < set_.size(); ++j, ++next)
                if (is_fluid(cell)) before(cell)[j] = stored(*next);
        });
        has_loads_ = false;
    }

    void loads(const Call& call) {
        checks_.loads();
        const auto centres = elements_of<T>(call.input(0));
        std::vector<double> sums(2 * centres.size());
        for (const auto& link : links_) {
            if (!has_loads_ || link.rule == Rule::opening) continue;
            const std::size_t j = link.direction;
            const std::size_t i = VelocitySet::opposite(j);
            const std::size_t group = link.group;
            const auto x = grid_.cell(link.cell);
            Vector force{};
            Vector arm{};
            for (std::size_t a = 0; a < 3; ++a) {
                const auto c = static_cast<double>(set_[i][a]);
                force[a] = c * after(x)[i] + c * before(x)[j];
                arm[a] = static_cast<double>(x[a]) + link.fraction * c - centres[3 * group + a];
            }
            for (std::size_t a = 0; a < 3; ++a) {
                sums[6 * group + a] += force[a];
                sums[6 * group + 3 + a] += cross(arm, force)[a];
            }
        }
        for (Index k = 0; k < std::ssize(sums); ++k)
            call.output(0).at<T>(k) = static_cast<T>(sums[k]);
    }

    std::vector<std::size_t> leaving(std::size_t side) const {
        std::vector<std::size_t> directions;
        for (std::size_t j = 0; j < set_.size(); ++j)
            if (set_.leaves(j, side)) directions.push_back(j);
        return directions;
    }

    void send(const Call& call) {
        const auto [region, side] = checks_.send(call);
        const auto directions = leaving(side);
        T* out = allocate(call, region, 1, directions.size());
        for_each_cell(region, 1, [&](const Cell& cell) {
            for (const auto j : directions) *out++ = after(cell)[j];
        });
    }

    void receive(const Call& call) {
        const auto [region, side] = checks_.receive(call);
        const auto directions = leaving(side);
        const auto given = elements_of<T>(call.input(0));
        const T* next = given.data();
        for_each_cell(region, 1, [&](const Cell& cell) {
            for (const auto j : directions) after(cell)[j] = stored(*next++);
        });
    }

    Scheme scheme_;
    VelocitySet set_;
    BlockGrid grid_;
    std::vector<std::uint8_t> solid_;
    std::vector<Link> links_;
    BlockChecks checks_;
    Cell halo_;
    BlockGrid padded_;
    /// Both stay 0 in solids.
    std::vector<T> before_;
    std::vector<T> after_;
    Index steps_ = 0;
    bool has_loads_ = false;
    std::mutex fault_mutex_;
    Index fault_step_ = -1;
    Index fault_cell_ = -1;
};

class PlainBlockPlan final : public Plan {
public:
    explicit PlainBlockPlan(const Request& request) : scheme_(Scheme::of(request)) {}

    std::unique_ptr<State> create_state(const Call& call) const override {
        if (call.input(0).dtype() == f32) return std::make_unique<PlainBlock<float>>(scheme_, call);
        return std::make_unique<PlainBlock<double>>(scheme_, call);
    }

private:
    Scheme scheme_;
};

} // namespace

std::unique_ptr<Plan> reference_block(const Request& request) {
    return std::make_unique<PlainBlockPlan>(request);
}

} // namespace quern::lbm
