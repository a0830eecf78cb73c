// quern-probe: the process in which plugins and drivers are tried before a host trusts them.
#include "probe/examination.hpp"
#include "system/child_process.hpp"

#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

int main(int count, char** arguments) try {
    using quern::detail::answer_descriptor;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit no_core_files{0, 0};
    setrlimit(RLIMIT_CORE, &no_core_files);
    fcntl(answer_descriptor, F_SETFD, FD_CLOEXEC);

    const auto answer =
        quern::detail::examine(std::vector<std::string>(arguments + 1, arguments + count));
    std::FILE* channel = fdopen(answer_descriptor, "w");
    const bool is_sent = channel && std::fwrite(answer.data(), answer.size(), 1, channel) == 1;
    return is_sent && std::fclose(channel) == 0 ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "quern-probe: %s\n", error.what());
    return 2;
}
