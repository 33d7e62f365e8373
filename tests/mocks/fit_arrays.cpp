// fit_arrays CONFIG.toml MODEL.h5 [NAME COLUMNS FILE]...: the C++ `fit` on arrays in memory. A file lists its values.
#include <fstream>
#include <iterator>

#include "manywing/fit.h"

int main(int argc, char** argv) {
  manywing::Data data;
  for (int i = 3; i + 2 < argc; i += 3) {
    std::ifstream file(argv[i + 2]);
    data.add(argv[i], {std::istream_iterator<float>(file), {}}, std::stoul(argv[i + 1]));
  }
  manywing::fit(manywing::Config::from_file(argv[1]), data).save(argv[2]);
}
