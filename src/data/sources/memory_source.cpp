#include <set>

#include "core/errors.h"
#include "data/sources/array_source.h"

namespace manywing {
namespace {

class NumberArray final : public Array {
 public:
  NumberArray(std::string where, const Rows& values, std::shared_ptr<const void> owner)
      : where_(std::move(where)), values_(values), owner_(std::move(owner)) {
    require_size_within_limits();
  }

  std::string where() const override { return where_; }
  size_t rows() const override { return values_.rows(); }
  size_t columns() const override { return values_.columns(); }
  bool is_sparse() const override { return values_.is_sparse(); }

  RowStore read(size_t first, size_t count) const override {
    if (!is_sparse()) return RowStore(Matrix(values_.dense().slice_rows(first, count)));
    RowStore block(columns(), true);
    std::vector<std::pair<std::uint32_t, float>> entries;
    for (size_t r = first; r < first + count; ++r) {
      entries.clear();
      values_.for_each_nonzero(r, [&](size_t column, float value) {
        require_column(r, static_cast<std::int64_t>(column));
        entries.emplace_back(column, value);
      });
      block.append_unsorted(entries);
    }
    return block;
  }

 private:
  std::string where_;
  Rows values_;
  std::shared_ptr<const void> owner_;
};

class TextArray final : public Array {
 public:
  TextArray(std::string where, Words texts, size_t columns)
      : where_(std::move(where)), texts_(std::move(texts)), columns_(columns) {}

  std::string where() const override { return where_; }
  size_t rows() const override { return texts_.size() / columns_; }
  size_t columns() const override { return columns_; }
  bool holds_text() const override { return true; }
  RowStore read(size_t /*first*/, size_t /*count*/) const override { refuse_text(); }
  Words read_texts(size_t first, size_t count) const override {
    return {texts_.data() + first * columns_, texts_.data() + (first + count) * columns_};
  }

 private:
  std::string where_;
  Words texts_;
  size_t columns_;
};

std::string prefix_of(const std::string& group) { return group.ends_with('/') ? group : group + "/"; }

}  // namespace

std::shared_ptr<const Array> text_array(std::string where, Words texts, size_t columns) {
  if (columns == 0) refuse("{} has no columns.", where);
  return std::make_shared<TextArray>(std::move(where), std::move(texts), columns);
}

std::string MemorySource::new_path(const std::string& name) const {
  std::string path = name.starts_with('/') ? name : "/" + name;
  if (has(path)) refuse("\"{}\" cannot name a new array: it is empty, or the data has it already.", name);
  return path;
}

void MemorySource::add(const std::string& name, const Rows& values, std::shared_ptr<const void> owner) {
  const std::string path = new_path(name);
  arrays_[path] = std::make_shared<NumberArray>(this->name() + ":" + path, values, std::move(owner));
}

void MemorySource::add_texts(const std::string& name, Words texts) {
  const std::string path = new_path(name);
  arrays_[path] = text_array(this->name() + ":" + path, std::move(texts), 1);
}

void MemorySource::add_array(const std::string& name, std::shared_ptr<const Array> array) {
  arrays_.emplace(new_path(name), std::move(array));
}

bool MemorySource::is_group(const std::string& path) const {
  const std::string prefix = prefix_of(path);
  const auto next = arrays_.lower_bound(prefix);
  return path == "/" || (next != arrays_.end() && next->first.starts_with(prefix));
}

Words MemorySource::children(const std::string& group) const {
  const std::string prefix = prefix_of(group);
  std::set<std::string> names;
  for (const auto& [path, array] : arrays_) {
    if (path.starts_with(prefix))
      names.insert(path.substr(prefix.size(), path.find('/', prefix.size()) - prefix.size()));
  }
  return {names.begin(), names.end()};
}

std::shared_ptr<const Array> MemorySource::open(const std::string& path) const {
  if (arrays_.contains(path)) return arrays_.at(path);
  const size_t start = path.rfind('/') + 1;
  refuse("{}:{} does not exist. {}", name(), path, suggest(path.substr(start), children(path.substr(0, start))));
}

}  // namespace manywing
