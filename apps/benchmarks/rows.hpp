// The rows of docs/performance.md. A row throws Unavailable if it cannot run here, and CheckFailed
// if a side's result is wrong.
#pragma once

#include "benchmarks/comparison.hpp"

namespace quern::benchmarks {

void dispatch_row(Scoreboard& scores);
void startup_row(Scoreboard& scores);
void solving_row(Scoreboard& scores);
void multigrid_row(Scoreboard& scores);
void cpu_kernels_row(Scoreboard& scores);
void matmul_row(Scoreboard& scores);
void portable_matmul_row(Scoreboard& scores);
void opencl_matmul_row(Scoreboard& scores);
void dense_row(Scoreboard& scores);
void fftw_provider_row(Scoreboard& scores);
void dense_batches_row(Scoreboard& scores);
void nbody_row(Scoreboard& scores);
void tree_row(Scoreboard& scores);
void nbody_forces_row(Scoreboard& scores);
void planets_row(Scoreboard& scores);
void lbm_row(Scoreboard& scores);
void lbm_planes_row(Scoreboard& scores);
void interpreter_row(Scoreboard& scores);
void ordering_row(Scoreboard& scores);
void fft_row(Scoreboard& scores);
void fft_kinds_row(Scoreboard& scores);
void reading_row(Scoreboard& scores);
void portable_dense_row(Scoreboard& scores);
void modes_row(Scoreboard& scores);
void portable_fft_row(Scoreboard& scores);
void opencl_fft_row(Scoreboard& scores);
void portable_nbody_row(Scoreboard& scores);
void portable_tree_row(Scoreboard& scores);
void portable_sparse_row(Scoreboard& scores);
void expressions_row(Scoreboard& scores);
void reductions_row(Scoreboard& scores);
void sparse_product_row(Scoreboard& scores);
void sparse_algebra_row(Scoreboard& scores);
void gelu_row(Scoreboard& scores);
void sum_row(Scoreboard& scores);
void signals_row(Scoreboard& scores);
void vision_row(Scoreboard& scores);
void layers_row(Scoreboard& scores);

} // namespace quern::benchmarks
