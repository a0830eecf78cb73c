#include "core/kernel/language/language.hpp"

namespace quern::kernel::testing {

TEST_CASE("a group shares memory across barriers in a loop") {
    ON_EVERY_DEVICE();
    const Kernel rotate{"rotate", {.group = {24, 3}}, [](const InOut<int>& x, const Int& turns) {
                            const Shared<int> ring(72);
                            const auto place = local_id(1) * 24 + local_id(0);
                            Var value = x[group_id() * 72 + place];
                            loop(turns, [&](const Int&) {
                                ring[place] = value;
                                barrier();
                                value = ring[(place + 5) % 72];
                                barrier();
                            });
                            x[group_id() * 72 + place] = value;
                        }};
    auto expected = counting<int>(216);
    const auto x = on(device, expected);
    rotate.in_groups(3)(x, 7);
    for (auto group = expected.begin(); group != expected.end(); group += 72)
        std::rotate(group, group + 35, group + 72);
    CHECK(x.to_vector<int>() == expected);
}

TEST_CASE("subgroups shuffle and vote and sum and scan") {
    ON_EVERY_DEVICE();
    const Index width = GENERATE(64, 4);
    int size = 0;
    const auto value_of = [](const auto& thread) { return thread * 37 % 11; };
    const Kernel mix{
        "mix", {.group = {width, 64 / width}}, [&](const Out<std::int64_t, 2>& out) {
            size = subgroup_size();
            const auto thread = local_id(1) * group_size() + local_id(0);
            const auto x = cast<std::int64_t>(value_of(thread));
            const auto whole = [](const auto& value) { return cast<std::int64_t>(value); };
            for (int column = 0;
                 const auto& result :
                 {whole(shuffle(cast<std::int8_t>(-x), subgroup_lane() + 1)), whole(ballot(x > 5)),
                  whole(subgroup_any(x == 10)), whole(subgroup_all(x > 0)),
                  whole(subgroup_sum(cast<float>(x))), subgroup_max(x), subgroup_exclusive_sum(x)})
                out(thread, column++) = result;
        }};
    const auto out = zeros({64, 7}, i64, device);
    mix.in_groups(1)(out);
    REQUIRE(size >= 4);

    std::vector<Index> expected;
    for (int thread = 0; thread < 64; ++thread) {
        const int first = thread - thread % size;
        std::array<Index, 7> row{-value_of(first + (thread + 1) % size), 0, 0, 1};
        for (int lane = 0; lane < size; ++lane) {
            const Index x = value_of(first + lane);
            row[1] |= Index{x > 5} << lane;
            row[2] |= x == 10;
            row[3] &= x > 0;
            row[4] += x;
            row[5] = std::max(row[5], x);
            row[6] += first + lane < thread ? x : 0;
        }
        expected.insert(expected.end(), row.begin(), row.end());
    }
    CHECK(out.to_vector<Index>() == expected);
}

} // namespace quern::kernel::testing
