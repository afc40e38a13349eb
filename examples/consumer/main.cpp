// Will Ann hear of jazz, through up to three acquaintances? Run it on examples/graph.tsv.
#include <iostream>
#include <probpath/error.hpp>
#include <probpath/query.hpp>
#include <probpath/tables.hpp>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: consumer GRAPH\n";
    return 2;
  }
  try {
    const probpath::Graph graph = probpath::read_graph(argv[1]);
    const probpath::Pair pair{graph.find("ann"), graph.find("jazz")};
    std::cout << probpath::query(graph, probpath::Pattern("knows{1,3} likes"), {&pair, 1})[0].probability << '\n';
  } catch (const probpath::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
