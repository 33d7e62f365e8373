#include "tables/mat_contents.h"

#include <zlib.h>

#include <filesystem>
#include <fstream>

#include "core/errors.h"
#include "core/rounding.h"

namespace manywing {
namespace {

constexpr size_t kHeaderBytes = 128;
constexpr size_t kTagBytes = 8;
constexpr size_t kStartBytes = 4096;  // Enough for a variable's flags, sizes and name.
constexpr std::uint32_t kCompressed = 15;
constexpr std::uint32_t kObjectClass = 3;
constexpr std::uint32_t kFunctionClass = 16;
constexpr std::uint32_t kOpaqueClass = 17;

std::string inflated_start(std::string_view compressed) {
  std::vector<Bytef> start(kStartBytes);
  const std::vector<Bytef> source(compressed.begin(), compressed.end());
  uLongf length = start.size();
  uncompress(start.data(), &length, source.data(), source.size());  // It stops where either buffer ends.
  return {start.begin(), start.begin() + static_cast<long>(length)};
}

class ContentsReader {
 public:
  explicit ContentsReader(const std::string& path) : path_(path), file_(path, std::ios::binary) {
    is_little_endian_ = bytes_at(kHeaderBytes - 2, 2) == "IM";
  }

  std::vector<MatEntry> read() {
    std::vector<MatEntry> entries;
    const size_t end = std::filesystem::file_size(path_);
    for (size_t place = kHeaderBytes; place + kTagBytes <= end;) {
      const std::string start = bytes_at(place, std::min(kStartBytes, end - place));
      place += kTagBytes + word(start.substr(4));
      if (place > end) refuse("Cannot read {}: it is cut short.", path_);
      if (word(start.substr(4)) == 0) break;
      entries.push_back(describe(word(start) == kCompressed ? inflated_start(start.substr(kTagBytes)) : start));
    }
    return entries;
  }

 private:
  std::string bytes_at(size_t place, size_t count) {
    std::string bytes(count, 0);
    file_.seekg(static_cast<std::streamoff>(place)).read(bytes.data(), static_cast<std::streamsize>(count));
    return bytes;
  }

  std::uint32_t word(std::string_view bytes) const {
    if (bytes.size() < 4) refuse("Cannot read {}: a variable is damaged.", path_);
    std::uint32_t value = 0;
    for (size_t i = 0; i < 4; ++i) value = value << 8 | static_cast<std::uint8_t>(bytes[is_little_endian_ ? 3 - i : i]);
    return value;
  }

  /// Removes the first element from `rest`, and returns its content. One of up to four bytes has a short tag.
  std::string_view take_element(std::string_view& rest) const {
    const auto skip = [&](size_t count) { rest.remove_prefix(std::min(count, rest.size())); };
    const size_t short_length = word(rest) >> 16;
    skip(4);
    const size_t length = short_length > 0 ? short_length : word(rest);
    if (short_length == 0) skip(4);
    const std::string_view content = rest.substr(0, length);
    skip(short_length > 0 ? 4 : rounded_up(length, 8));
    return content;
  }

  MatEntry describe(std::string_view variable) const {
    std::string_view rest = take_element(variable);
    const std::uint32_t kind = word(take_element(rest)) & 0xff;
    if (kind != kOpaqueClass) take_element(rest);  // Its sizes.
    return {std::string(take_element(rest)), kind == kObjectClass || kind == kFunctionClass || kind == kOpaqueClass};
  }

  std::string path_;
  std::ifstream file_;
  bool is_little_endian_ = true;
};

}  // namespace

std::vector<MatEntry> list_mat_contents(const std::string& path) { return ContentsReader(path).read(); }

}  // namespace manywing
