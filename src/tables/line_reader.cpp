#include "tables/line_reader.h"

#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/errors.h"
#include "core/limits.h"
#include "core/text.h"

namespace manywing {

LineReader::LineReader(const TextFile& file)
    : source_(file), file_(gzopen(file.path.c_str(), "rb"), gzclose), converter_(nullptr, iconv_close) {
  if (!file_) refuse("Cannot read {}: {}.", file.path, std::strerror(errno));
  if (file.encoding.empty()) return;
  iconv_t converter = iconv_open("UTF-8", file.encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    refuse("--encoding cannot be {}. `iconv --list` shows the names, such as cp1252 and utf-16.", shown(file.encoding));
  converter_.reset(converter);
}

void LineReader::append_converted(bool is_last) {
  constexpr std::size_t kMostBytesOfLetter = 4;
  const std::size_t held = text_.size();
  text_.resize(held + kMostBytesOfLetter * raw_.size());
  char* from = raw_.data();
  char* to = text_.data() + held;
  std::size_t left = raw_.size();
  std::size_t room = text_.size() - held;
  const bool stopped = iconv(converter_.get(), &from, &left, &to, &room) == static_cast<std::size_t>(-1);
  const bool is_wrong = stopped && (errno == EILSEQ || (errno == EINVAL && is_last));
  text_.resize(text_.size() - room);
  raw_.erase(0, raw_.size() - left);
  if (!is_wrong) return;
  number_ += static_cast<std::size_t>(std::ranges::count(text_, line_end_));
  refuse("this is not {}. Give another --encoding.", source_.encoding);
}

std::string LineReader::read_block() const {
  constexpr unsigned kBlockBytes = 1 << 18;
  std::string block(kBlockBytes, '\0');
  const int count = gzread(file_.get(), block.data(), kBlockBytes);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status != Z_OK)
    refuse("cannot read on: {}.", status == Z_ERRNO ? std::strerror(errno) : "its gzip stream is damaged or cut short");
  block.resize(static_cast<std::size_t>(count));
  return block;
}

bool LineReader::read_on() {
  text_.erase(0, std::exchange(unread_, 0));
  if (text_.size() > limits::kLineBytes)
    refuse("it is longer than {}, which is the limit.", format_bytes(limits::kLineBytes));
  const std::string block = next_block_.valid() ? next_block_.get() : read_block();
  // Unpacking takes as long as all the rest, so it goes on meanwhile.
  if (!block.empty() && gzdirect(file_.get()) == 0)
    next_block_ = std::async(std::launch::async, [this] { return read_block(); });
  (converter_ ? raw_ : text_) += block;
  if (converter_) append_converted(block.empty());
  return !block.empty();
}

std::size_t LineReader::find_line_end(std::size_t from) const {
  if (number_ > 1) return text_.find(line_end_, from);
  // Excel's "CSV (Macintosh)" ends its lines with a bare carriage return. The first line shows which end a file has.
  for (std::size_t at = text_.find_first_of("\r\n", from); at < text_.size(); ++at) {
    if (text_[at] == '\n') return at;
    if (text_[at] != '\r') return at - 1;
  }
  return std::string::npos;
}

bool LineReader::next(std::string_view& line) {
  ++number_;
  std::size_t end = find_line_end(unread_);
  while (end == std::string::npos) {
    const std::size_t searched = text_.size() - unread_;
    if (!read_on()) break;
    end = find_line_end(searched == 0 ? 0 : searched - 1);
  }
  if (unread_ == text_.size()) {
    --number_;
    return false;
  }
  if (end != std::string::npos) line_end_ = text_[end];
  end = std::min(end, text_.size());
  line = std::string_view(text_).substr(unread_, end - unread_);
  unread_ = std::min(end + 1, text_.size());
  while (line.ends_with('\r')) line.remove_suffix(1);
  if (number_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  if (line.find('\0') != std::string_view::npos)
    refuse("it has a zero byte, which UTF-8 text has not. If it is text, give its --encoding, such as utf-16.");
  if (!is_utf8(line))
    refuse("this is not UTF-8 text. Give its --encoding, such as cp1252 or utf-16, or save it as UTF-8.");
  return true;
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
    refuse("{} line {}: {}", source_.path, number_, error.what());
  }
}

}  // namespace manywing
