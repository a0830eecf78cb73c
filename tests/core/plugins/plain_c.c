/* A provider of dense.axpy in C, with the ABI header alone. Definitions on the command line break
 * it. */
#include <quern/abi.h>

#ifndef ABI_VERSION
#define ABI_VERSION QUERN_ABI_VERSION
#endif
#ifndef PROVIDER_COUNT
#define PROVIDER_COUNT 1
#endif
#ifdef NEEDS_LIBRARY
int from_missing_library(void);
int use_missing_library(void) { return from_missing_library(); }
#endif

static double* first_of(const quern_operand* operand) {
    return (double*)((char*)operand->view.data + operand->view.byte_offset);
}

static quern_status run(void* self, const quern_call* call, const quern_message* error) {
    (void)self;
    (void)error;
    const quern_view* x = &call->inputs[0].view;
    const quern_view* y = &call->outputs[0].view;
    const double alpha = call->inputs[2].kind ? *first_of(&call->inputs[2]) : 1;
    for (int64_t i = 0; i < x->shape[0]; ++i)
        first_of(call->outputs)[i * y->strides[0]] +=
            alpha * first_of(call->inputs)[i * x->strides[0]];
    return QUERN_OK;
}

static quern_status supports(void* self, const quern_request* request,
                             const quern_message* reason) {
    (void)self;
    const quern_operand* alpha = &request->inputs[2];
    if (request->inputs[0].view.rank == 1 && (!alpha->kind || alpha->view.dtype.bits == 64))
        return QUERN_OK;
    reason->set(reason->self, "vectors only");
    return QUERN_UNAVAILABLE;
}

static quern_status prepare(void* self, const quern_request* request, const quern_plan** plan,
                            const quern_message* error) {
    (void)self;
    (void)request;
    (void)error;
    /* As from an older header, whose table ended after `run`. */
    static const quern_plan only = {offsetof(quern_plan, create_state), NULL, run, NULL, NULL};
    *plan = &only;
    return QUERN_OK;
}

static quern_status start(const quern_host* host, const quern_plugin** plugin,
                          const quern_message* error) {
    (void)host;
    (void)error;
    static const quern_dtype f64 = {QUERN_CODE_FLOAT, 64, 1};
    static const quern_offer offer = {"dense.axpy", &f64, 1};
    static const char* const cpu = "cpu";
    static const quern_provider provider = {sizeof provider, NULL, "plain-c", 200,    &cpu, 1,
                                            &offer,          1,    supports,  prepare};
    static const quern_provider* const providers = &provider;
    static const quern_plugin started = {
        .struct_size = sizeof started, .providers = &providers, .provider_count = PROVIDER_COUNT};
    *plugin = &started;
    return QUERN_OK;
}

const quern_plugin_entry* quern_get_plugin(void) {
    static const quern_plugin_entry entry = {sizeof entry, ABI_VERSION, "plain-c", "1", start};
    return &entry;
}
