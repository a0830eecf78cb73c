#pragma once

#include <quern/control.hpp>
#include <quern/device.hpp>
#include <quern/reports.hpp>
#include <quern/runtime_options.hpp>

namespace quern {

// In <quern/profile.hpp> and <quern/tuning.hpp>.
struct Profile;
struct TuningJob;
struct TuningReport;

namespace detail {
class RuntimeState;
}

/// The library's version, as "major.minor.patch".
std::string_view version();

/// Finds plugins, ranks their devices and providers, and loads them when they are first needed.
/// Copies share one runtime, which lives as long as any of them or of its devices and tensors.
/// Every member is thread-safe. Letter case is ignored in all names.
class Runtime {
public:
    explicit Runtime(RuntimeOptions options = {});
    explicit Runtime(std::shared_ptr<detail::RuntimeState> state) : state_(std::move(state)) {}

    /// The runtime behind `default_device`. It is made at the first call, and never destroyed.
    static Runtime global();
    /// Makes the global runtime. Throws InvalidArgument if it already exists.
    static Runtime start_global(RuntimeOptions options);

    /// The usable devices, best first.
    std::vector<Device> devices() const;
    /// Takes "cpu", "cuda:1", a back end for its best device, or "auto". Throws Unavailable with
    /// the reason.
    Device device(std::string_view id, const Requirements& requirements = {}) const;
    /// Host memory, even where `cpu` is disabled.
    Device host() const;

    /// All of them, usable or not, best first.
    std::vector<std::shared_ptr<Backend>> backends() const;
    std::shared_ptr<Backend> backend(std::string_view id) const;
    std::shared_ptr<GPUBackend> gpu_backend(std::string_view id) const;

    /// The embedded plugins, then every file that was found, in search order.
    std::vector<PluginReport> plugins() const;
    /// By operation, device and rank. An empty name means every operation.
    std::vector<ProviderReport> providers(std::string_view operation = {}) const;
    std::vector<std::string> operations() const;
    /// Valid as long as the runtime.
    const Operation& operation(std::string_view name) const;

    /// Which provider serves row-major inputs of these types, and why the others do not. The inputs
    /// are taken to start on the host. With none, it takes the first conformance case, and the size
    /// of the job plays no part.
    Explanation explain(std::string_view operation, const std::vector<TensorType>& inputs,
                        const Attributes& attributes = {}, std::string_view device = "auto",
                        DType dtype = f64) const;
    /// What `auto` needs to know about a job. Throws InvalidArgument if the contract refuses it.
    Requirements requirements(std::string_view operation, const std::vector<TensorType>& inputs,
                              const Attributes& attributes = {}) const;
    /// What the job would give. An extent that depends on the data is `open_extent`.
    std::vector<TensorType> output_types(std::string_view operation,
                                         const std::vector<TensorType>& inputs,
                                         const Attributes& attributes = {}) const;
    /// The providers that have run so far.
    std::vector<Usage> usage() const;
    /// Why a provider is set aside on a device, or empty if it passes its self-test there.
    std::string self_test(const Device& device, std::string_view provider) const;
    /// Runs every self-test, and lists what is amiss.
    std::vector<Finding> diagnose() const;

    /// The names of the ways in which a provider could do the job, besides its default. Throws
    /// Unavailable if it would not take the job.
    std::vector<std::string> variants(const TuningJob& job, std::string_view provider) const;
    /// Checks and times each provider and variant, and remembers the fastest for jobs of about this
    /// shape on this device, also in later processes. If it is stopped, nothing is remembered.
    TuningReport tune(const TuningJob& job, const Control& control = {}) const;
    /// Forgets what was measured on the device for the operations and kernels whose names begin so,
    /// and returns for how many shapes that was.
    std::size_t forget_tuning(const Device& device, std::string_view prefix = {}) const;

    /// What has run so far, in all threads. Throws InvalidArgument unless the options asked for it.
    Profile profile() const;

    /// Takes a plugin, back end, device or provider.
    void disable(std::string_view name) const;
    void enable(std::string_view name) const;
    /// Takes a back end, device or provider.
    void set_priority(std::string_view name, int priority) const;
    /// Only this provider may serve the operation, and with "NAME:VARIANT" only in that way. An
    /// empty name lifts the pin.
    void pin(std::string_view operation, std::string_view provider) const;
    /// What `pin` was given for the operation, in lower case, or empty.
    std::string pinned(std::string_view operation) const;
    void set_strict(bool strict) const;
    void set_cross_check(bool cross_check) const;
    bool is_cross_checking() const;
    void set_log(LogCallback log) const;

    int threads() const;
    /// The services that plugins get: the thread pool among them.
    Host services() const;

    friend bool operator==(const Runtime&, const Runtime&) = default;

private:
    std::shared_ptr<detail::RuntimeState> state_;
};

} // namespace quern
