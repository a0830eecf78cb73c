// The kernel language: functions written once in C++ that run on every device. See docs/kernels.md.
#pragma once

// Aggregates leave out the members that keep their defaults, which -Wextra would report.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#include <quern/kernel/cooperative.hpp>
#include <quern/kernel/exponents.hpp>
#include <quern/kernel/group.hpp>
#include <quern/kernel/kernel.hpp>
#include <quern/kernel/variants.hpp>
#pragma GCC diagnostic pop
