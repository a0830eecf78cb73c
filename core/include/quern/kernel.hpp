// The kernel language: functions written once in C++ that run on every device. See docs/kernels.md.
#pragma once

#include <quern/kernel/cooperative.hpp>
#include <quern/kernel/exponents.hpp>
#include <quern/kernel/group.hpp>
#include <quern/kernel/kernel.hpp>
#include <quern/kernel/variants.hpp>
