#pragma once

#include "compare/advice/study.hpp"
#include "report/layout.hpp"

/// What a GPU could gain, and what it must gain to pay, for a terminal and a page.
namespace cardumen::report {

inline constexpr std::string_view kBoundHeading =
    "The most that a GPU could gain: a bound from data sheets, not a measurement";

Table bound_table(const compare::GpuBound& bound);
Cells bound_notes(const compare::GpuBound& bound);

/// The sentences that follow the verdict.
Cells estimate_of(const compare::Study& study);

}  // namespace cardumen::report
