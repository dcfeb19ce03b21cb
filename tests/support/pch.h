#pragma once

#include <gmock/gmock.h>
#include <onnx/onnx_pb.h>
#include <rapidcheck.h>

#include <QObject>

#include <filesystem>
#include <format>
#include <ranges>
