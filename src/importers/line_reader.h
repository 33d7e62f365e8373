#pragma once

#include <functional>
#include <memory>
#include <string>

struct gzFile_s;

namespace manywing {

/// The lines of a UTF-8 text file, gzipped or not, without a byte-order mark or their line ends.
class LineReader {
 public:
  explicit LineReader(const std::string& path);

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

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string text_;
  std::size_t unread_ = 0;  ///< where the next line starts in `text_`
  std::size_t number_ = 0;
  char line_end_ = '\n';
};

}  // namespace manywing
