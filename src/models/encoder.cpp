#include "models/encoder.h"

namespace manywing {

void Encoder::encode_blocks(std::span<const Input> views, const std::function<void(size_t, ConstWindow)>& visit) {
  const size_t rows = views.front().values.rows();
  for (size_t first = 0; first < rows; first += most_rows()) {
    visit(first, encode(slice_all(views, first, std::min(most_rows(), rows - first))));
  }
}

Matrix Encoder::encode_all(std::span<const Input> views) {
  Matrix all(0, dimensions());
  all.reserve_rows(views.front().values.rows());
  encode_blocks(views, [&](size_t /*first*/, ConstWindow block) { all.append_rows(block); });
  return all;
}

}  // namespace manywing
