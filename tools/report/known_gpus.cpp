#include "tools/report/known_gpus.hpp"

namespace tunable::report {
namespace {

struct DataSheet {
  std::string_view model;  // Part of the GPU's name. The first match holds.
  int multiprocessors;
  Clocks clocks;
};

constexpr DataSheet data_sheets[] = {
    {"H100 80GB HBM3", 132, {1980, 3352}}, {"H100 PCIe", 114, {1755, 2039}},
    {"H100 NVL", 132, {1785, 3900}},       {"NVIDIA H200 NVL", 132, {1785, 4800}},
    {"NVIDIA H200", 132, {1980, 4800}},    {"A100-SXM4-80GB", 108, {1410, 2039}},
    {"A100 80GB PCIe", 108, {1410, 1935}}, {"A100-SXM4-40GB", 108, {1410, 1555}},
    {"A100-PCIE-40GB", 108, {1410, 1555}}, {"L40S", 142, {2520, 864}},
};

}  // namespace

std::optional<Peaks> known_peaks(Platform platform, const RunStatistics& statistics) {
  if (const auto ran = statistics.platforms.find(platform); ran != statistics.platforms.end())
    platform.clocks = ran->clocks;
  for (const DataSheet& sheet : data_sheets) {
    if (platform.clocks.bandwidth == 0 && platform.gpu.find(sheet.model) != std::string::npos &&
        platform.multiprocessors == sheet.multiprocessors) {
      platform.clocks = sheet.clocks;
    }
  }
  return peaks_of(platform);
}

}  // namespace tunable::report
