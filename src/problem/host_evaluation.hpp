#pragma once

#include "compiler/trace/array.hpp"

namespace cardumen::problem {

/// Throws InputError for an array too large to hold on the host as a constant.
void check_constant_size(std::int64_t elements);

/// Computes an array on the host, with the very arithmetic that kernels use. `make` may add constants to the module.
std::vector<double> compute(const std::function<trace::Array(ir::Module&)>& make);

/// The same for each of some rows of `width` numbers. The results follow one another.
std::vector<double> compute_rows(const std::vector<double>& rows, int width, ir::Type real,
                                 const std::function<trace::Array(ir::Module&, const trace::Array& row)>& make);

/// Host numbers as an array of `type` in the module being traced.
trace::Array constant_array(const std::string& name, ir::Type type, const std::vector<double>& numbers);

}  // namespace cardumen::problem
