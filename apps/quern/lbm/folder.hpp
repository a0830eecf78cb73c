// The folder that -o names.
#pragma once

#include "lbm/job.hpp"

#include <quern/formats/flow_fields.hpp>

namespace quern::command::flows {

/// Makes the folder if need be. Throws unless the file can be written in it.
std::filesystem::path writable_in(const std::filesystem::path& folder, std::string_view file);

class Folder {
public:
    /// Begins the logs and the series, or takes them up where the simulation stands.
    Folder(std::filesystem::path path, const Job& job, lbm::Simulation& simulation,
           bool is_resumed);
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder();

    /// Between the frames of the series, if there is one.
    std::optional<Index> frame_steps() const { return frame_steps_; }
    /// A signal does not stop it: a resumed run would take the frame for written.
    void add_frame();
    void flush() { log_.flush(); }
    /// Writes the last fields and pictures, and says what the folder holds.
    std::string finish(const Control& control);
    /// After `finish`: the results in the folder that are not this run's.
    std::vector<std::string> left_by_others() const;

private:
    std::filesystem::path path_;
    const Job& job_;
    lbm::Simulation& simulation_;
    formats::FlowLog log_;
    std::optional<Index> frame_steps_;
    std::optional<formats::FlowSeries> series_;
    std::vector<std::string> names_;
};

} // namespace quern::command::flows
