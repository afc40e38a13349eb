// The search of a circuit with levels, in one sweep each way. It touches only what the question's entries lead to.
//
// A coin is *pivotal* in a world if the world succeeds with it and fails without it. It *joins* if it has an arc from
// what the entries reach to what reaches the sink.
//  - In a world that fails, a coin is pivotal if it joins.
//  - In a world that succeeds, every walk crosses the cut before each level once. A coin that is present and joins is
//    pivotal if no other does so across its cut.
//
// The arcs are first listed, level by level. The sweeps are then long loops, whose loads a processor can start early.

// A Port has the `circuit`, scratch `rows`, `wanted_coins`, `statistic` and `tabled`; and mask(coin), and
// add(place, coin, worlds, kind), where the place is that of Circuit::coin.
template <class Port>
class CutSearch {
 public:
  PROBPATH_SEARCH explicit CutSearch(const Port& port)
      : port_(port), circuit_(port.circuit), reached_(port.rows, circuit_.vertices) {}

  // Returns the number of worlds that succeed.
  PROBPATH_SEARCH std::uint32_t run(const Bits& worlds) const {
    const std::uint32_t listed = list_arcs();
    const Bits found = sweep_forward(worlds, listed);
    const Bits failed = worlds - found;
    if (port_.statistic == CoinStatistic::nothing || (port_.statistic != CoinStatistic::pivotal && !any(failed)))
      return count(found);
    for (std::uint32_t at = 0; at < listed; ++at) store(filled(0), repeats_[circuit_.arc(word_of(arcs_, at)).slot]);
    if (port_.statistic == CoinStatistic::pivotal) {
      store(worlds, backward(circuit_.sink()));
      for (std::uint32_t level = circuit_.levels - 1; level-- > 0;) sweep_back(level, failed);
      add_entries(failed);
      for (std::uint32_t level = 0; level + 1 < circuit_.levels; ++level) add_arcs(level, failed);
    } else {
      add_failures(listed, failed);
    }
    return count(found);
  }

 private:
  // The worlds in which one coin at least joins across a cut, and those in which two do.
  struct Cut {
    Bits once;
    Bits twice;

    PROBPATH_SEARCH void add(const Bits& joins) {
      twice = twice | (once & joins);
      once = once | joins;
    }
  };

  PROBPATH_SEARCH Mask& forward(std::size_t vertex) const { return vertices_[2 * vertex]; }
  PROBPATH_SEARCH Mask& backward(std::size_t vertex) const { return vertices_[2 * vertex + 1]; }
  // Of the cut before a level.
  PROBPATH_SEARCH Mask& once(std::size_t level) const { return cuts_[2 * level]; }
  PROBPATH_SEARCH Mask& twice(std::size_t level) const { return cuts_[2 * level + 1]; }

  // `at` is a place in the list, or that of an entry after the circuit's arcs.
  PROBPATH_SEARCH Bits draw(std::uint32_t at, std::uint32_t coin) const {
    const Bits drawn = port_.mask(coin);
    if (!port_.tabled) store(drawn, kept_[at]);
    return drawn;
  }
  PROBPATH_SEARCH Bits drawn(std::uint32_t at, std::uint32_t coin) const {
    return port_.tabled ? port_.mask(coin) : load(kept_[at]);
  }

  // Clears the rows of the vertices on the way. Returns how many arcs they have.
  PROBPATH_SEARCH std::uint32_t list_arcs() const {
    reached_.insert(circuit_.sink());
    for (std::uint32_t entry = 0; entry < circuit_.entries; ++entry) reached_.insert(circuit_.entry_head(entry));
    std::uint32_t listed = 0;
    set_word(level_starts_, 0, 0);
    for (std::uint32_t level = 0; level < circuit_.levels; ++level) {
      const std::uint32_t first = listed;
      reached_.each(circuit_.first_vertex(level), circuit_.first_vertex(level + 1),
                    [&](std::uint32_t tail) PROBPATH_VISIT {
                      clear_rows(&forward(tail), 2);
                      const std::uint32_t begin = circuit_.starts[tail];
                      const std::uint32_t degree =
                          circuit_.nodes[tail] == circuit_.barred ? 0 : circuit_.starts[tail + 1] - begin;
                      // Whole runs are written, so that this loop mostly runs once. The next vertex overwrites the
                      // surplus.
                      for (std::uint32_t done = 0; done < degree; done += kRunWords) {
                        set_run(arcs_, listed + done, begin + done, 1);
                        set_run(tails_, listed + done, tail, 0);
                      }
                      listed += degree;
                    });
      for (std::uint32_t at = first; at < listed; ++at) reached_.insert(circuit_.arc(word_of(arcs_, at)).head);
      set_word(level_starts_, level + 1, listed);
    }
    return listed;
  }

  PROBPATH_SEARCH Bits sweep_forward(const Bits& worlds, std::uint32_t listed) const {
    for (std::uint32_t entry = 0; entry < circuit_.entries; ++entry)
      add_to(forward(circuit_.entry_head(entry)), worlds & draw(circuit_.arcs + entry, circuit_.entry_coin(entry)));
    for (std::uint32_t at = 0; at < listed; ++at) {
      const std::uint32_t number = word_of(arcs_, at);
      add_to(forward(circuit_.arc(number).head), load(forward(word_of(tails_, at))) & draw(at, circuit_.coins[number]));
    }
    return load(forward(circuit_.sink()));
  }

  // The worlds in which the arc is the first of its coin to join.
  PROBPATH_SEARCH Bits first_of_coin(Circuit::Arc arc, const Bits& joins) const {
    if (arc.slot == 0) return joins;
    const Bits before = load(repeats_[arc.slot]);
    store(before | joins, repeats_[arc.slot]);
    return joins - before;
  }

  // The failing worlds alone need no cuts. Nor do they need the first level's backward rows, unless an entry is wanted.
  PROBPATH_SEARCH void add_failures(std::uint32_t listed, const Bits& failed) const {
    bool wants_entries = false;
    for (std::uint32_t entry = 0; entry < circuit_.entries; ++entry)
      wants_entries |= circuit_.entry_coin(entry) < port_.wanted_coins;
    const std::uint32_t first_needed = wants_entries ? 0 : word_of(level_starts_, 1);
    store(failed, backward(circuit_.sink()));
    for (std::uint32_t at = listed; at-- > 0;) {
      const std::uint32_t number = word_of(arcs_, at);
      const std::uint32_t tail = word_of(tails_, at);
      const Circuit::Arc arc = circuit_.arc(number);
      const Bits onward = load(backward(arc.head));
      if (at >= first_needed) add_to(backward(tail), drawn(at, circuit_.coins[number]) & onward);
      add(number, circuit_.coins[number], first_of_coin(arc, load(forward(tail)) & onward));
    }
    if (wants_entries) add_entries(failed);
  }

  // Goes back over the arcs that leave a level.
  PROBPATH_SEARCH void sweep_back(std::uint32_t level, const Bits& failed) const {
    const std::uint32_t beyond_next = circuit_.first_vertex(level + 2);
    Cut cut{filled(0), filled(0)};
    for (std::uint32_t at = word_of(level_starts_, level), end = word_of(level_starts_, level + 1); at < end; ++at) {
      const std::uint32_t number = word_of(arcs_, at);
      const std::uint32_t tail = word_of(tails_, at);
      const Circuit::Arc arc = circuit_.arc(number);
      const Bits mask = drawn(at, circuit_.coins[number]);
      const Bits onward = load(backward(arc.head));
      add_to(backward(tail), mask & onward);
      const Bits joins = load(forward(tail)) & onward & (mask | failed);
      const Bits first = first_of_coin(arc, joins);
      store(first, kept_[at]);
      if (arc.head < beyond_next) {
        cut.add(first);
        continue;
      }
      // It also crosses the cuts before the levels that it leaps over.
      cut.twice = cut.twice | joins;
      std::uint32_t entered = level + 2;
      for (; arc.head >= circuit_.first_vertex(entered + 1); ++entered) add_to(twice(entered), joins);
      add_to(twice(entered), load(once(entered)) & first);
      add_to(once(entered), first);
    }
    store(cut.once, once(level + 1));
    store(cut.twice, twice(level + 1));
  }

  // The worlds in which a coin that joins is pivotal.
  static PROBPATH_SEARCH Bits decided(const Bits& joined_twice, const Bits& failed) {
    return failed | (filled(~0U) - joined_twice);
  }

  PROBPATH_SEARCH void add(std::uint32_t place, std::uint32_t coin, const Bits& worlds) const {
    if (coin < port_.wanted_coins) port_.add(place, coin, worlds, 0);
  }

  // They all cross the cut before the first level, and those of one coin stand together.
  PROBPATH_SEARCH void add_entries(const Bits& failed) const {
    Cut cut{filled(0), filled(0)};
    Bits earlier = filled(0);
    for (std::uint32_t entry = 0; entry < circuit_.entries; ++entry) {
      const std::uint32_t head = circuit_.entry_head(entry);
      const std::uint32_t coin = circuit_.entry_coin(entry);
      const Bits joins = load(backward(head)) & (drawn(circuit_.arcs + entry, coin) | failed);
      earlier = earlier & filled(entry != 0 && coin == circuit_.entry_coin(entry - 1) ? ~0U : 0);
      store(joins - earlier, kept_[circuit_.arcs + entry]);
      cut.add(joins - earlier);
      earlier = earlier | joins;
      for (std::uint32_t level = 1; head >= circuit_.first_vertex(level); ++level) add_to(twice(level), joins);
    }
    const Bits pivotal = decided(cut.twice, failed);
    if (!any(pivotal & cut.once)) return;
    for (std::uint32_t entry = 0; entry < circuit_.entries; ++entry)
      add(circuit_.arcs + entry, circuit_.entry_coin(entry), load(kept_[circuit_.arcs + entry]) & pivotal);
  }

  PROBPATH_SEARCH void add_arcs(std::uint32_t level, const Bits& failed) const {
    const std::uint32_t beyond_next = circuit_.first_vertex(level + 2);
    const Bits next = decided(load(twice(level + 1)), failed);
    for (std::uint32_t at = word_of(level_starts_, level), end = word_of(level_starts_, level + 1); at < end; ++at) {
      const std::uint32_t number = word_of(arcs_, at);
      Bits pivotal = next;
      if (const std::uint32_t head = circuit_.arc(number).head; head >= beyond_next) {
        std::uint32_t entered = level + 2;
        while (head >= circuit_.first_vertex(entered + 1)) ++entered;
        pivotal = decided(load(twice(entered)), failed);
      }
      add(number, circuit_.coins[number], load(kept_[at]) & pivotal);
    }
  }

  const Port port_;
  const Circuit circuit_;
  BitSet reached_;
  Mask* level_starts_ = reached_.end();  // These three are lists of words.
  Mask* arcs_ = level_starts_ + Circuit::rows_of_words(circuit_.levels);
  Mask* tails_ = arcs_ + Circuit::rows_of_words(circuit_.arcs);
  Mask* cuts_ = tails_ + Circuit::rows_of_words(circuit_.arcs);
  Mask* repeats_ = cuts_ + 2 * std::size_t{circuit_.levels};  // By slot: the worlds in which its coin has joined.
  Mask* vertices_ = repeats_ + circuit_.slots;
  Mask* kept_ = vertices_ + 2 * std::size_t{circuit_.vertices};  // An arc's mask, if there is no table; then its joins.
};
