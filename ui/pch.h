#pragma once

#include <onnx/onnx_pb.h>

#include <QApplication>
#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMouseEvent>
#include <QPainter>
#include <QPushButton>
#include <QTreeView>

#include <filesystem>
#include <format>
#include <ranges>
#include <stop_token>
#include <unordered_set>
