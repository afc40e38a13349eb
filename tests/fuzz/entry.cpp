// libFuzzer's entry points. The environment variable PROBPATH_PARSER names the parser.
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>

#include "fuzz/parsers.hpp"

namespace {

const probpath::fuzz::Parser& chosen_parser() {
  using namespace probpath::fuzz;
  const std::map<std::string, const Parser*> parsers{
      {"patterns", &patterns}, {"tables", &tables}, {"stored_files", &stored_files}};
  const char* name = std::getenv("PROBPATH_PARSER");
  return *parsers.at(name == nullptr ? "" : name);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer sets these signatures.

// Puts the seeds into the corpus, if the last argument is that folder.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  int number = 0;
  for (const std::string& seed : chosen_parser().seeds()) {
    std::ofstream(std::string((*argv)[*argc - 1]) + "/seed-" + std::to_string(number++), std::ios::binary) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const probpath::fuzz::Parser& parser = chosen_parser();
  parser.accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
