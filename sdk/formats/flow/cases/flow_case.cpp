#include "built_in_texts.hpp"
#include "draft.hpp"
#include "encoding.hpp"
#include "input_file.hpp"

#include <cmath>

namespace quern::formats {
namespace cases {
namespace {

constexpr int newest_version = 1;
constexpr std::size_t most_case_bytes = 1U << 18;

/// Comes before the keys are checked, since a later version may have others.
void check_version(const Entry& root) {
    const auto* version = root.find("version");
    if (!version || (version->is(Entry::Kind::number) && version->number == newest_version)) return;
    if (version->is(Entry::Kind::number) && version->number > newest_version)
        version->refuse("{} needs a newer quern: this one reads case files of version {}",
                        version->number, newest_version);
    version->refuse("must be {}, not {}", newest_version, version->shown());
}

void read_name(Draft& draft) {
    const auto stem = std::filesystem::path(draft.root.origin.source).stem().string();
    if (is_fit_name(stem) && is_utf8(stem)) draft.flow().name = stem;
    const auto* name = draft.root.find("name");
    if (!name) return;
    draft.flow().name = name->is(Entry::Kind::number) ? name->shown() : name->word();
    require_fit_name(draft.flow().name, name->origin);
}

void define_extents(Draft& draft) {
    for (std::size_t axis = 0; axis < 3; ++axis)
        draft.constants.define(message("L{}", axis_names[axis]),
                               [&draft, axis]() -> std::optional<double> {
                                   if (!draft.extent) return std::nullopt;
                                   const double length = (*draft.extent)[axis];
                                   return length > 0 ? length : draft.flow().domain.spacing;
                               });
}

void read_start(Draft& draft) {
    const auto& table = draft.table("start");
    auto& start = draft.flow().start;
    if (const auto* given = table.find("velocity")) {
        const auto velocity = draft.velocity(*given);
        start.velocity = velocity.field;
        if (velocity.constant != Vector{})
            start.velocity = [constant = velocity.constant](const Vector&) { return constant; };
    }
    if (const auto* given = table.find("pressure"))
        start.pressure = draft.scalar_field(*given, Measure::pressure);
}

void read_lattice(Draft& draft, const Entry& given) {
    const auto lattice = given.choice<lbm::Lattice>(lbm::lattice_names);
    const std::size_t dimensions = lattice == lbm::Lattice::d2q9 ? 2 : 3;
    if (dimensions == draft.dimensions())
        draft.flow().method.lattice = lattice;
    else if (!given.origin.is_override && draft.is_written_in_3d == (dimensions == 3))
        draft.note(message("the lattice {} is for {} dimensions, so another is chosen", given.text,
                           dimensions));
    else
        given.refuse("{} is for {} dimensions, and the cells have {}", given.shown(), dimensions,
                     draft.dimensions());
}

/// Above 0 and below 1.
std::optional<double> share_in(Draft& draft, const Entry& table, std::string_view key) {
    const auto value = draft.number(table, key, Measure::none, Bound::positive);
    if (value && *value >= 1) table.find(key)->refuse("must be below 1, not {}", *value);
    return value;
}

void read_method(Draft& draft) {
    const auto& table = draft.table("method");
    auto& method = draft.flow().method;
    if (const auto* lattice = table.find("lattice")) read_lattice(draft, *lattice);
    if (const auto* collision = table.find("collision"))
        method.collision = collision->choice<lbm::Collision>(lbm::collision_names);
    if (const auto* storage = table.find("storage"))
        method.storage = storage->choice<lbm::Storage>(lbm::storage_names);
    method.magic = draft.number(table, "magic", Measure::none, Bound::positive);
    method.smagorinsky = draft.number(table, "smagorinsky", Measure::none, Bound::not_negative);
    method.mach = share_in(draft, table, "mach");
    method.ramp = draft.number(table, "ramp", Measure::time, Bound::not_negative);
}

void read_run(Draft& draft) {
    const auto& table = draft.table("run");
    auto& run = draft.result.run;
    if (const auto* steps = table.find("steps")) run.steps = draft.whole(*steps, 0, Index{1} << 52);
    run.time = draft.number(table, "time", Measure::time, Bound::not_negative);
    run.most_time = draft.number(table, "most_time", Measure::time, Bound::positive);
    auto& watch = draft.flow().watch;
    watch.steady_tolerance =
        share_in(draft, table, "steady_tolerance").value_or(watch.steady_tolerance);
    watch.periodic_tolerance =
        share_in(draft, table, "periodic_tolerance").value_or(watch.periodic_tolerance);
}

/// What rounding has put just outside is taken back in.
double within_domain(const Draft& draft, const Entry& entry, std::size_t axis, double value) {
    const auto& domain = draft.result.flow.domain;
    const double least = domain.origin[axis];
    const double most = least + static_cast<double>(domain.cells[axis]) * domain.spacing;
    const double inside = std::clamp(value, least, most);
    if (std::abs(inside - value) > 1e-6 * domain.spacing)
        entry.refuse("is outside the domain: its {} is {} m, and the domain spans {} to {} m",
                     axis_names[axis], static_cast<float>(value), static_cast<float>(least),
                     static_cast<float>(most));
    return inside;
}

void read_slice(Draft& draft, const Entry& table) {
    const auto axis = table.need("axis", "\"z\"").index_in(axis_names);
    auto position = draft.number(table, "position", Measure::length);
    if (draft.dimensions() == 2) return;
    if (position) position = within_domain(draft, *table.find("position"), axis, *position);
    draft.result.output.slice = {axis, position};
}

void read_fields(Draft& draft, const Entry& given) {
    const auto names = given.is(Entry::Kind::list) ? given.parts : std::vector{given};
    if (names.empty()) given.refuse("must name a field, of: {}", join(lbm::field_names));
    auto& fields = draft.result.output.fields;
    for (const auto& name : names) {
        const auto field = name.choice<lbm::Field>(lbm::field_names);
        if (field > lbm::Field::solid && !draft.flow().watch.average_from)
            name.refuse("has {}, which needs output.average_from", name.shown());
        if (std::ranges::count(fields, field) == 0) fields.push_back(field);
    }
}

void read_output(Draft& draft) {
    const auto& table = draft.table("output");
    auto& output = draft.result.output;
    auto& watch = draft.flow().watch;
    output.every = draft.number(table, "every", Measure::time, Bound::positive);
    watch.sample_every = draft.number(table, "sample_every", Measure::time, Bound::positive);
    watch.average_from = draft.number(table, "average_from", Measure::time, Bound::not_negative);
    if (const auto* pictures = table.find("pictures")) output.has_frame_pictures = pictures->flag();
    if (const auto* fields = table.find("fields")) read_fields(draft, *fields);
    if (const auto* slice = table.find("slice")) read_slice(draft, *slice);
}

void read_probes(Draft& draft) {
    for (const auto& table : draft.table("probe").parts) {
        const auto& given = table.need("position", "[0.5, 0.2]");
        auto position = draft.vector(given, Measure::length, draft.middle()[2]);
        for (std::size_t axis = 0; axis < 3; ++axis)
            position[axis] =
                axis < draft.dimensions() ? within_domain(draft, given, axis, position[axis]) : 0;
        draft.flow().watch.probes.push_back({table.key, position});
    }
}

Entry entries_of(std::string_view bytes, const Origin& origin) {
    if (bytes.size() > most_case_bytes)
        origin.refuse(message("a case file has at most {}. A mesh or a picture is named in one, as "
                              "the file of a [body.NAME]",
                              bytes_text(most_case_bytes)));
    const auto text = to_utf8(std::string(bytes), origin.source);
    if (text.find('\0') != std::string::npos || text.starts_with("solid "))
        origin.refuse(
            "this is no case file, which is text in TOML. A mesh or a picture is named in "
            "one, as the file of a [body.NAME]");
    return parse_toml(text, origin);
}

} // namespace
} // namespace cases

FlowCase parse_flow_case(std::string_view text, std::string_view source,
                         std::span<const CaseOverride> overrides,
                         const std::filesystem::path& folder, const Control& control) {
    using namespace cases;
    Draft draft{entries_of(text, {std::string(source)}), folder, control};
    for (const auto& [assignment, origin] : overrides)
        apply_override(draft.root, assignment, {origin, 0, true});
    check_version(draft.root);
    check_keys(draft.root);
    for (const auto stage : {read_name, define_extents, define_references, read_domain, read_bodies,
                             read_sides, read_references, read_body_motions, read_start,
                             read_method, read_run, read_output, read_probes})
        stage(draft);
    return std::move(draft.result);
}

FlowCase read_flow_case(const std::filesystem::path& path, std::span<const CaseOverride> overrides,
                        const Control& control) {
    const InputFile file(path, control);
    return parse_flow_case(file.bytes(0, cases::most_case_bytes + 1, control), file.name(),
                           overrides, path.parent_path(), control);
}

std::span<const BuiltInCase> built_in_cases() {
    static const auto all = [] {
        std::vector<BuiltInCase> found;
        for (const auto& [name, text] : cases::built_in_texts()) found.push_back({name, text});
        return found;
    }();
    return all;
}

} // namespace quern::formats
