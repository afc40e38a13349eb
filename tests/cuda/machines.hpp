// Tests that run on the emulator, and on the first GPU where there is one. In tests/ptx that is the PTX fixture.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ostream>

#include "cuda/emulator.hpp"
#include "plan/gpu_backends.hpp"

namespace probpath::gpu {

enum class Machine : std::uint8_t { emulator, gpu };

inline void PrintTo(Machine machine, std::ostream* out) { *out << (machine == Machine::gpu ? "gpu" : "emulator"); }

class OnEachMachine : public ::testing::TestWithParam<Machine> {
 protected:
  void SetUp() override {
    if (GetParam() != Machine::gpu) return;
    if (const GpuSurvey survey = survey_gpus(); survey.names.empty()) GTEST_SKIP() << survey.why_none;
  }

  static std::unique_ptr<Device> open(std::size_t memory) {
    return GetParam() == Machine::gpu ? open_gpu(0, memory) : make_emulator({.budget = memory});
  }
};

}  // namespace probpath::gpu
