#include "kernel/engine.hpp"

namespace quern::detail {
namespace {

class Absent_compiled final : public Engine {
public:
    kernel::ir::Abilities abilities() const override { return {}; }
    std::string_view extension() const override { return "txt"; }
    std::string print(const kernel::ir::Program& /*lowered*/) const override { return {}; }
    std::unique_ptr<Executable> compile(const kernel::ir::Program& /*lowered*/) override {
        throw Unavailable("cpu has no compiled kernels");
    }
};

} // namespace

std::unique_ptr<Engine> make_compiled_engine(DeviceState& /*device*/) {
    return std::make_unique<Absent_compiled>();
}

} // namespace quern::detail
