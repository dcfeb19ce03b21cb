#pragma once

#include <onnx/defs/schema.h>
#include <onnx/onnx_pb.h>

#include <QObject>
#include <QString>

#include <algorithm>
#include <filesystem>
#include <format>
#include <functional>
#include <map>
#include <ranges>
#include <stop_token>
#include <unordered_map>
#include <unordered_set>
