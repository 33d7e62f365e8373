#include <png.h>

#include <cereal/external/base64.hpp>

#include "report/sections.h"

namespace manywing {

Pictures::Pictures(const Split& split) {
  constexpr size_t kLongestSide = 512;
  if (!split.has("thumbnails")) return;
  array_ = split.open("thumbnails");
  const std::vector<size_t> shape = array_->shape();
  const bool has_colours = shape.size() == 4 && (shape[3] == 1 || shape[3] == 3 || shape[3] == 4);
  if ((shape.size() != 3 && !has_colours) || std::max(shape[1], shape[2]) > kLongestSide) {
    refuse("{} must be rows x height x width, or that x 3, and at most {} pixels a side.", array_->where(),
           kLongestSide);
  }
}

Html Pictures::of(size_t file_row) const {
  if (!array_) return {};
  const std::vector<size_t> shape = array_->shape();
  const size_t colours = shape.size() == 4 ? shape[3] : 1;
  const RowStore picture = array_->read(file_row, 1);
  const std::span values = picture.window().values(0);
  const float gain = std::ranges::max(values) <= 1 ? 255 : 1;
  std::vector<std::uint8_t> pixels;
  for (const float value : values)
    pixels.push_back(static_cast<std::uint8_t>(value > 0 ? std::min(255.0F, gain * value) : 0));

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.height = static_cast<png_uint_32>(shape[1]);
  image.width = static_cast<png_uint_32>(shape[2]);
  image.format = colours == 1 ? PNG_FORMAT_GRAY : colours == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_RGBA;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<unsigned char> png(size);
  expect(png_image_write_to_memory(&image, png.data(), &size, 0, pixels.data(), 0, nullptr) != 0,
         "a picture becomes a PNG");
  return Html::raw("<img alt='' src='data:image/png;base64," + cereal::base64::encode(png.data(), size) + "'>");
}

}  // namespace manywing
