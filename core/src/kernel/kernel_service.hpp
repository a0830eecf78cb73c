#pragma once

#include "kernel/engine.hpp"
#include "system/process_life.hpp"

#include <map>

namespace quern::detail {

/// One device's side of <quern/abi/kernel.h>: it keeps programs, specialises them for each launch
/// and hands them to an engine.
class KernelService {
public:
    /// Null if the device has no dialect that quern can print.
    static std::unique_ptr<KernelService> make(DeviceState& device, OpenDevice& opened);

    /// A later engine stands in for one that has no compiler.
    KernelService(DeviceState& device, std::vector<std::unique_ptr<Engine>> engines);
    KernelService(const KernelService&) = delete;
    KernelService& operator=(const KernelService&) = delete;
    ~KernelService();

    quern_kernel_builder* table() { return &table_; }

private:
    struct Built;

    Built& build(const quern_kernel_source& source);
    const Executable& executable(Built& built, const kernel::ir::Specialisation& specialisation);
    void launch(Built& built, QueueHandle queue, const GroupCounts& groups,
                std::span<const quern_argument> arguments);
    void dump(const Engine& engine, const kernel::ir::Program& lowered) const;

    DeviceState& device_;
    std::vector<std::unique_ptr<Engine>> engines_;
    bridge::Arena arena_;
    quern_kernel_builder table_;
    DataMutex mutex_;
    /// By their contents.
    std::map<std::string, std::unique_ptr<Built>> programs_;
};

} // namespace quern::detail
