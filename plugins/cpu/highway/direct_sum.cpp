// nbody.accelerations and nbody.potentials. A fast pass takes each pair once, in units near 1 and
// with no test for bodies at one point. The bodies it cannot serve come out as not finite, and a
// careful pass sums those again. Where most bodies are massless, only the others are sources.
#include "cpu/highway/packed_bodies.hpp"
#include "cpu/highway/plans.hpp"
#include "cpu/highway/point_sums.hpp"
#include "cpu/highway/tournament.hpp"

namespace quern::highway {
namespace {

/// Parts is the number of components, which is also the power of 1/r.
template <class T, std::size_t Parts> class DirectSum {
public:
    /// One run, for at least one body. `g` has the result's sign.
    DirectSum(const Kernels<T>& kernels, double g, double softening, std::size_t count,
              const Strided<T>& output)
        : kernels_(kernels), sums_(Parts == 3 ? kernels.accelerations : kernels.potentials), g_(g),
          softening_(softening), count_(count), group_count_(group_count<T>(count_)),
          block_count_(choose_block_count(group_count_)), output_(output) {}

    void run(const Call& call, const Strided<const T>& positions,
             const Strided<const T>& masses) const {
        const auto scratch =
            call.scratch(group_count_ * (sizeof(BodyGroup<T>) + Parts * sizeof(Line<T>)));
        const std::span groups(scratch.template data<BodyGroup<T>>(), group_count_);
        auto* const totals = reinterpret_cast<Line<T>*>(groups.data() + group_count_);

        pack(positions, masses, count_, groups);
        const auto units = normalise(kernels_, groups, count_, softening_);
        const double factor = units ? result_factor(*units) : 0;
        const bool is_in_range = std::isnormal(factor);
        if (units && is_in_range) {
            const double softening = std::ldexp(softening_, -units->length);
            if (sum_pairs({call, groups.data(), totals, T(softening * softening), factor})) return;
        }
        pack(positions, masses, count_, groups);
        sum_carefully(call, groups.data(), !is_in_range);
    }

private:
    static constexpr std::size_t width = Line<T>::width;
    /// A block of this many groups and its sums fill most of a first-level cache.
    static constexpr std::size_t most_groups = 64;
    /// Below this, a strip's start and end take more than a tenth of its time.
    static constexpr std::size_t fewest_groups = 16;
    using BlockSums = std::array<Line<T>, most_groups * Parts>;

    struct Job {
        const Call& call;
        const BodyGroup<T>* groups;
        Line<T>* totals;
        T softening_squared;
        double factor;
    };

    /// It follows from the size alone, so that the results do too. 33 blocks meet 561 times, which
    /// is enough for 64 threads.
    static std::size_t choose_block_count(std::size_t groups) {
        const auto fewest = (groups + most_groups - 1) / most_groups;
        return std::max(fewest, std::min<std::size_t>(groups / fewest_groups, 33)) | 1U;
    }

    double result_factor(Units units) const {
        int exponent = 0;
        const double fraction = std::frexp(g_, &exponent);
        return std::ldexp(fraction * sums_.pair_factor,
                          exponent + units.mass - (Parts == 3 ? 2 : 1) * units.length);
    }

    std::size_t first_group(std::size_t block) const { return block * group_count_ / block_count_; }

    Block<T> open_block(const Job& job, std::size_t block, BlockSums& sums) const {
        const auto first = first_group(block);
        const auto end = first_group(block + 1);
        std::fill_n(sums.data(), (end - first) * Parts, Line<T>{});
        return {job.groups + first, std::min(end * width, count_) - first * width, sums.data()};
    }

    /// Returns whether all results are finite.
    bool sum_pairs(const Job& job) const {
        if (block_count_ == 1) {
            BlockSums sums;
            const auto all = open_block(job, 0, sums);
            sums_.add_pairs(all, all, job.softening_squared);
            return write(job, all);
        }
        const bool has_one_mass = sums_.add_unit_pairs && have_one_mass(job.groups, count_);
        Tournament tournament(block_count_);
        std::atomic<bool> is_finite = true;
        const auto meetings = tournament.meeting_count();
        job.call.host().parallel_for(static_cast<Index>(meetings), [&](Index) {
            const auto meeting = tournament.take_meeting();
            const bool is_alone = meeting.rows == meeting.columns;
            BlockSums row_sums;
            BlockSums column_sums;
            const auto rows = open_block(job, meeting.rows, row_sums);
            const auto columns = is_alone ? rows : open_block(job, meeting.columns, column_sums);
            const bool is_unit =
                has_one_mass && rows.count % width == 0 && columns.count % width == 0;
            (is_unit ? sums_.add_unit_pairs : sums_.add_pairs)(rows, columns,
                                                               job.softening_squared);

            const auto hand_in = [&](std::size_t number, const Block<T>& block) {
                tournament.take_turn(number, meeting.round, [&] {
                    const auto totals = add_to_totals(job, block, meeting.round == 0,
                                                      is_unit ? job.groups->mass.of[0] : T{1});
                    if (meeting.round + 1 == tournament.round_count() && !write(job, totals))
                        is_finite = false;
                });
            };
            hand_in(meeting.rows, rows);
            if (!is_alone) hand_in(meeting.columns, columns);
            job.call.report(static_cast<double>(meeting.number) / static_cast<double>(meetings));
        });
        return is_finite;
    }

    /// Returns the block with its totals for sums.
    static Block<T> add_to_totals(const Job& job, const Block<T>& block, bool is_first, T weight) {
        Line<T>* const totals = job.totals + (block.groups - job.groups) * Parts;
        for (std::size_t line = 0; line < group_count<T>(block.count) * Parts; ++line) {
            auto total = is_first ? Line<T>{} : totals[line];
            for (std::size_t i = 0; i < width; ++i) total.of[i] += weight * block.sums[line].of[i];
            totals[line] = total;
        }
        return {block.groups, block.count, totals};
    }

    bool write(const Job& job, const Block<T>& block) const {
        const auto first = static_cast<std::size_t>(block.groups - job.groups) * width;
        bool is_finite = true;
        for (std::size_t part = 0; part < Parts; ++part) {
            for (std::size_t i = 0; i < block.count; ++i) {
                const T sum = block.sums[i / width * Parts + part].of[i % width];
                const auto value = static_cast<T>(job.factor * sum);
                output_(first + i, part) = value;
                is_finite &= std::isfinite(value);
            }
        }
        return is_finite;
    }

    void sum_carefully(const Call& call, const BodyGroup<T>* groups, bool is_for_all) const {
        const auto piece_size = std::max<std::size_t>((1U << 20) / count_, 1);
        const auto pieces = (count_ + piece_size - 1) / piece_size;
        call.host().parallel_for(static_cast<Index>(pieces), [&](Index piece) {
            const auto first = static_cast<std::size_t>(piece) * piece_size;
            for (auto body = first; body < std::min(first + piece_size, count_); ++body) {
                bool is_wanted = is_for_all;
                for (std::size_t part = 0; part < Parts && !is_wanted; ++part)
                    is_wanted = !std::isfinite(output_(body, part));
                if (!is_wanted) continue;
                std::array<T, Parts> sum;
                sums_.sum_exactly(groups, count_, body, T(softening_ * softening_), sum.data());
                for (std::size_t part = 0; part < Parts; ++part)
                    output_(body, part) = static_cast<T>(g_ * sum[part]);
            }
            call.report(is_for_all ? static_cast<double>(piece) / static_cast<double>(pieces) : 1);
        });
    }

    const Kernels<T>& kernels_;
    const SumKernels<T>& sums_;
    double g_;
    double softening_;
    std::size_t count_;
    std::size_t group_count_;
    std::size_t block_count_;
    Strided<T> output_;
};

template <class T, std::size_t Parts> class DirectSumPlan final : public Plan {
public:
    DirectSumPlan(const Request& request, InstructionSet set)
        : kernels_(kernels_for<T>(set)), g_(request.attribute<double>("G") * (Parts == 3 ? 1 : -1)),
          softening_(request.attribute<double>("softening")) {}

    void run(const Call& call) const override {
        const auto count = static_cast<std::size_t>(call.input(1).size());
        if (count == 0) return;
        const auto positions = Strided<const T>::of(call.input(0));
        const auto masses = Strided<const T>::of(call.input(1));
        const auto output = Strided<T>::of(call.output(0));
        if (is_mostly_massless(masses, count))
            sum_from_massive(call, positions, masses, count, output);
        else
            DirectSum<T, Parts>(kernels_, g_, softening_, count, output)
                .run(call, positions, masses);
    }

private:
    /// Whether it pays to take the pairs one way only.
    static bool is_mostly_massless(const Strided<const T>& masses, std::size_t count) {
        if (count < 64) return false;
        std::size_t massive = 0;
        for (std::size_t i = 0; i < count && massive < count / 3; ++i)
            massive += masses(i) != 0 ? 1 : 0;
        return massive < count / 3;
    }

    void sum_from_massive(const Call& call, const Strided<const T>& positions,
                          const Strided<const T>& masses, std::size_t count,
                          const Strided<T>& output) const {
        std::vector<std::size_t> massive;
        std::vector<T> rows;
        for (std::size_t i = 0; i < count; ++i) {
            // As among other bodies, one that is not finite spoils every sum.
            if (masses(i) == 0 &&
                std::isfinite(positions(i, 0) + positions(i, 1) + positions(i, 2)))
                continue;
            massive.push_back(i);
            rows.insert(rows.end(), {positions(i, 0), positions(i, 1), positions(i, 2), masses(i)});
        }
        const Particles<T> sources{.count = massive.size(),
                                   .positions = {rows.data(), 4, 1},
                                   .masses = {massive.empty() ? nullptr : &rows[3], 4}};
        PointSum<T, Parts>(kernels_, g_, softening_, {count, positions}, sources, {output})
            .run(call);
        if (Parts == 3 || softening_ == 0 || massive.empty()) return;
        // There a softened body has added its own potential.
        std::vector<T> potentials(massive.size());
        DirectSum<T, Parts>(kernels_, g_, softening_, massive.size(), {potentials.data(), 1})
            .run(call, sources.positions, sources.masses);
        for (std::size_t k = 0; k < massive.size(); ++k) output(massive[k]) = potentials[k];
    }

    Kernels<T> kernels_;
    double g_;
    double softening_;
};

template <std::size_t Parts>
std::unique_ptr<Plan> plan_direct_sum(const Request& request, InstructionSet set) {
    return visit_real(request.dtype(), [&]<class T>(T) -> std::unique_ptr<Plan> {
        return std::make_unique<DirectSumPlan<T, Parts>>(request, set);
    });
}

} // namespace

std::unique_ptr<Plan> plan_accelerations(const Request& request, InstructionSet set) {
    return plan_direct_sum<3>(request, set);
}

std::unique_ptr<Plan> plan_potentials(const Request& request, InstructionSet set) {
    return plan_direct_sum<1>(request, set);
}

} // namespace quern::highway
