#include "kernel/engine.hpp"

namespace quern::detail {
namespace {

class Absent_interpreter final : public Engine {
public:
    kernel::ir::Abilities abilities() const override { return {}; }
    std::string_view extension() const override { return "txt"; }
    std::string print(const kernel::ir::Program& /*lowered*/) const override { return {}; }
    std::unique_ptr<Executable> compile(const kernel::ir::Program& /*lowered*/) override {
        throw Unavailable("cpu has no interpreter kernels");
    }
};

} // namespace

std::unique_ptr<Engine> make_interpreter(DeviceState& /*device*/, bool /*is_checked*/) {
    return std::make_unique<Absent_interpreter>();
}

} // namespace quern::detail
