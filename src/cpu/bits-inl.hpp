// A mask held in vector registers. Included once for each instruction set, hence Highway's toggling guard.
#if defined(PROBPATH_CPU_BITS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PROBPATH_CPU_BITS_INL
#undef PROBPATH_CPU_BITS_INL
#else
#define PROBPATH_CPU_BITS_INL
#endif

#include <hwy/highway.h>

#include "sampling/mask.hpp"

HWY_BEFORE_NAMESPACE();
namespace probpath::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::ScalableTag<std::uint32_t>;
using Vector = hn::Vec<Words>;
inline constexpr std::uint32_t kVectorLanes = hn::MaxLanes(Words());
inline constexpr std::uint32_t kVectors = kLanes / kVectorLanes;

// Unrolled, so that the parts stay in registers.
#define PROBPATH_EACH(i, count) _Pragma("GCC unroll 8") for (std::uint32_t i = 0; (i) < (count); ++(i))
#define PROBPATH_EACH_VECTOR(i) PROBPATH_EACH (i, kVectors)

struct Bits {
  Vector part[kVectors];
};

HWY_INLINE Bits filled(std::uint32_t word) {
  Bits bits;
  PROBPATH_EACH_VECTOR (i) bits.part[i] = hn::Set(Words(), word);
  return bits;
}

HWY_INLINE Bits load(const Mask& mask) {
  Bits bits;
  PROBPATH_EACH_VECTOR (i) bits.part[i] = hn::Load(Words(), mask.words + i * kVectorLanes);
  return bits;
}

HWY_INLINE void store(const Bits& bits, Mask& mask) {
  PROBPATH_EACH_VECTOR (i) hn::Store(bits.part[i], Words(), mask.words + i * kVectorLanes);
}

HWY_INLINE Bits operator|(const Bits& a, const Bits& b) {
  Bits bits;
  PROBPATH_EACH_VECTOR (i) bits.part[i] = hn::Or(a.part[i], b.part[i]);
  return bits;
}

HWY_INLINE Bits operator&(const Bits& a, const Bits& b) {
  Bits bits;
  PROBPATH_EACH_VECTOR (i) bits.part[i] = hn::And(a.part[i], b.part[i]);
  return bits;
}

// The worlds of `a` that `b` lacks.
HWY_INLINE Bits operator-(const Bits& a, const Bits& b) {
  Bits bits;
  PROBPATH_EACH_VECTOR (i) bits.part[i] = hn::AndNot(b.part[i], a.part[i]);
  return bits;
}

// bits |= a & b, in one instruction where there is one.
HWY_INLINE void add_both(Bits& bits, const Bits& a, const Bits& b) {
  PROBPATH_EACH_VECTOR (i) bits.part[i] = hn::OrAnd(bits.part[i], a.part[i], b.part[i]);
}

HWY_INLINE bool any(const Bits& bits) {
  Vector folded = hn::Zero(Words());
  PROBPATH_EACH_VECTOR (i) folded = hn::Or(folded, bits.part[i]);
  return !hn::AllTrue(Words(), hn::Eq(folded, hn::Zero(Words())));
}

HWY_INLINE std::uint32_t count(const Bits& bits) {
  Vector ones = hn::Zero(Words());
  PROBPATH_EACH_VECTOR (i) ones = hn::Add(ones, hn::PopulationCount(bits.part[i]));
  return hn::GetLane(hn::SumOfLanes(Words(), ones));
}

}  // namespace probpath::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
