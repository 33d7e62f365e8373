#include "importers/line_reader.h"

#include <cerrno>
#include <cstring>

#include "core/errors.h"
#include "core/text.h"

namespace manywing {

LineReader::LineReader(const std::string& path) : path_(path), file_(path, std::ios::binary) {
  if (!file_) refuse("Cannot read {}: {}.", path, std::strerror(errno));
}

bool LineReader::next(std::string_view& line) {
  if (!std::getline(file_, line_, line_end_)) {
    if (!file_.eof()) refuse("cannot read on: {}.", std::strerror(errno));
    return false;
  }
  line = line_;
  while (line.ends_with('\r')) line.remove_suffix(1);
  if (++number_ > 1) return true;
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  if (line.find('\0') != std::string_view::npos) refuse("this is not UTF-8 text. Unpack it, or save it as UTF-8.");
  if (line.find('\r') == std::string_view::npos) return true;
  // Excel's "CSV (Macintosh)" ends its lines so.
  line_end_ = '\r';
  number_ = 0;
  file_.clear();
  file_.seekg(0);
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
