// Transfers through quern's pinned buffers beside the driver's own, from the same ordinary memory.
#include "trials.hpp"

#include <quern/call.hpp>

#include <numeric>

namespace quern::trials {

void time_transfers(const Device& device, std::size_t bytes) {
    auto lent = device.lend();
    const Scratch memory(lent, bytes + 8);
    std::vector<std::uint64_t> sent(bytes / 8);
    std::vector<std::uint64_t> received(sent.size());
    for (const std::size_t count : {std::size_t{1}, std::size_t{65537}, bytes / 3, bytes}) {
        std::iota(sent.begin(), sent.end(), count << 32 | 1);
        received = sent;
        lent.context.upload(lent.queue, memory.memory(), 3, received.data(), count);
        std::ranges::fill(received, 0);
        lent.context.download(lent.queue, received.data(), memory.memory(), 3, count);
        if (std::memcmp(sent.data(), received.data(), count) != 0)
            throw CheckFailed("{} bytes came back changed", count);
    }

    const auto current = enter(device);
    auto* upload = loaded<decltype(cuMemcpyHtoD)>("libcuda", "cuMemcpyHtoD_v2");
    auto* download = loaded<decltype(cuMemcpyDtoH)>("libcuda", "cuMemcpyDtoH_v2");
    auto* finish = loaded<decltype(cuStreamSynchronize)>("libcuda", "cuStreamSynchronize");
    const auto address = reinterpret_cast<CUdeviceptr>(memory.memory());
    std::cout << "| Transfer | quern, GB/s | Driver, GB/s | Ratio |\n|---|---|---|---|\n";
    for (const auto count : {bytes, bytes / 64, bytes / 4096}) {
        const auto size = static_cast<double>(count);
        const auto print = [&](const char* direction, std::array<double, 2> seconds) {
            std::cout << message("| {} {} | {} | {} | {} |\n", bytes_text(size), direction,
                                 rounded(size / seconds[0] / 1e9), rounded(size / seconds[1] / 1e9),
                                 rounded(seconds[1] / seconds[0]));
        };
        print("to the device", race(
                                   device,
                                   [&] {
                                       lent.context.upload(lent.queue, memory.memory(), 0,
                                                           sent.data(), count);
                                       lent.context.finish(lent.queue);
                                   },
                                   [&] {
                                       require_success(upload(address, sent.data(), count));
                                       require_success(finish(nullptr));
                                   }));
        print("from it", race(
                             device,
                             [&] {
                                 lent.context.download(lent.queue, received.data(), memory.memory(),
                                                       0, count);
                             },
                             [&] { require_success(download(received.data(), address, count)); }));
    }
}

} // namespace quern::trials
