#include "support/kernel_device.hpp"

#include <quern/kernel.hpp>

using namespace quern;
using namespace quern::kernel;
using Catch::Contains;

namespace {

struct Checked {
    Device cpu = testing::KernelDevice("checked").device();
    /// The lines on which a kernel called `mark`.
    std::array<unsigned, 2> lines{};

    template <class Value>
    Value mark(std::size_t which, const Value& value, unsigned line = __builtin_LINE()) {
        lines[which] = line;
        return value;
    }
    std::string at(std::size_t which) const { return message("at {}:{}", __FILE__, lines[which]); }
    Tensor ints(const Shape& shape) const { return zeros(shape, i32, cpu); }

    template <class Launch, class... Arguments>
    static std::string report(const Launch& launch, const Arguments&... arguments) {
        try {
            launch(arguments...);
        } catch (const CheckFailed& error) {
            return error.what();
        }
        return "nothing was reported";
    }
};

const Options eight{.group = {8}};

} // namespace

TEST_CASE_METHOD(Checked, "an access outside a buffer is reported with its line and thread") {
    const Kernel shift{"shift", eight,
                       [&](const In<int>& x, const Out<int>& y, const Int& from, const Int& to) {
                           const auto value = x[mark(0, global_id() + from)];
                           y[mark(1, global_id() + to)] = value;
                       }};
    const auto x = ints({16});
    const auto y = ints({16});
    CHECK_NOTHROW(shift.over(16)(x, y, 0, 0));
    CHECK(report(shift.over(16), x, y, 1, 0) ==
          "kernel shift, " + at(0) +
              ": thread 7 of group 1 reads element 16 of the buffer in1, which is out of bounds: "
              "it has 16 elements");
    CHECK_THAT(report(shift.over(16), x, y, 0, -1),
               Contains(at(1) + ": thread 0 of group 0 writes element -1 of the buffer out2"));

    const auto around = ones({32}, i32, cpu);
    CHECK_THAT(report(shift.over(16), x, around.slice(0, 0, 12), 0, 0), Contains("element 12"));
    CHECK(around.to_vector<int>()[12] == 1);
}

TEST_CASE_METHOD(Checked, "an index past a view's axis is reported though it is in the tensor") {
    const Kernel fill{"fill", {.group = {4, 2}}, [&](const Out<int, 2>& y) {
                          y(mark(0, global_id(1)), global_id(0)) = 1;
                      }};
    CHECK_NOTHROW(fill.over(4, 6)(ints({4, 6}).transpose()));
    const auto text = report(fill.over(4, 2), ints({6, 8}).slice(1, 0, 3));
    CHECK(text == "kernel fill, " + at(0) +
                      ": thread (3, 0) of group 0 uses the index 3, which is out of bounds: "
                      "out1_extent1 is 3");
}

TEST_CASE_METHOD(Checked, "an access outside a shared or a local array is reported") {
    const Kernel fill{"fill", eight, [&](const Int& in_shared, const Int& in_own) {
                          const Shared<float> tile(8);
                          const Array<float> own(3);
                          tile[mark(0, local_id() + in_shared)] = 1;
                          own[mark(1, in_own)] = 1;
                      }};
    const auto launch = fill.in_groups(2).on(cpu.create_queue());
    CHECK_NOTHROW(launch(0, 2));
    CHECK_THAT(report(launch, 1, 2),
               Contains(at(0) + ": thread 7 of group 0 writes element 8 of the shared array"));
    CHECK_THAT(report(launch, 0, 3),
               Contains(at(1) + ": thread 0 of group 0 writes element 3 of its own array"));
}

TEST_CASE_METHOD(Checked, "a race on shared memory is reported with both lines") {
    const auto reverse = [&](bool waits_to_read, bool waits_to_write) {
        const Kernel kernel{"reverse", eight, [&](const InOut<int>& x) {
                                const Shared<int> tile(8);
                                loop(2, [&](const Int&) {
                                    tile[mark(0, local_id())] = x[global_id()];
                                    if (waits_to_read) barrier();
                                    x[global_id()] = tile[mark(1, 7 - local_id())];
                                    if (waits_to_write) barrier();
                                });
                            }};
        return report(kernel.over(24), ints({24}));
    };
    CHECK(reverse(true, true) == "nothing was reported");
    CHECK_THAT(reverse(false, true),
               Contains(at(1) + ": thread 0 of group 0 reads element 7 of the shared array") &&
                   Contains("thread 7 of group 0 writes it " + at(0)) && Contains("data race"));
    CHECK_THAT(reverse(true, false), Contains(at(0) + ": thread 0 of group 0 writes element 0") &&
                                         Contains("thread 7 of group 0 reads it " + at(1)));
}

TEST_CASE_METHOD(Checked, "a race on a buffer is reported within a group and between groups") {
    const Kernel all_write{"all_write", eight, [&](const Out<int>& y) { y[mark(0, 2)] = 1; }};
    CHECK_THAT(report(all_write.over(8), ints({4})),
               Contains("thread 1 of group 0 writes element 2 of the buffer out1, and thread 0 of "
                        "group 0 writes it"));

    const Kernel rotate{"rotate", eight, [&](const InOut<int>& x) {
                            const Expr<int> next = x[mark(0, (global_id() + 1) % x.size())];
                            barrier();
                            x[mark(1, global_id())] = next;
                        }};
    CHECK_NOTHROW(rotate.over(8)(ints({8})));
    CHECK_THAT(report(rotate.over(16), ints({16})),
               Contains(at(0) + ": thread 7 of group 1 reads element 0") &&
                   Contains("thread 0 of group 0 writes it " + at(1)) &&
                   Contains("groups run in no order"));
}

TEST_CASE_METHOD(Checked, "a write races with any of the threads that read before it") {
    const Kernel one_writes{"one_writes", eight,
                            [](const InOut<int>& x, const Out<int>& y, const Int& writer) {
                                y[global_id()] = x[0];
                                when(global_id() == writer, [&] { x[0] = 1; });
                            }};
    for (const int writer : {0, 1, 7, 8, 15})
        CHECK_THAT(report(one_writes.over(16), ints({1}), ints({16}), writer),
                   Contains("data race"));
    CHECK_NOTHROW(one_writes.over(16)(ints({1}), ints({16}), -1));
}

TEST_CASE_METHOD(Checked, "atomics race with plain accesses but not with each other") {
    const auto counts = ints({3});
    const auto count = [&](bool waits) {
        const Kernel histogram{"histogram", eight, [&](const InOut<int>& bins) {
                                   const Shared<int> own(3);
                                   const auto i = local_id();
                                   when(i < 3, [&] { own[i] = 0; });
                                   barrier();
                                   atomic_add(own[mark(0, global_id() % 3)], 1);
                                   if (waits) barrier();
                                   when(i < 3, [&] { atomic_add(bins[i], own[i]); });
                               }};
        return report(histogram.over(32), counts);
    };
    CHECK(count(true) == "nothing was reported");
    CHECK(counts.to_vector<int>() == std::vector{11, 11, 10});
    CHECK_THAT(count(false), Contains("atomically changes it " + at(0)));
}

TEST_CASE_METHOD(Checked, "a barrier that only some threads reach is reported") {
    const Kernel branch{"branch", eight, [&](const Out<int>& y, const Int& count) {
                            when(global_id() < count, [&] { barrier(), mark(0, 0); });
                            y[global_id()] = 1;
                        }};
    CHECK_NOTHROW(branch.over(16)(ints({16}), 8));
    CHECK(report(branch.over(16), ints({16}), 13) ==
          "kernel branch, " + at(0) +
              ": thread 5 of group 1 does not reach a barrier that 5 of the group's 8 threads do. "
              "All must reach it together");

    const Kernel turns{"turns", eight, [](const Out<int>&) {
                           loop(4, [](const Int& turn) {
                               barrier();
                               when(local_id() == 2 && turn == 1, [] { break_loop(); });
                           });
                       }};
    CHECK_THAT(report(turns.over(8), ints({1})), Contains("thread 2 of group 0 does not reach"));
}

TEST_CASE_METHOD(Checked, "a subgroup operation that only some threads reach is reported") {
    const Kernel sums{"sums", eight,
                      [&](const InOut<int>& x, const Int& summing, const Int& voting) {
                          const auto i = global_id();
                          when(i < summing, [&] { x[i] = mark(0, subgroup_sum(x[i])); });
                          when(i < voting, [&] { x[i] = cast<int>(mark(1, ballot(x[i] > 0))); });
                      }};
    CHECK_NOTHROW(sums.over(8)(ints({8}), 8, 8));
    CHECK_THAT(report(sums.over(8), ints({8}), 7, 8),
               Contains(at(0) + ": thread 7 of group 0 does not reach a subgroup function"));
    CHECK_THAT(report(sums.over(8), ints({8}), 8, 3),
               Contains(at(1) + ": thread 3 of group 0 does not reach a subgroup function"));
}

TEST_CASE_METHOD(Checked, "what another group or turn wrote does not count as initialised") {
    const Kernel stale{"stale", eight, [&](const Out<int>& y, const Int& groups, const Int& turns) {
                           const Shared<int> tile(8);
                           when(group_id() < groups, [&] { tile[local_id()] = 1; });
                           loop(2, [&](const Int& turn) {
                               const Array<int> own(2);
                               when(turn < turns, [&] { own[1] = tile[mark(0, local_id())]; });
                               y[global_id()] = own[mark(1, 1)];
                           });
                       }};
    CHECK_NOTHROW(stale.over(16)(ints({16}), 2, 2));
    CHECK_THAT(report(stale.over(16), ints({16}), 1, 2),
               Contains(at(0) + ": thread 0 of group 1 reads element 0 of the shared array") &&
                   Contains("never written"));
    CHECK_THAT(report(stale.over(16), ints({16}), 2, 1),
               Contains(at(1) + ": thread 0 of group 0 reads element 1 of its own array") &&
                   Contains("never written"));
}

TEST_CASE_METHOD(Checked, "a line that is misaligned or ends outside its buffer is reported") {
    const Kernel first{"first", eight, [&](const In<int>& x, const Out<int>& y, const Int& from) {
                           y[global_id()] = x.line(mark(0, 4 * global_id() + from), 4)[0];
                       }};
    CHECK_NOTHROW(first.over(8)(ints({36}), ints({8}), 4));
    CHECK(report(first.over(8), ints({36}), ints({8}), 2) ==
          "kernel first, " + at(0) +
              ": thread 0 of group 0 takes a line of 4 at element 2 of the buffer in1, which is no "
              "multiple of 4");
    CHECK_THAT(report(first.over(8), ints({30}), ints({8}), 0),
               Contains("thread 7 of group 0 takes a line of 4 at element 28") &&
                   Contains("out of bounds"));
}

TEST_CASE_METHOD(Checked, "an Int that overflows and a loop that never advances are reported") {
    const Kernel square{"square", eight, [](const Out<int>& y, const Int& n, const Int& step) {
                            loop({.end = 2, .step = step},
                                 [&](const Int&) { y[global_id()] = cast<int>(n * n); });
                        }};
    CHECK_NOTHROW(square.over(8)(ints({8}), 46'340, 1));
    CHECK_THAT(report(square.over(8), ints({8}), 46'341, 1), Contains("computes 46341 * 46341"));
    CHECK_THAT(report(square.over(8), ints({8}), 1, 0), Contains("a step of 0"));
}
