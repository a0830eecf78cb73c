#pragma once

#include <quern/saved_state.hpp>

#include <cmath>

namespace quern::lbm::simulation {

/// Carries values into a saved state or out of one, so that each part lists its own only once.
class Archive {
public:
    Archive(SavedState& target, const Device& host) : source_(&target), sink_({&target, host}) {}
    explicit Archive(const SavedState& source) : source_(&source) {}

    /// For the items whose names begin with `name` and a dot.
    Archive part(std::string_view name) const {
        auto inner = *this;
        inner.prefix_.append(name).push_back('.');
        return inner;
    }

    void keep(const std::string& name, Index& count, Index most = Index{1} << 60) const {
        carry(name, count);
        require(count >= 0 && count <= most, name);
    }

    void keep(const std::string& name, double& number) const {
        carry(name, number);
        require(std::isfinite(number), name);
    }

    /// What is read must be as long as what it replaces.
    void keep(const std::string& name, std::vector<double>& numbers) const {
        keep(name, numbers, std::ssize(numbers));
    }

    void keep(const std::string& name, std::vector<double>& numbers, Index length) const {
        if (sink_)
            sink_->state->items[prefix_ + name] = Tensor::from(numbers, {length}, sink_->host);
        else
            numbers = source_->tensor(prefix_ + name, f64, {length}).to_vector<double>();
    }

    void require(bool is_sound, const std::string& name) const {
        if (!is_sound && !sink_)
            throw InvalidArgument("{} is damaged: '{}' is out of range", source_->source,
                                  prefix_ + name);
    }

private:
    struct Sink {
        SavedState* state;
        Device host;
    };

    template <class T> void carry(const std::string& name, T& value) const {
        if (sink_)
            sink_->state->items[prefix_ + name] = value;
        else
            value = source_->get<T>(prefix_ + name);
    }

    const SavedState* source_;
    std::optional<Sink> sink_;
    std::string prefix_;
};

} // namespace quern::lbm::simulation
