#pragma once

namespace quern::openblas {

/// Held during every call into OpenBLAS, whose state belongs to the process and not to a runtime.
/// While one lives, the library's thread count stays as asked, and `fork` waits: OpenBLAS stops its
/// threads before a fork, which would hang a call that is using them. It also limits how many calls
/// run at once, since OpenBLAS ends the process when it runs out of buffers.
class Admission {
public:
    /// For a call too small for OpenBLAS to use its threads.
    static constexpr int any_thread_count = 0;

    explicit Admission(int thread_count);
    Admission(const Admission&) = delete;
    Admission& operator=(const Admission&) = delete;
    ~Admission();
};

} // namespace quern::openblas
