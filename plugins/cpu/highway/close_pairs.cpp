// nbody.close_pairs. The bodies with mass form a tree, which meets itself and each massless body.
#include "cpu/highway/pair_search.hpp"
#include "cpu/highway/plans.hpp"
#include "cpu/highway/strided.hpp"

namespace quern::highway {
namespace {

/// One run.
template <class T> class ClosePairFinder {
public:
    ClosePairFinder(const Call& call, std::size_t most)
        : call_(call), before_(Strided<const T>::of(call.input(0))),
          after_(Strided<const T>::of(call.input(1))),
          reaches_(Strided<const T>::of(call.input(2))),
          masses_(Strided<const T>::of(call.input(3))),
          count_(static_cast<std::size_t>(call.input(3).size())),
          task_size_(std::max<std::size_t>(count_ / 8 / call.host().thread_count(), 1024)),
          first_(most) {}

    void run() {
        search();
        const auto keys = first_.take_in_order();
        const auto pairs = Strided<Index>::of(call_.allocate_output(0, {std::ssize(keys), 2}));
        const auto distances = Strided<T>::of(call_.allocate_output(1, {std::ssize(keys)}));
        const auto fractions = Strided<T>::of(call_.allocate_output(2, {std::ssize(keys)}));
        for (std::size_t k = 0; k < keys.size(); ++k) {
            const auto i = static_cast<std::uint32_t>(keys[k] >> 32U);
            const auto j = static_cast<std::uint32_t>(keys[k]);
            const auto [distance, fraction] = nearest_approach(path_of(i), path_of(j));
            pairs(k, 0) = i;
            pairs(k, 1) = j;
            distances(k) = static_cast<T>(distance);
            fractions(k) = static_cast<T>(fraction);
        }
    }

private:
    Path<T> path_of(std::size_t i) const {
        return {{before_(i, 0), before_(i, 1), before_(i, 2), reaches_(i), after_(i, 0),
                 after_(i, 1), after_(i, 2), Path<T>::label_of(i)}};
    }

    static bool takes_part(const Path<T>& path) {
        T spoilt = 0;
        for (std::size_t k = 0; k < Path<T>::label; ++k) spoilt += 0 * path.of[k];
        return spoilt == 0 && path.of[Path<T>::reach] >= 0;
    }

    void search() {
        const auto scratch = call_.scratch(count_ * sizeof(Path<T>));
        auto* const paths = scratch.template data<Path<T>>();
        std::size_t massive = 0;
        for (std::size_t i = 0; i < count_; ++i) {
            if (masses_(i) == 0) continue;
            const auto path = path_of(i);
            paths[massive] = path;
            massive += takes_part(path) ? 1 : 0;
        }
        if (massive == 0) return;
        PathNode<T> root({paths, massive}, 0);
        search_tree(root);
        if (massive == count_) return;
        share((count_ - 1) / task_size_ + 1, 0.9, 1, [&](PairSearch<T>& search, std::size_t task) {
            for (auto i = task * task_size_; i < std::min((task + 1) * task_size_, count_); ++i)
                if (const auto path = path_of(i); masses_(i) == 0 && takes_part(path))
                    search.against(path, root);
        });
    }

    /// A thread builds a branch, and searches it while it is in the cache. The forks above the
    /// branches come before and after.
    void search_tree(PathNode<T>& root) {
        std::vector<PathNode<T>*> forks;
        std::vector<PathNode<T>*> branches;
        const auto sort_in = [&](PathNode<T>& node) {
            (node.paths.size() > task_size_ ? forks : branches).push_back(&node);
        };
        sort_in(root);
        for (std::size_t first = 0; first < forks.size();) {
            const auto end = forks.size();
            share(end - first, 0, 0, [&](auto&, std::size_t k) { forks[first + k]->split(); });
            for (; first < end; ++first)
                for (auto& child : *forks[first]->children) sort_in(child);
        }
        share(branches.size(), 0, 0.7, [&](PairSearch<T>& search, std::size_t k) {
            branches[k]->split_fully();
            search.within(*branches[k]);
        });
        share(forks.size(), 0.7, 0.9, [&](PairSearch<T>& search, std::size_t k) {
            search.between(forks[k]->children->front(), forks[k]->children->back());
        });
    }

    /// The tasks take the progress from `start` to `end`.
    template <class Task>
    void share(std::size_t count, double start, double end, const Task& task) {
        call_.host().parallel_for(static_cast<Index>(count), [&](Index k) {
            const double done = static_cast<double>(k) / static_cast<double>(count);
            PairSearch<T> search(call_, first_, start + done * (end - start));
            task(search, static_cast<std::size_t>(k));
            search.hand_in();
        });
    }

    const Call& call_;
    Strided<const T> before_;
    Strided<const T> after_;
    Strided<const T> reaches_;
    Strided<const T> masses_;
    std::size_t count_;
    std::size_t task_size_;
    FirstPairs first_;
};

} // namespace

std::unique_ptr<Plan> plan_close_pairs(const Request& request) {
    const auto most = static_cast<std::size_t>(request.attribute<Index>("most"));
    return visit_real(request.dtype(), [&]<class T>(T) {
        return make_plan([most](const Call& call) { ClosePairFinder<T>(call, most).run(); });
    });
}

} // namespace quern::highway
