// A host that leaves a runtime, tensors and queued work to its static destructors.
#include <quern/quern.hpp>

#include <cstdlib>

namespace {

std::optional<quern::Runtime> own_runtime;
std::vector<quern::Tensor> survivors;

struct LastWords {
    ~LastWords() {
        if (!survivors.empty() &&
            quern::dense::matmul(survivors[0], survivors[0]).item<double>() != 36)
            std::_Exit(3);
    }
} last_words;

} // namespace

int main(int count, char** arguments) try {
    if (count != 2) return 2;
    const quern::RuntimeOptions options{.cache_directory = arguments[1]};
    for (const auto& runtime :
         {quern::Runtime::start_global(options), own_runtime.emplace(options)})
        for (const char* id : {"cpu", "moody"}) {
            const auto x = quern::ones({4}, quern::f64, runtime.device(id));
            quern::dense::axpy(2.0, x.clone(), x);
            survivors.push_back(x);
        }
    return 0;
} catch (const std::exception&) {
    return 1;
}
