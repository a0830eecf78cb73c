#pragma once

#include <cstdio>
#include <functional>
#include <sys/wait.h>
#include <unistd.h>

namespace quern::testing {

/// Runs `body` in a copy of this process.
class ForkedChild {
public:
    explicit ForkedChild(const std::function<bool()>& body) {
        std::fflush(nullptr);
        id_ = fork();
        if (id_ != 0) return;
        alarm(60);
        _exit(body() ? 0 : 1);
    }

    /// Waits. True if `body` returned true, and the child then exited cleanly and in time.
    bool has_succeeded() const {
        int status = -1;
        waitpid(id_, &status, 0);
        return status == 0;
    }

private:
    pid_t id_;
};

} // namespace quern::testing
