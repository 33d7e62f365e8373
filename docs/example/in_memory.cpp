// Trains on arrays in memory, and then predicts and searches. It needs no file and no MPI. The rows are synthetic.
#include <iostream>

#include "manywing/fit.h"

int main() {
  std::vector<float> sizes;  // two columns: the width and the height
  std::vector<std::string> shapes;
  for (int width = 1; width <= 20; ++width) {
    for (int height = 1; height <= 20; ++height) {
      sizes.insert(sizes.end(), {static_cast<float>(width), static_cast<float>(height)});
      shapes.emplace_back(width > height ? "wide" : "tall");
    }
  }
  manywing::Data data;
  data.add("size", sizes, 2).add_texts("shape", shapes);

  manywing::Config config;
  config.toml = R"(
    views.size.type = "real"
    tasks.shape.type = "multiclass"
  )";
  const manywing::Model model = manywing::fit(config, data);

  manywing::Data query;
  query.add("size", {18, 3}, 2);
  std::cout << "18 x 3 is " << model.predict(query, "shape").classes[0] << "\n";
  const auto found = model.search(query, data, 1);
  const manywing::Neighbour& nearest = found[0][0];
  std::cout << "The nearest row is " << sizes[2 * nearest.row] << " x " << sizes[2 * nearest.row + 1] << "\n";
}
