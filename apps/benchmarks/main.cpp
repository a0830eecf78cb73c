#include "benchmarks/rows.hpp"

#include <iostream>

namespace {

using namespace quern;
using namespace quern::benchmarks;

struct Row {
    std::string_view name;
    std::string_view job;
    void (*run)(Scoreboard&);
};

constexpr std::array rows{
    Row{"dispatch", "a small product with its plan cached, against the direct call", dispatch_row},
    Row{"startup", "a small job from the command line, against importing NumPy", startup_row},
    Row{"cpu-kernels", "small kernels on one core, against hand-written loops", cpu_kernels_row},
    Row{"matmul", "the 2048 x 2048 product in f32, against OpenBLAS called directly", matmul_row},
    Row{"portable-matmul", "the same by the portable kernel", portable_matmul_row},
    Row{"opencl-matmul", "the same on OpenCL, against CLBlast", opencl_matmul_row},
    Row{"dense", "dense systems and factorisations in f64, against NumPy and SciPy", dense_row},
    Row{"dense-batches", "the same on batches of small matrices, against NumPy", dense_batches_row},
    Row{"fftw", "the provider fftw in c64, against FFTW called directly", fftw_provider_row},
    Row{"nbody", "direct gravity of 16,384 bodies, against REBOUND and plain loops", nbody_row},
    Row{"tree", "gravity of 100,000 bodies by a tree, against REBOUND at equal error", tree_row},
    Row{"nbody-forces", "fields, jerks and close pairs, against plain loops", nbody_forces_row},
    Row{"planets", "the outer planets, against WHFast and IAS15 of REBOUND", planets_row},
    Row{"lbm", "D3Q19 flows in f32, against lbmpy's bare kernel and the memory's speed", lbm_row},
    Row{"lbm-planes", "D2Q9 flows that fit the caches", lbm_planes_row},
    Row{"interpreter", "element-wise kernels with no compiler, against NumPy", interpreter_row},
    Row{"ordering", "sorting, running sums, histograms and indexing, against NumPy", ordering_row},
    Row{"fft", "three complex transforms in f32, against scipy.fft and FFTW", fft_row},
    Row{"fft-kinds", "other shapes, types and kinds of transform, against the same", fft_kinds_row},
    Row{"solving", "Poisson 100^3 to 1e-8, set-up included, against SciPy and PyAMG", solving_row},
    Row{"multigrid", "its time and memory for ten times the unknowns", multigrid_row},
    Row{"reading", "large Matrix Market files, against scipy.io.mmread", reading_row},
    Row{"portable-dense", "the portable systems and factorisations on each device, against LAPACK",
        portable_dense_row},
    Row{"modes", "the ten lowest modes of finite elements, against SciPy's eigsh", modes_row},
    Row{"portable-fft", "the portable transforms on each device", portable_fft_row},
    Row{"opencl-fft", "the portable FFT on OpenCL, against clFFT called directly", opencl_fft_row},
    Row{"portable-nbody", "the portable direct sum on each device, against hand-written ones",
        portable_nbody_row},
    Row{"portable-tree", "the portable tree on each device, and on cpu against REBOUND",
        portable_tree_row},
    Row{"portable-sparse", "the portable sparse kernels on each device, against its other provider",
        portable_sparse_row},
    Row{"expressions", "fused tensor expressions, against Eigen and the memory's speed",
        expressions_row},
    Row{"reductions", "sums, extremes and variances, against Eigen and the memory's speed",
        reductions_row},
    Row{"sparse-product", "a sparse matrix times a vector, against Eigen", sparse_product_row},
    Row{"sparse-algebra", "the other sparse operations, against Eigen", sparse_algebra_row},
    Row{"signals", "convolutions and spectra of 2^22 samples, against scipy.signal", signals_row},
    Row{"vision", "image operations on a 4K frame, against OpenCV", vision_row},
    Row{"layers", "convolution and pooling of networks, against OpenCV's dnn", layers_row},
    Row{"gelu", "the GELU sample on each device, against a hand-written twin and a copy", gelu_row},
    Row{"sum", "the sum sample on each device, against a hand-written twin and a copy", sum_row},
};

void print_usage(std::ostream& out) {
    out << "Usage: quern-benchmarks [ROW...]\n\nCompares quern with its peers. The rows:\n";
    for (const auto& row : rows)
        out << "  " << row.name << std::string(18 - row.name.size(), ' ') << row.job << '\n';
    out << "\nQUERN_BENCH_PYTHON names the Python that has the peers from PyPI.\n"
           "QUERN_BENCH_WISDOM names a folder in which FFTW keeps its measurements between runs.\n"
           "QUERN_BENCH_JOBS keeps the vision row to the jobs that match a regular expression.\n"
           "QUERN_DEVICE keeps the rows for each device to one, and moves the vision row there.\n";
}

} // namespace

int main(int count, char** arguments) {
    std::vector<Row> chosen;
    for (const std::string_view name : std::span(arguments + 1, arguments + count)) {
        if (name == "--help" || name == "-h") {
            print_usage(std::cout);
            return 0;
        }
        const auto* row = std::ranges::find(rows, name, &Row::name);
        if (row == rows.end()) {
            std::cerr << "error: there is no row '" << name << "'\n";
            print_usage(std::cerr);
            return 2;
        }
        chosen.push_back(*row);
    }
    if (chosen.empty()) chosen.assign(rows.begin(), rows.end());

    Scoreboard scores;
    int status = 0;
    for (const auto& row : chosen) {
        std::cout << row.name << ": " << row.job << std::endl; // NOLINT(performance-avoid-endl)
        try {
            row.run(scores);
        } catch (const Unavailable& reason) {
            scores.not_run(row.name, reason.what());
        } catch (const std::exception& error) {
            std::cerr << "error: " << row.name << ": " << error.what() << '\n';
            status = 1;
        }
        std::cout << '\n';
    }
    std::cout << scores.summary() << '\n';
    return status;
}
