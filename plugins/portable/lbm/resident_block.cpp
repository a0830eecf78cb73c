#include "portable/lbm/resident_block.hpp"

#include "lbm/kernels/sweep.hpp"
#include "lbm/kernels/transfers.hpp"

namespace quern::portable::flow {
namespace {

/// An operand's elements on the host, in row-major order. They are copied only if they must be.
template <class T> class HostElements {
public:
    HostElements(const Call& call, const Operand& operand) {
        const auto size = static_cast<std::size_t>(operand.size());
        if (size == 0) return;
        if (operand.is_on_host() && operand.is_row_major()) {
            elements_ = {operand.data<const T>(), size};
            return;
        }
        const kernel::Spanned spanned(operand);
        copy_.resize(spanned.buffer.shape[0]);
        call.context().download(call.queue(), copy_.data(), operand.memory(),
                                spanned.buffer.byte_offset, copy_.size() * sizeof(T));
        if (!operand.is_row_major()) {
            const auto spread = std::exchange(copy_, std::vector<T>(size));
            for (Index k = 0; k < operand.size(); ++k)
                copy_[k] = spread[spanned.first + offset_of(k, operand.shape(), operand.strides())];
        }
        elements_ = copy_;
    }

    std::span<const T> operator*() const { return elements_; }

private:
    std::vector<T> copy_;
    std::span<const T> elements_;
};

template <class Records> std::unique_ptr<Scratch> uploaded(const Call& call, const Records& all) {
    const auto bytes = std::as_bytes(std::span(all));
    auto memory = std::make_unique<Scratch>(call.device(), bytes.size());
    if (!bytes.empty())
        call.context().upload(call.queue(), memory->memory(), 0, bytes.data(), bytes.size());
    return memory;
}

/// By copies that double what is done, which take no kernel to compile.
void clear(const Call& call, const Scratch& target) {
    const auto bytes = target.bytes();
    const std::vector<char> seed(std::min<std::size_t>(bytes, 1U << 18U));
    auto context = call.context();
    context.upload(call.queue(), target.memory(), 0, seed.data(), seed.size());
    for (auto done = seed.size(); done < bytes; done *= 2)
        context.copy(call.queue(), target.memory(), done, target.memory(), 0,
                     std::min(done, bytes - done));
}

Index word_bytes(const lbm::Scheme& scheme, DType dtype) {
    return scheme.storage == lbm::Storage::half ? 2 : static_cast<Index>(dtype.size());
}

lbm::Cell cells_of(const Operand& solid) {
    return {solid.extent(2), solid.extent(1), solid.extent(0)};
}

} // namespace

ResidentBlock::ResidentBlock(const Call& call, const lbm::Scheme& scheme, const kernels::Form& form)
    : scheme_(scheme), form_(form),
      layout_(kernels::layout_for(scheme, cells_of(call.input(3)),
                                  word_bytes(scheme, call.input(0).dtype()), form)) {
    const auto dtype = call.input(0).dtype();
    if (layout_.lane_stride > std::numeric_limits<std::int32_t>::max())
        throw InvalidArgument("a block of {} cells is too large: with halos it must have fewer "
                              "than 2^31",
                              join(layout_.cells, " x "));
    const auto room = [&](Index bytes) { return std::make_unique<Scratch>(call.device(), bytes); };
    words_ = room(layout_.lane_stride * std::ssize(layout_.set) * word_bytes(scheme, dtype));
    marks_ = room((1 + 2 * layout_.cells[1] * layout_.cells[2]) * Index{sizeof(std::uint32_t)});
    columns_ = uploaded(call, kernels::Columns::table(layout_));
    dtype == f32 ? take_inputs<float>(call) : take_inputs<double>(call);
}

void ResidentBlock::start(const Call& call) {
    if (has_started_) return;
    clear(call, *words_);
    clear(call, *marks_);
    has_started_ = true;
}

template <class T> void ResidentBlock::take_inputs(const Call& call) {
    const HostElements<std::uint8_t> solid(call, call.input(3));
    const auto links = lbm::decoded_links(*HostElements<T>(call, call.input(0)),
                                          *HostElements<Index>(call, call.input(1)),
                                          *HostElements<std::int32_t>(call, call.input(2)));
    checks_ = std::make_unique<lbm::BlockChecks>(scheme_, layout_.cells, *solid, links);
    auto table = tabulate_links(scheme_, form_, layout_, *solid, links);
    solid_ = uploaded(call, *solid);
    batches_ = uploaded(call, table.batches);
    sites_ = uploaded(call, table.sites);
    values_ = uploaded(call, std::vector<T>(table.values.begin(), table.values.end()));
    part_starts_ = uploaded(call, table.part_starts);
    part_count_ = table.part_starts.back();
    layer_starts_ = std::move(table.layer_starts);
}

std::uint32_t ResidentBlock::stamp() const { return kernels::FaultLog::stamp(steps_ - epoch_); }

void ResidentBlock::count_steps(const Call& call, Index steps) {
    steps_ += steps;
    layout_.parity = steps_ % 2;
    if (steps_ - epoch_ < Index{1} << 30) return;
    earlier_fault_ = fault(call);
    epoch_ = steps_;
}

std::array<Index, 2> ResidentBlock::fault(const Call& call) const {
    if (earlier_fault_[0] >= 0) return earlier_fault_;
    const auto first_marks = [&](std::size_t count) {
        std::vector<std::uint32_t> marks(count);
        call.context().download(call.queue(), marks.data(), marks_->memory(), 0,
                                count * sizeof marks[0]);
        return marks;
    };
    if (first_marks(1)[0] == 0) return {-1, -1};
    const auto marks = first_marks(marks_->bytes() / sizeof(std::uint32_t));
    Index row = 0;
    for (Index next = 1; 2 * next + 1 < std::ssize(marks); ++next)
        if (marks[2 * next + 1] > marks[2 * row + 1]) row = next;
    return {epoch_ + (kernels::FaultLog::stamp(0) - marks[2 * row + 1]),
            (row + 1) * layout_.cells[0] - marks[2 * row + 2]};
}

} // namespace quern::portable::flow
