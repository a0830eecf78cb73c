#include <quern/dense.hpp>

namespace quern::dense {
namespace {

Attributes attributes_of(const Product& product) {
    Attributes attributes;
    const auto add = [&](Form form, const char* transpose, const char* conjugate) {
        if (form == Form::transposed || form == Form::adjoint)
            attributes.push_back({transpose, true});
        if (form == Form::conjugated || form == Form::adjoint)
            attributes.push_back({conjugate, true});
    };
    add(product.a, "transpose_a", "conjugate_a");
    add(product.b, "transpose_b", "conjugate_b");
    return attributes;
}

} // namespace

Tensor matmul(const Tensor& a, const Tensor& b, const Product& product,
              const CallOptions& options) {
    const auto attributes = attributes_of(product);
    auto outputs = product.alpha.kind() == OperandKind::absent
                       ? invoke("dense.matmul", {a, b}, attributes, options)
                       : invoke("dense.matmul", {a, b, {}, product.alpha}, attributes, options);
    return std::move(outputs.front());
}

void matmul_into(const Tensor& c, const Tensor& a, const Tensor& b, const Product& product,
                 const Value& beta, const CallOptions& options) {
    invoke_into("dense.matmul", {a, b, c, product.alpha, beta}, {&c, 1}, attributes_of(product),
                options);
}

void axpy(const Value& alpha, const Tensor& x, const Tensor& y, const CallOptions& options) {
    invoke_into("dense.axpy", {x, y, alpha}, {&y, 1}, {}, options);
}

} // namespace quern::dense
