// The variants of the matrix product, and the choice among them where none has been measured.
#pragma once

#include "dense/kernels/tiling.hpp"

#include <quern/dense/matmul_layout.hpp>

namespace quern::portable {

using dense::kernels::Scheme;
using dense::kernels::Tiling;

/// What the choice needs to know of a device.
struct Hardware {
    DeviceInfo info;
    bool has_tensor_cores = false;
    /// The size of a processor's vector registers, as far as it is known.
    int register_bytes = 0;

    static Hardware of(const Request& request);
};

/// Such as "threads-128x128x8-8x8": the scheme, a group's tile and a block of registers.
std::string name_of(const Tiling& tiling);

/// Those that are worth measuring for this product.
std::vector<Tiling> tilings_for(const Hardware& hardware, DType dtype,
                                const dense::MatmulLayout& layout);
Tiling default_tiling(const Hardware& hardware, DType dtype, const dense::MatmulLayout& layout);

/// How k is shared among groups where the tiles alone would leave the device idle.
struct Slicing {
    Index count = 1;
    /// A multiple of the tiling's depth.
    Index depth = 0;
};

Slicing slicing_for(const DeviceInfo& device, const Tiling& tiling, Index m, Index n, Index k,
                    Index batch);

/// The groups along the grid's first axis.
Index group_count(const Tiling& tiling, Index m, Index n, Index batch);

/// Whether a (row, column) matrix has its neighbours in a row closer than those in a column.
bool runs_along_rows(const dense::MatrixLayout& matrix, Index rows, Index columns);

} // namespace quern::portable
