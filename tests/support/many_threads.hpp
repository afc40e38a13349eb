#pragma once

#include <gtest/gtest.h>

#include <future>
#include <latch>
#include <vector>

namespace probpath::testing {

// A graph builds its adjacency lists on first use, so the threads start together on one that is fresh.
// `answer` is given an object from `make`, and a thread's number.
template <class Make, class Answer>
void expect_as_if_alone(const Make& make, const Answer& answer) {
  constexpr int kThreads = 8;
  for (int round = 0; round < 3; ++round) {
    const auto shared = make();
    std::latch start(kThreads);
    std::vector<std::future<decltype(answer(shared, 0))>> answers(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) {
      answers[thread] = std::async(std::launch::async, [&, thread] {
        start.arrive_and_wait();
        return answer(shared, thread);
      });
    }
    for (int thread = 0; thread < kThreads; ++thread) EXPECT_EQ(answers[thread].get(), answer(make(), thread));
  }
}

}  // namespace probpath::testing
