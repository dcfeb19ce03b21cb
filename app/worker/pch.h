#pragma once

#include <QCborArray>
#include <QCborMap>
#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <filesystem>
#include <format>
#include <ranges>
