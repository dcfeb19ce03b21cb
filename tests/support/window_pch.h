#pragma once

#include <QMainWindow>
#include <QTest>

#include <filesystem>
#include <format>
#include <ranges>
