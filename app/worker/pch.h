#pragma once

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>
#include <worker_messages.pb.h>

#include <filesystem>
#include <format>
#include <ranges>
