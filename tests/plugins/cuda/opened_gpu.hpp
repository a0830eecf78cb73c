#pragma once

#include "plugins/cuda/stand_in/stand_in.hpp"

#include "cuda/context.hpp"

namespace quern::testing {

/// The back end's own context on a stand-in device, with no pool and no cache above it.
class OpenedGpu {
public:
    OpenedGpu() = default;
    OpenedGpu(const OpenedGpu&) = delete;
    OpenedGpu& operator=(const OpenedGpu&) = delete;
    ~OpenedGpu() {
        for (const auto& [memory, bytes] : buffers_) context->free(queue, memory, bytes);
        context->destroy_queue(queue);
    }

    /// Memory that holds the values, and is freed at the end.
    template <class T> void* buffer(const std::vector<T>& values) {
        const auto bytes = values.size() * sizeof(T);
        void* memory = buffers_.emplace_back(context->allocate(queue, bytes), bytes).first;
        context->upload(queue, memory, 0, values.data(), bytes);
        return memory;
    }
    template <class T> std::vector<T> read(void* memory, std::size_t count, QueueHandle in) {
        std::vector<T> values(count);
        context->download(in, values.data(), memory, 0, count * sizeof(T));
        return values;
    }
    template <class T> std::vector<T> read(void* memory, std::size_t count) {
        return read<T>(memory, count, queue);
    }
    /// Queues `extern "C" __global__ void kernel<rest>`.
    void launch(const std::string& rest, const Grid& grid, const std::vector<Binding>& bindings) {
        const auto kernel =
            context->compile("extern \"C\" __global__ void kernel" + rest, "kernel");
        context->launch(queue, kernel, grid, bindings);
    }

    CudaStandIn stand_in;
    Runtime runtime = CudaStandIn::runtime({});
    std::unique_ptr<Context> context = cuda::open_context(runtime.services(), 0);
    QueueHandle queue = context->create_queue();

private:
    std::vector<std::pair<void*, std::size_t>> buffers_;
};

} // namespace quern::testing
