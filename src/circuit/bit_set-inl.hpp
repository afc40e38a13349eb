// The searches of circuits have the same source for every instruction set and for GPU warps. So this file and the two
// that use it have no include guards. They are included inside a namespace that has a value `Bits` of 1,024 worlds,
// with filled, load, store, prefetch, any, count and the operators &, | and -, and that has lowest_bit, and word_of,
// set_word and set_run for rows that hold a list of words. PROBPATH_SEARCH marks functions and PROBPATH_VISIT lambdas.
// Every branch depends on the circuit or on `any`, so a warp never diverges.

PROBPATH_SEARCH void clear_rows(Mask* rows, std::uint32_t number) {
  for (std::uint32_t row = 0; row < number; ++row) store(filled(0), rows[row]);
}

PROBPATH_SEARCH void add_to(Mask& row, const Bits& bits) { store(load(row) | bits, row); }

// A set of small numbers, kept in scratch rows.
class BitSet {
 public:
  PROBPATH_SEARCH BitSet(Mask* rows, std::uint32_t things) : rows_(rows), end_(rows + Circuit::rows_of_bits(things)) {
    clear_rows(rows, Circuit::rows_of_bits(things));
  }

  // The first row after its own.
  PROBPATH_SEARCH Mask* end() const { return end_; }
  PROBPATH_SEARCH std::uint32_t word(std::uint32_t nth) const { return word_of(rows_, nth); }
  PROBPATH_SEARCH void put(std::uint32_t nth, std::uint32_t bits) const { set_word(rows_, nth, bits); }

  PROBPATH_SEARCH void insert(std::uint32_t number) const { put(number / 32, word(number / 32) | 1U << number % 32); }

  template <class Visit>
  PROBPATH_SEARCH void each(std::uint32_t begin, std::uint32_t end, const Visit& visit) const {
    for (std::uint32_t base = begin / 32 * 32; base < end; base += 32) {
      std::uint32_t bits = word(base / 32);
      if (base < begin) bits &= ~0U << begin % 32;
      if (end - base < 32) bits &= (1U << end % 32) - 1;
      for (; bits != 0; bits &= bits - 1) visit(base + lowest_bit(bits));
    }
  }

 private:
  Mask* rows_;
  Mask* end_;
};

// Vertices that wait for a visit. They get it in rising order, round after round, so without cycles each has just one.
class Worklist {
 public:
  PROBPATH_SEARCH Worklist(Mask* rows, std::uint32_t vertices) : set_(rows, vertices) {}

  PROBPATH_SEARCH Mask* end() const { return set_.end(); }

  PROBPATH_SEARCH void push(std::uint32_t vertex) {
    set_.insert(vertex);
    const std::uint32_t word = vertex / 32;
    if (word >= at_) {
      if (word > last_) last_ = word;
    } else {
      if (word < next_first_) next_first_ = word;
      if (word > next_last_) next_last_ = word;
    }
  }

  // Until none waits. A round looks only at the words between its first vertex and its last, so a chain stays linear.
  template <class Visit>
  PROBPATH_SEARCH void drain(const Visit& visit) {
    while (next_first_ != kIdle) {
      at_ = next_first_;
      last_ = next_last_;
      next_first_ = kIdle;
      next_last_ = 0;
      for (; at_ <= last_; ++at_) {
        for (std::uint32_t bits = set_.word(at_); bits != 0; bits = set_.word(at_)) {
          set_.put(at_, bits & (bits - 1));
          visit(at_ * 32 + lowest_bit(bits));
        }
      }
    }
    at_ = kIdle;
  }

 private:
  static constexpr std::uint32_t kIdle = 0xFFFFFFFFU;

  BitSet set_;
  std::uint32_t at_ = kIdle;  // These four are numbers of words.
  std::uint32_t last_ = 0;
  std::uint32_t next_first_ = kIdle;
  std::uint32_t next_last_ = 0;
};
