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

template <std::uint32_t kParts>
struct Vectors {
  Vector part[kParts];
};
using Bits = Vectors<kVectors>;

template <std::uint32_t kParts = kVectors>
HWY_INLINE Vectors<kParts> filled(std::uint32_t word) {
  Vectors<kParts> bits;
  PROBPATH_EACH (i, kParts) bits.part[i] = hn::Set(Words(), word);
  return bits;
}

template <std::uint32_t kParts>
HWY_INLINE Vectors<kParts> load_words(const std::uint32_t* words) {
  Vectors<kParts> bits;
  PROBPATH_EACH (i, kParts) bits.part[i] = hn::Load(Words(), words + i * kVectorLanes);
  return bits;
}

template <std::uint32_t kParts>
HWY_INLINE void store_words(const Vectors<kParts>& bits, std::uint32_t* words) {
  PROBPATH_EACH (i, kParts) hn::Store(bits.part[i], Words(), words + i * kVectorLanes);
}

HWY_INLINE Bits load(const Mask& mask) { return load_words<kVectors>(mask.words); }
HWY_INLINE void store(const Bits& bits, Mask& mask) { store_words(bits, mask.words); }

template <std::uint32_t kParts>
HWY_INLINE Vectors<kParts> operator|(const Vectors<kParts>& a, const Vectors<kParts>& b) {
  Vectors<kParts> bits;
  PROBPATH_EACH (i, kParts) bits.part[i] = hn::Or(a.part[i], b.part[i]);
  return bits;
}

template <std::uint32_t kParts>
HWY_INLINE Vectors<kParts> operator&(const Vectors<kParts>& a, const Vectors<kParts>& b) {
  Vectors<kParts> bits;
  PROBPATH_EACH (i, kParts) bits.part[i] = hn::And(a.part[i], b.part[i]);
  return bits;
}

// The worlds of `a` that `b` lacks.
template <std::uint32_t kParts>
HWY_INLINE Vectors<kParts> operator-(const Vectors<kParts>& a, const Vectors<kParts>& b) {
  Vectors<kParts> bits;
  PROBPATH_EACH (i, kParts) bits.part[i] = hn::AndNot(b.part[i], a.part[i]);
  return bits;
}

// bits |= a & b, in one instruction where there is one.
template <std::uint32_t kParts>
HWY_INLINE void add_both(Vectors<kParts>& bits, const Vectors<kParts>& a, const Vectors<kParts>& b) {
  PROBPATH_EACH (i, kParts) bits.part[i] = hn::OrAnd(bits.part[i], a.part[i], b.part[i]);
}

template <std::uint32_t kParts>
HWY_INLINE bool any(const Vectors<kParts>& bits) {
  Vector folded = hn::Zero(Words());
  PROBPATH_EACH (i, kParts) folded = hn::Or(folded, bits.part[i]);
  return !hn::AllTrue(Words(), hn::Eq(folded, hn::Zero(Words())));
}

template <std::uint32_t kParts>
HWY_INLINE std::uint32_t count(const Vectors<kParts>& bits) {
#if HWY_TARGET == HWY_SCALAR
  Vector ones = hn::Zero(Words());
  PROBPATH_EACH (i, kParts) ones = hn::Add(ones, hn::PopulationCount(bits.part[i]));
  return hn::GetLane(ones);
#else
  // Bytes are what most processors count, and their counts are widened only once.
  const hn::Repartition<std::uint8_t, Words> bytes;
  auto ones = hn::Zero(bytes);
  PROBPATH_EACH (i, kParts) ones = hn::Add(ones, hn::PopulationCount(hn::BitCast(bytes, bits.part[i])));
  return static_cast<std::uint32_t>(
      hn::GetLane(hn::SumOfLanes(hn::Repartition<std::uint64_t, Words>(), hn::SumsOf8(ones))));
#endif
}

}  // namespace probpath::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
