#include "core/kernel/language/language.hpp"

namespace quern::kernel::testing {
namespace {

template <class Function> std::ptrdiff_t occurrences(std::string_view word, Function function) {
    const KernelDevice cpu("interpreted");
    const auto listing = Kernel("listed", function).source(cpu.device());
    std::ptrdiff_t count = 0;
    for (auto at = listing.find(word); at != std::string::npos; at = listing.find(word, at + 1))
        ++count;
    return count;
}

} // namespace

TEST_CASE("constants fold and dead or repeated code goes") {
    CHECK(occurrences("erf", [](const InOut<float>& x) { x[0] = erf(x[1]) + erf(x[1]); }) == 1);
    CHECK(occurrences("erf", [](const InOut<float>& x) { x[0] = erf(Expr<float>(0.5)); }) == 0);
    CHECK(occurrences("erf", [](const InOut<float>& x) {
              Var<float> unread;
              loop(x.size(), [&](const Int& i) { unread += erf(x[i]); });
              x[0] = 1;
          }) == 0);
    CHECK(occurrences("erf", [](const InOut<float>& x) {
              const Var<int> mode = 2;
              when(mode * 2 == 5, [&] { x[0] = erf(x[1]); }, [&] { x[0] = 1; });
          }) == 0);
}

TEST_CASE("a load is repeated where memory may have changed") {
    ON_EVERY_DEVICE();
    const Kernel chase{"chase", {.group = {1}}, [](const InOut<int>& x, const Int& one) {
                           const auto before = x[1];
                           x[one] = 5;
                           x[0] = x[1] - before;
                           loop(3, [&](const Int&) { x[2] += x[1] + x[2]; });
                       }};
    const auto x = on(device, std::vector{0, 2, 0});
    chase.over(1)(x, 1);
    CHECK(x.to_vector<int>() == std::vector{3, 5, 35});
}

} // namespace quern::kernel::testing
