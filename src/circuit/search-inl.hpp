// The search of one circuit in one block of worlds: the same source for every instruction set and for GPU warps.
//
// It has no include guard. It is included inside a namespace that has a value `Bits` of 1,024 worlds, with filled,
// load, store, any, count and the operators &, | and -, after defining PROBPATH_SEARCH for functions and
// PROBPATH_VISIT for lambdas. Every branch depends on the circuit or on `any`, so a warp never diverges.
//
// A coin is *pivotal* in a world if the world succeeds with it and fails without it.
//  - In a world that fails, a coin is pivotal if it has an arc from what the source reaches to what reaches the sink.
//  - In a world that succeeds, only the coins of one walk can be pivotal, and any walk will do. Each such candidate is
//    flipped, and the circuit is searched again. One search tests a different candidate in each world, so there are
//    only as many searches as the walk has arcs.
// Flipping also settles the coins that a walk may need twice, and those of unsafe circuits.

// A Port has the `circuit`, its `runs`, `arcs` and `uses`, scratch `rows`, `wanted_coins`, `statistic` and `tabled`;
// and mask(coin), prefetch(arc), and add(slot, worlds).
template <class Port>
class CircuitSearch {
 public:
  PROBPATH_SEARCH explicit CircuitSearch(const Port& port)
      : port_(port), copies_(port.circuit.copies_masks(port.statistic, port.tabled)) {
    if (!copies_) return;
    for (std::uint32_t arc = 0; arc < port_.circuit.arcs; ++arc) {
      port_.prefetch(arc);
      store(port_.mask(port_.arcs[arc].coin), own_mask(arc));
    }
  }

  // For a circuit that is not unsafe. Returns the number of worlds that succeed.
  PROBPATH_SEARCH std::uint32_t run(const Bits& worlds) const {
    const bool traces = port_.statistic == CoinStatistic::pivotal;
    const Bits found = traces ? reach<true>(worlds, true) : reach<false>(worlds, true);
    add_up(worlds, found, [&](const Bits& flipped) PROBPATH_VISIT { return reach<false>(flipped, true); });
    return count(found);
  }

  // The worlds with a walk. If it `may_stop`, the forward rows are complete only in the others. Tracing leaves in each
  // arc's marks the worlds in which it was the first to reach its head.
  template <bool kTraces>
  PROBPATH_SEARCH Bits reach(const Bits& worlds, bool may_stop) const {
    const bool cyclic = port_.circuit.cyclic;
    store(worlds, forward(kSourceVertex));
    if (cyclic) clear(2, port_.circuit.vertices - 2);
    if (cyclic && kTraces) clear_marks();
    Bits found = filled(0);
    for (Bits grown = worlds; any(may_stop ? grown - found : grown);) {
      grown = filled(0);
      for (std::uint32_t nth = 0, arc = 0; nth < port_.circuit.runs; ++nth) {
        const CircuitRun run = port_.runs[nth];
        const Bits before = run.head == kSinkVertex ? found : cyclic ? load(forward(run.head)) : filled(0);
        Bits reached = before;
        for (; arc < run.end; ++arc) {
          if (!copies_) port_.prefetch(arc);
          const Bits crossing = load(forward(port_.arcs[arc].tail())) & mask(arc);
          if constexpr (kTraces)
            store(cyclic ? load(marks(arc)) | (crossing - reached) : crossing - reached, marks(arc));
          reached = reached | crossing;
        }
        if (run.head == kSinkVertex) {
          found = reached;
          if (!kTraces && may_stop && !any(worlds - found)) return found;
        } else {
          store(reached, forward(run.head));
          if (cyclic) grown = grown | (reached - before);
        }
      }
    }
    return found;
  }

  // Adds to the port's sums. For a pivotal statistic, the marks lead back from the sink along a path in each world that
  // was found. `search_again` returns which of some worlds succeed with the arcs' masks as they then are.
  template <class Search>
  PROBPATH_SEARCH void add_up(const Bits& worlds, const Bits& found, const Search& search_again) const {
    if (port_.statistic == CoinStatistic::nothing) return;
    if (port_.statistic == CoinStatistic::successes) return add_successes(found);
    const Bits failed = worlds - found;
    const bool traces = port_.statistic == CoinStatistic::pivotal;
    if (!traces && !any(failed)) return;
    reach_back(failed, traces ? found : filled(0));
    if (!port_.circuit.flips(port_.statistic)) return add_joins();
    nominate(failed, found);
    while (flip_candidates(found, search_again)) {
    }
  }

  PROBPATH_SEARCH Bits mask(std::uint32_t arc) const {
    return copies_ ? load(own_mask(arc)) : port_.mask(port_.arcs[arc].coin);
  }
  PROBPATH_SEARCH Mask& forward(std::uint32_t vertex) const { return port_.rows[vertex]; }
  // Only if the circuit flips. First a trace; then, at a coin's first arc, the worlds in which it is a candidate.
  PROBPATH_SEARCH Mask& marks(std::uint32_t arc) const { return port_.rows[first_mark() + arc]; }
  PROBPATH_SEARCH void clear_marks() const { clear(first_mark(), port_.circuit.arcs); }

 private:
  // The arcs of one coin: a single one, or `first.count` of the circuit's uses.
  struct Uses {
    CoinUse first;
    std::uint32_t place;
  };

  PROBPATH_SEARCH Mask& backward(std::uint32_t vertex) const { return port_.rows[port_.circuit.vertices + vertex]; }
  PROBPATH_SEARCH Mask& own_mask(std::uint32_t arc) const { return port_.rows[2 * port_.circuit.vertices + arc]; }
  PROBPATH_SEARCH std::size_t first_mark() const {
    return 2 * std::size_t{port_.circuit.vertices} + port_.circuit.arcs;
  }
  PROBPATH_SEARCH CoinUse use(const Uses& uses, std::uint32_t nth) const {
    return nth == 0 ? uses.first : port_.uses[uses.place + nth];
  }
  PROBPATH_SEARCH std::uint32_t coin(const Uses& uses) const { return port_.arcs[uses.first.arc].coin; }
  static PROBPATH_SEARCH Bits differing(const Bits& a, const Bits& b) { return (a | b) - (a & b); }

  PROBPATH_SEARCH void clear(std::size_t first, std::uint32_t rows) const {
    for (std::uint32_t row = 0; row < rows; ++row) store(filled(0), port_.rows[first + row]);
  }

  template <class Visit>
  PROBPATH_SEARCH void each_wanted_coin(const Visit& visit) const {
    for (std::uint32_t nth = 0, arc = 0; nth < port_.circuit.runs; ++nth) {
      for (const CircuitRun run = port_.runs[nth]; arc < run.end; ++arc) {
        const CircuitArc crossed = port_.arcs[arc];
        if (!crossed.repeated() && crossed.coin < port_.wanted_coins) visit(Uses{{arc, run.head, 1}, 0});
      }
    }
    for (std::uint32_t place = 0; place < port_.circuit.uses; place += port_.uses[place].count) {
      visit(Uses{port_.uses[place], place});
    }
  }

  // The backward rows get what reaches the sink in the failed worlds, and the marked walk in the traced ones.
  PROBPATH_SEARCH void reach_back(const Bits& failed, const Bits& traced) const {
    const bool traces = any(traced);
    clear(port_.circuit.vertices, port_.circuit.vertices);
    store(failed | traced, backward(kSinkVertex));
    for (Bits grown = failed | traced; any(grown);) {
      grown = filled(0);
      for (std::uint32_t nth = port_.circuit.runs; nth-- > 0;) {
        const CircuitRun run = port_.runs[nth];
        const Bits arrived = load(backward(run.head));
        if (!any(arrived)) continue;
        for (std::uint32_t arc = nth == 0 ? 0 : port_.runs[nth - 1].end; arc < run.end; ++arc) {
          const std::uint32_t tail = port_.arcs[arc].tail();
          if (tail == kSourceVertex) continue;
          const Bits open = traces ? (mask(arc) & failed) | (load(marks(arc)) & traced) : mask(arc);
          const Bits before = load(backward(tail));
          store(before | (arrived & open), backward(tail));
          if (port_.circuit.cyclic) grown = grown | ((arrived & open) - before);
        }
      }
    }
  }

  PROBPATH_SEARCH void add_successes(const Bits& found) const {
    const std::uint32_t successes = count(found);
    each_wanted_coin([&](const Uses& uses) PROBPATH_VISIT {
      const std::uint32_t with = count(found & mask(uses.first.arc));
      port_.add(2 * coin(uses), with);
      port_.add(2 * coin(uses) + 1, successes - with);
    });
  }

  PROBPATH_SEARCH void add_joins() const {
    each_wanted_coin([&](const Uses& uses) PROBPATH_VISIT {
      Bits joined = filled(0);
      for (std::uint32_t nth = 0; nth < uses.first.count; ++nth) {
        const CoinUse at = use(uses, nth);
        joined = joined | (load(forward(port_.arcs[at.arc].tail())) & load(backward(at.head)));
      }
      port_.add(coin(uses), count(joined));
    });
  }

  // Adds the joins that are proof, and marks the candidates.
  PROBPATH_SEARCH void nominate(const Bits& failed, const Bits& found) const {
    const bool traces = port_.statistic == CoinStatistic::pivotal;
    each_wanted_coin([&](const Uses& uses) PROBPATH_VISIT {
      Bits tails = filled(0);
      Bits heads = filled(0);
      Bits joined = filled(0);
      Bits candidate = filled(0);
      for (std::uint32_t nth = 0; nth < uses.first.count; ++nth) {
        const CoinUse at = use(uses, nth);
        const Bits tail = load(forward(port_.arcs[at.arc].tail())) & failed;
        const Bits head = load(backward(at.head));
        tails = tails | tail;
        heads = heads | head;
        joined = joined | (tail & head);
        if (traces) candidate = candidate | (load(marks(at.arc)) & head & found);
      }
      if (port_.circuit.unsafe) {
        candidate = candidate | (joined - mask(uses.first.arc));
      } else {
        port_.add(coin(uses), count(joined));
        if (port_.circuit.recrosses) candidate = candidate | ((tails & heads) - joined - mask(uses.first.arc));
      }
      store(candidate, marks(uses.first.arc));
    });
  }

  // Flips the first candidate of each world, and returns those worlds.
  template <class Then>
  PROBPATH_SEARCH Bits flip_first(const Then& then) const {
    Bits taken = filled(0);
    each_wanted_coin([&](const Uses& uses) PROBPATH_VISIT {
      const Bits flipped = load(marks(uses.first.arc)) - taken;
      if (!any(flipped)) return;
      taken = taken | flipped;
      const Bits changed = differing(load(own_mask(uses.first.arc)), flipped);
      for (std::uint32_t nth = 0; nth < uses.first.count; ++nth) store(changed, own_mask(use(uses, nth).arc));
      then(uses, flipped);
    });
    return taken;
  }

  // Settles one candidate in each world. False if none was left.
  template <class Search>
  PROBPATH_SEARCH bool flip_candidates(const Bits& found, const Search& search_again) const {
    const Bits tested = flip_first([](const Uses&, const Bits&) PROBPATH_VISIT {});
    if (!any(tested)) return false;
    const Bits decided = differing(search_again(tested), found);
    flip_first([&](const Uses& uses, const Bits& flipped) PROBPATH_VISIT {
      store(load(marks(uses.first.arc)) - flipped, marks(uses.first.arc));
      port_.add(coin(uses), count(flipped & decided));
    });
    return true;
  }

  const Port& port_;
  bool copies_;
};
