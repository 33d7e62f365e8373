#pragma once

#include <functional>
#include <memory>
#include <string>

struct gzFile_s;

namespace manywing {

struct TextFile {
  std::string path;
  std::string encoding = {};  ///< as iconv names it; empty for UTF-8
};

/// The lines of a text file, gzipped or not, in UTF-8, without a byte-order mark or their line ends.
class LineReader {
 public:
  explicit LineReader(const TextFile& file);

  /// False at the end. The line is valid until the next call.
  bool next(std::string_view& line);
  std::size_t number() const { return number_; }
  /// Calls `visit` on each remaining line that is not blank, and adds the file and line to what it refuses.
  void for_each(const std::function<void(std::string_view)>& visit);
  /// Runs `work`, with the same addition.
  void located(const std::function<void()>& work) const;

 private:
  /// Adds more of the file to what is unread. False at its end.
  bool read_on();
  void append_converted(bool is_last);
  std::size_t find_line_end(std::size_t from) const;

  TextFile source_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::unique_ptr<void, int (*)(void*)> converter_;
  std::string raw_;  ///< what is not yet converted
  std::string text_;
  std::size_t unread_ = 0;  ///< where the next line starts in `text_`
  std::size_t number_ = 0;
  char line_end_ = '\n';
};

}  // namespace manywing
