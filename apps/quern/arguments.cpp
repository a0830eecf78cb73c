#include "arguments.hpp"

#include <quern/error.hpp>
#include <quern/formats/number.hpp>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include <algorithm>
#include <locale>

namespace quern::command {
namespace {

namespace po = boost::program_options;

std::vector<po::option> parse_options(const std::vector<std::string>& words,
                                      const std::vector<Flag>& flags) {
    po::options_description known;
    for (const auto& flag : flags) {
        const auto name = flag.letter ? message("{},{}", flag.name, flag.letter) : flag.name;
        if (flag.value.empty())
            known.add_options()(name.c_str(), "");
        else if (flag.repeat == Repeat::values)
            known.add_options()(name.c_str(), po::value<std::string>()->multitoken());
        else
            known.add_options()(name.c_str(), po::value<std::string>());
    }
    // An abbreviation in a script would break when a flag is added.
    const int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
    try {
        return po::command_line_parser(words)
            .options(known)
            .style(style)
            .allow_unregistered()
            .run()
            .options;
    } catch (const po::error& error) {
        throw InvalidArgument("{}", error.what());
    }
}

/// Takes out the flags whose value may be left out, since Boost would give them any next word.
std::vector<po::option> take_optional(std::vector<std::string>& words,
                                      const std::vector<Flag>& flags) {
    std::vector<po::option> taken;
    for (auto word = words.begin(); word != words.end() && *word != "--";) {
        const auto flag = std::ranges::find_if(flags, [&](const Flag& each) {
            return !each.optional_ending.empty() && *word == "--" + each.name;
        });
        if (flag == flags.end()) {
            ++word;
            continue;
        }
        auto end = word + 1;
        if (end != words.end() && lower_case(*end).ends_with(flag->optional_ending)) ++end;
        taken.emplace_back(flag->name, std::vector(word + 1, end));
        word = words.erase(word, end);
    }
    return taken;
}

/// Levenshtein's.
} // namespace

Arguments::Arguments(const std::vector<std::string>& words, const std::vector<Flag>& flags) {
    auto others = words;
    auto options = take_optional(others, flags);
    std::ranges::copy(parse_options(others, flags), std::back_inserter(options));
    for (const auto& option : options) {
        if (option.position_key >= 0) {
            operands_.push_back(option.value.front());
            continue;
        }
        const auto flag = std::ranges::find(flags, option.string_key, &Flag::name);
        if (flag == flags.end()) {
            std::vector<std::string> names;
            names.reserve(flags.size());
            for (const auto& known : flags) names.push_back("--" + known.name);
            const auto word = split(option.original_tokens.front(), "=").front();
            throw InvalidArgument("there is no flag {} here.{} --help lists the flags", word,
                                  suggestion(word, names));
        }
        if (has(flag->name) && flag->repeat == Repeat::never && !flag->value.empty())
            throw InvalidArgument("--{} is given twice", flag->name);
        auto& values = values_[flag->name].emplace_back();
        for (const auto& value : option.value) {
            if (value.empty() || value.starts_with("--"))
                throw InvalidArgument("--{} lacks its value, {}", flag->name, flag->value);
            const bool is_operand = !values.empty() && flag->is_operand && flag->is_operand(value);
            (is_operand ? operands_ : values).push_back(value);
        }
    }
}

std::vector<std::string> Arguments::all(const std::string& flag) const {
    std::vector<std::string> values;
    for (const auto& group : groups(flag)) values.insert(values.end(), group.begin(), group.end());
    return values;
}

std::vector<std::vector<std::string>> Arguments::groups(const std::string& flag) const {
    return has(flag) ? values_.at(flag) : std::vector<std::vector<std::string>>{};
}

std::optional<std::string> Arguments::text(const std::string& flag) const {
    return has(flag) ? std::optional(all(flag).at(0)) : std::nullopt;
}

std::optional<std::string> Arguments::choice(const std::string& flag,
                                             const std::vector<std::string>& choices) const {
    const auto typed = text(flag);
    if (!typed) return std::nullopt;
    for (const auto& name : choices)
        if (same_name(name, *typed)) return name;
    throw InvalidArgument("--{} takes {}, not '{}'", flag, join(choices, " or "), *typed);
}

std::optional<double> Arguments::real(const std::string& flag) const {
    const auto typed = text(flag);
    if (!typed) return std::nullopt;
    const double value = real_from(*typed, "--" + flag);
    if (!std::isfinite(value)) throw InvalidArgument("--{} must be finite, not {}", flag, value);
    return value;
}

std::optional<std::int64_t> Arguments::integer(const std::string& flag, std::int64_t least,
                                               std::int64_t most) const {
    const auto typed = text(flag);
    return typed ? std::optional(integer_from(*typed, "--" + flag, least, most)) : std::nullopt;
}

std::int64_t integer_from(const std::string& text, const std::string& what, std::int64_t least,
                          std::int64_t most) {
    const auto value = formats::parse_integer(text);
    if (!value)
        throw InvalidArgument("{} takes a whole number without separators, not '{}'", what, text);
    if (*value < least)
        throw InvalidArgument("{} must be at least {}, not {}", what, least, *value);
    if (*value > most) throw InvalidArgument("{} must be at most {}, not {}", what, most, *value);
    return *value;
}

double real_from(const std::string& text, const std::string& what) {
    if (const auto value = formats::parse_real(text)) return *value;
    throw InvalidArgument("{}: {}", what, formats::why_no_number(text));
}

std::pair<std::string, std::string> split_assignment(const std::string& text,
                                                     const std::string& what) {
    const auto sign = text.find('=');
    if (sign == 0 || sign == std::string::npos)
        throw InvalidArgument("{} takes NAME=VALUE, not '{}'", what, text);
    return {text.substr(0, sign), text.substr(sign + 1)};
}

std::vector<std::string> split(const std::string& text, const std::string& separators) {
    std::vector<std::string> parts(1);
    for (const char c : text) {
        if (separators.find(c) == std::string::npos)
            parts.back() += c;
        else
            parts.emplace_back();
    }
    return parts;
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (auto& c : lower) c = std::tolower(c, std::locale::classic());
    return lower;
}

} // namespace quern::command
