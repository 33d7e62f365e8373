#include "models/encoder.h"

#include "kernels/processor.h"

namespace manywing {

BlockEncoder::BlockEncoder(std::function<std::unique_ptr<Encoder>()> make) : make_(std::move(make)) {
  encoders_.push_back(make_());
}

Matrix BlockEncoder::encode(std::span<const Input> views) {
  Matrix all(views.front().values.rows(), dimensions());
  const size_t blocks = (all.rows() + kEncodingBlock - 1) / kEncodingBlock;
  while (encoders_.size() < std::min(blocks, blas_threads())) encoders_.push_back(make_());
  in_parallel(blocks, encoders_.size(), [&](size_t worker, size_t block) {
    const FlushSubnormals on_every_thread_alike;
    const size_t first = block * kEncodingBlock;
    const size_t rows = std::min(kEncodingBlock, all.rows() - first);
    copy(encoders_[worker]->encode(slice_all(views, first, rows)), all.window().slice_rows(first, rows));
  });
  return all;
}

}  // namespace manywing
