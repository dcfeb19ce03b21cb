#pragma once

#include <graft/plugin.h>
#include <oneapi/dnnl/dnnl.hpp>

#include <mutex>
#include <ranges>
#include <span>
