// The whole library, but for files: those are in <quern/formats.hpp>.
#pragma once

#include <quern/dense.hpp>
#include <quern/invoke.hpp>
#include <quern/nbody.hpp>
#include <quern/runtime.hpp>
#include <quern/tensor.hpp>
