#include "importers/line_reader.h"

#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "core/errors.h"
#include "core/text.h"

namespace manywing {

LineReader::LineReader(const std::string& path) : path_(path), file_(gzopen(path.c_str(), "rb"), gzclose) {
  if (!file_) refuse("Cannot read {}: {}.", path, std::strerror(errno));
}

bool LineReader::read_on() {
  constexpr unsigned kBlockBytes = 1 << 16;
  text_.erase(0, std::exchange(unread_, 0));
  const std::size_t held = text_.size();
  text_.resize(held + kBlockBytes);
  const int count = gzread(file_.get(), &text_[held], kBlockBytes);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status != Z_OK)
    refuse("cannot read on: {}.", status == Z_ERRNO ? std::strerror(errno) : "its gzip stream is damaged or cut short");
  text_.resize(held + static_cast<std::size_t>(count));
  return count > 0;
}

bool LineReader::next(std::string_view& line) {
  std::size_t end = text_.find(line_end_, unread_);
  for (std::size_t searched = text_.size() - unread_; end == std::string::npos && read_on(); searched = text_.size())
    end = text_.find(line_end_, searched);
  if (unread_ == text_.size()) return false;
  end = std::min(end, text_.size());
  line = std::string_view(text_).substr(unread_, end - unread_);
  unread_ = std::min(end + 1, text_.size());
  while (line.ends_with('\r')) line.remove_suffix(1);
  if (++number_ > 1) return true;
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  if (line.find('\0') != std::string_view::npos) refuse("this is not UTF-8 text. Unpack it, or save it as UTF-8.");
  if (line.find('\r') == std::string_view::npos) return true;
  // Excel's "CSV (Macintosh)" ends its lines so.
  line_end_ = '\r';
  number_ = unread_ = 0;
  return next(line);
}

void LineReader::for_each(const std::function<void(std::string_view)>& visit) {
  located([&] {
    for (std::string_view line; next(line);) {
      if (!trimmed(line).empty()) visit(line);
    }
  });
}

void LineReader::located(const std::function<void()>& work) const {
  try {
    work();
  } catch (const InputError& error) {
    refuse("{} line {}: {}", path_, number_, error.what());
  }
}

}  // namespace manywing
