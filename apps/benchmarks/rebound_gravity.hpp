#pragma once

#include "benchmarks/process.hpp"

#include <quern/tensor.hpp>

#include <fstream>

namespace quern::benchmarks {

/// REBOUND's accelerations of bodies that are row-major f64 on the host.
class ReboundGravity {
public:
    /// By its tree if there is a `theta`. Throws Unavailable without REBOUND.
    ReboundGravity(const Tensor& positions, const Tensor& masses, double softening,
                   std::optional<double> theta = {})
        : size_(positions.size()),
          command_{python_with("rebound"), message("{}/rebound_gravity.py", QUERN_PEERS_DIR),
                   saved("x", positions),  saved("m", masses),
                   to_text(softening),     folder_ / "a"} {
        if (theta) command_.push_back(to_text(*theta));
    }

    /// Returns the seconds that the sum took.
    double run() const { return number_after("seconds", run_program(command_)); }

    /// Of the last run.
    std::vector<double> result() const {
        std::vector<double> values(size_);
        std::ifstream(folder_ / "a", std::ios::binary)
            .read(reinterpret_cast<char*>(values.data()), size_ * Index{sizeof(double)});
        return values;
    }

private:
    std::string saved(std::string_view name, const Tensor& tensor) const {
        std::ofstream(folder_ / name, std::ios::binary)
            .write(static_cast<const char*>(tensor.bytes()), tensor.size() * Index{sizeof(double)});
        return folder_ / name;
    }

    WorkFolder folder_;
    Index size_;
    std::vector<std::string> command_;
};

} // namespace quern::benchmarks
