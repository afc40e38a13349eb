#include "solver/dense_kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

// Scalable vectors cannot form arrays. SSSE3 would add build time for no processor in use.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/dense_kernels.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace probpath::dense::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kLanes = FeatureMatrix::kLanes;
constexpr hn::CappedTag<float, kLanes> kFloats;
constexpr std::size_t kWidth = hn::MaxLanes(kFloats);
constexpr std::size_t kPrefetchBytes = 4096;
using Floats = hn::Vec<decltype(kFloats)>;

// Each row's product in `kLanes` parts. Several rows go together, or each addition would wait for the last.
template <std::size_t kRows>
HWY_INLINE void multiply_in_parts(const float* rows, std::size_t stride, const float* vector, float* parts) {
  for (std::size_t lane = 0; lane < kLanes; lane += kWidth) {
    std::array<Floats, kRows> sums;
    for (Floats& sum : sums) sum = hn::Zero(kFloats);
    for (std::size_t column = lane; column < stride; column += kLanes) {
      const Floats factors = hn::LoadU(kFloats, vector + column);
      for (std::size_t row = 0; row < kRows; ++row) {
        sums[row] = hn::Add(sums[row], hn::Mul(factors, hn::LoadU(kFloats, rows + row * stride + column)));
      }
      // The processor does not see that the rows are one stream. This may point past the last, and so is no pointer.
      const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(rows + kRows * column) + kPrefetchBytes;
      for (std::size_t byte = 0; byte < kRows * kLanes * sizeof(float); byte += 64) {
        __builtin_prefetch(reinterpret_cast<const void*>(ahead + byte));  // NOLINT(performance-no-int-to-ptr)
      }
    }
    for (std::size_t row = 0; row < kRows; ++row) hn::StoreU(sums[row], kFloats, parts + row * kLanes + lane);
  }
}

void multiply_rows(const float* rows, std::size_t stride, const float* vector, std::span<float> products) {
  constexpr std::size_t kBatch = 64;
  constexpr std::size_t kTogether = 4;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): written before it is read.
  std::array<float, kBatch * kLanes> parts;
  for (std::size_t first = 0; first < products.size(); first += kBatch) {
    const std::size_t count = std::min(kBatch, products.size() - first);
    std::size_t row = 0;
    for (; row + kTogether <= count; row += kTogether) {
      multiply_in_parts<kTogether>(rows + (first + row) * stride, stride, vector, &parts[row * kLanes]);
    }
    for (; row < count; ++row)
      multiply_in_parts<1>(rows + (first + row) * stride, stride, vector, &parts[row * kLanes]);
    for (row = 0; row < count; ++row) {
      const float* const own = &parts[row * kLanes];
      products[first + row] = ((own[0] + own[1]) + (own[2] + own[3])) + ((own[4] + own[5]) + (own[6] + own[7]));
    }
  }
}

// Adds to `kVectors` vectors of the sum, or to as many as are left. Returns how many columns that was.
template <std::size_t kVectors>
HWY_INLINE std::size_t add_columns(const float* rows, std::size_t stride, std::span<const float> weights,
                                   std::span<float> sum) {
  if constexpr (kVectors > 1) {
    if (sum.size() < kVectors * kWidth) return add_columns<kVectors - 1>(rows, stride, weights, sum);
  }
  std::array<Floats, kVectors> sums;
  for (std::size_t nth = 0; nth < kVectors; ++nth) sums[nth] = hn::LoadU(kFloats, &sum[nth * kWidth]);
  for (const float weight : weights) {
    const Floats factor = hn::Set(kFloats, weight);
    for (std::size_t nth = 0; nth < kVectors; ++nth) {
      sums[nth] = hn::Add(sums[nth], hn::Mul(factor, hn::LoadU(kFloats, rows + nth * kWidth)));
    }
    rows += stride;
  }
  for (std::size_t nth = 0; nth < kVectors; ++nth) hn::StoreU(sums[nth], kFloats, &sum[nth * kWidth]);
  return kVectors * kWidth;
}

void add_rows(const float* rows, std::span<const float> weights, std::span<float> sum) {
  constexpr std::size_t kRegisters = 12;
  for (std::size_t column = 0; column < sum.size();) {
    column += add_columns<kRegisters>(rows + column, sum.size(), weights, sum.subspan(column));
  }
}

void add_outer_products(const float* rows, std::size_t stride, std::size_t count, std::size_t band, float* sum) {
  for (std::size_t column = 0; column < band + kLanes; column += kWidth) {
    std::array<Floats, kLanes> sums;
    for (Floats& own : sums) own = hn::Zero(kFloats);
    for (const float* row = rows; row != rows + count * stride; row += stride) {
      const Floats values = hn::LoadU(kFloats, row + column);
      for (std::size_t nth = 0; nth < kLanes; ++nth) {
        sums[nth] = hn::Add(sums[nth], hn::Mul(values, hn::Set(kFloats, row[band + nth])));
      }
    }
    for (std::size_t nth = 0; nth < kLanes; ++nth) {
      float* const cells = sum + (band + nth) * stride + column;
      hn::StoreU(hn::Add(sums[nth], hn::LoadU(kFloats, cells)), kFloats, cells);
    }
  }
}

// Highway's logarithm is within a few units in the last place of the library's. So they round to the same float unless
// they are very near a boundary, and then the library decides.
void take_logs(std::span<const double> values, std::span<float> logs) {
  std::size_t done = 0;
#if HWY_HAVE_FLOAT64
  constexpr double kMargin = 0x1p-44;
  const hn::ScalableTag<double> wide;
  const hn::Rebind<float, decltype(wide)> narrow;
  for (const std::size_t lanes = hn::Lanes(wide); done + lanes <= values.size(); done += lanes) {
    const auto rough = hn::Log(wide, hn::LoadU(wide, &values[done]));
    const auto low = hn::DemoteTo(narrow, hn::Mul(rough, hn::Set(wide, 1 - kMargin)));
    const auto high = hn::DemoteTo(narrow, hn::Mul(rough, hn::Set(wide, 1 + kMargin)));
    hn::StoreU(low, narrow, &logs[done]);
    if (hn::AllTrue(narrow, hn::Eq(low, high))) continue;
    for (std::size_t nth = done; nth < done + lanes; ++nth) logs[nth] = static_cast<float>(std::log(values[nth]));
  }
#endif
  for (; done < values.size(); ++done) logs[done] = static_cast<float>(std::log(values[done]));
}

}  // namespace probpath::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace probpath {
namespace dense {

HWY_EXPORT(multiply_rows);
HWY_EXPORT(add_rows);
HWY_EXPORT(add_outer_products);
HWY_EXPORT(take_logs);

auto chosen_multiply_rows() { return HWY_DYNAMIC_DISPATCH(multiply_rows); }
auto chosen_add_rows() { return HWY_DYNAMIC_DISPATCH(add_rows); }
auto chosen_add_outer_products() { return HWY_DYNAMIC_DISPATCH(add_outer_products); }
auto chosen_take_logs() { return HWY_DYNAMIC_DISPATCH(take_logs); }

}  // namespace dense

std::vector<float> padded(std::span<const double> values) {
  std::vector<float> narrow(FeatureMatrix::stride_of(values.size()));
  std::ranges::transform(values, narrow.begin(), [](double value) { return static_cast<float>(value); });
  return narrow;
}

void multiply_rows(const FeatureMatrix& matrix, std::size_t first, std::span<const float> vector,
                   std::span<float> products) {
  dense::chosen_multiply_rows()(matrix.row(first).data(), matrix.stride(), vector.data(), products);
}

void add_rows(const FeatureMatrix& matrix, std::size_t first, std::span<const float> weights, std::span<float> sum) {
  dense::chosen_add_rows()(matrix.row(first).data(), weights, sum);
}

void add_outer_products(const FeatureMatrix& matrix, std::size_t count, std::size_t band, FeatureMatrix& sum) {
  dense::chosen_add_outer_products()(matrix.row(0).data(), matrix.stride(), count, band, sum.row(0).data());
}

void take_logs(std::span<const double> values, std::span<float> logs) { dense::chosen_take_logs()(values, logs); }

}  // namespace probpath

#endif
