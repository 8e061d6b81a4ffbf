#pragma once

#include "problem/file/document.hpp"
#include "problem/ode/ode_spec.hpp"

namespace cardumen::problem {

OdeSpec read_ode(const Document& document, const toml::node& table);

}  // namespace cardumen::problem
