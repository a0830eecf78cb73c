// The whole library, but for files: those are in <quern/formats.hpp>.
#pragma once

// Aggregates leave out the members that keep their defaults, which -Wextra would report.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#include <quern/dense.hpp>
#include <quern/dense/factors.hpp>
#include <quern/dense/functions.hpp>
#include <quern/dense/matrices.hpp>
#include <quern/dense/solve.hpp>
#include <quern/dense/vectors.hpp>
#include <quern/fft.hpp>
#include <quern/fft/convolution.hpp>
#include <quern/fft/detrend.hpp>
#include <quern/fft/frequencies.hpp>
#include <quern/fft/peaks.hpp>
#include <quern/fft/series.hpp>
#include <quern/fft/spectra.hpp>
#include <quern/fft/stft.hpp>
#include <quern/fft/tones.hpp>
#include <quern/fft/windows.hpp>
#include <quern/invoke.hpp>
#include <quern/lbm.hpp>
#include <quern/nbody.hpp>
#include <quern/nbody/close_pairs.hpp>
#include <quern/nbody/elements.hpp>
#include <quern/nbody/simulation.hpp>
#include <quern/nbody/time_step.hpp>
#include <quern/nbody/units.hpp>
#include <quern/runtime.hpp>
#include <quern/sparse.hpp>
#include <quern/tensor.hpp>
#include <quern/tensor/elementwise.hpp>
#include <quern/tensor/indexing.hpp>
#include <quern/tensor/making.hpp>
#include <quern/tensor/ordering.hpp>
#include <quern/tensor/printing.hpp>
#include <quern/tensor/random.hpp>
#include <quern/tensor/reductions.hpp>
#include <quern/tensor/shaping.hpp>
#include <quern/tensor/user_function.hpp>
#include <quern/vision.hpp>
#pragma GCC diagnostic pop
