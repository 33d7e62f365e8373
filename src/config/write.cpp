#include "config/write.h"

#include <toml++/toml.h>

#include <cctype>
#include <sstream>
#include <utility>

#include "config/byte_count.h"
#include "config/defaults.h"
#include "config/schema.h"
#include "core/errors.h"

namespace manywing {
namespace {

std::string show(bool value) { return value ? "true" : "false"; }
std::string show(size_t value) { return std::to_string(value); }
std::string show(double value) { return fmt::format("{}", value); }

std::string show(const std::string& value) {
  std::ostringstream text;
  text << toml::toml_formatter(toml::value<std::string>(value), toml::format_flags::allow_unicode_strings);
  return text.str();
}

std::string show(ByteCount count) { return show(text_of(count)); }

template <class Choice, class = std::enable_if_t<std::is_enum_v<Choice>>>
std::string show(Choice choice) {
  return show(name_of(choice));
}

template <class T>
std::string show(const std::vector<T>& values) {
  Words items;
  for (const T& value : values) items.push_back(show(value));
  return "[" + join(items) + "]";
}

/// Gives the settings both as TOML and as a map from dotted keys.
class Writer {
 public:
  explicit Writer(Settings settings) : idle_(idle_keys(settings)) {
    key("format_version", schema::kFormatVersion);
    schema::describe(*this, settings);
    for (const std::string& task : settings.disabled_tasks)
      text += fmt::format("\n[tasks.{}]\nenabled = false\n", toml_key(task));
  }

  template <class T, class... Rule>
  void key(const char* name, const T& value, const Rule&... /*rule*/) {
    if (idle_.contains(plain_prefix_ + name)) {
      idle_values[plain_prefix_ + name] = show(value);
      return;
    }
    text += std::exchange(heading_, "") + fmt::format("{} = {}\n", name, show(value));
    values[prefix_ + name] = show(value);
  }

  void key(const char* name, double value, schema::RealOrAuto /*rule*/) {
    value == 0 ? key(name, std::string("auto")) : key(name, value);
  }

  template <class T>
  void table(const std::string& name, T& settings, const std::string& entry = "") {
    const std::string heading = entry.empty() ? name : name + "." + toml_key(entry);
    heading_ = fmt::format("\n[{}]\n", heading);
    prefix_ = heading + ".";
    plain_prefix_ = (entry.empty() ? name : name + "." + entry) + ".";
    schema::describe(*this, settings);
  }

  template <class T>
  void tables(const std::string& name, std::vector<T>& list) {
    for (T& settings : list) table(name, settings, settings.name);
  }

  std::string text;
  std::map<std::string, std::string> values;
  std::map<std::string, std::string> idle_values;

 private:
  std::map<std::string, std::string> idle_;
  std::string heading_;  ///< of a table that has no key yet
  std::string prefix_;
  std::string plain_prefix_;  ///< without quotes
};

}  // namespace

std::string to_toml(const Settings& settings) { return Writer(settings).text; }

std::string toml_text(const std::string& text) { return show(text); }

std::string toml_key(const std::string& name) {
  const bool bare = std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '-'; });
  return bare ? name : show(name);
}

std::map<std::string, std::string> dotted_values(const Settings& settings) { return Writer(settings).values; }

std::map<std::string, std::string> idle_values(const Settings& settings) { return Writer(settings).idle_values; }

std::string text_override(const std::string& key, const std::string& text) { return key + "=" + show(text); }

std::vector<Difference> differences(const Settings& before, const Settings& after) {
  std::map<std::string, Difference> all;
  for (const auto& [key, value] : Writer(before).values) all[key] = {key, value, "absent"};
  for (const auto& [key, value] : Writer(after).values) {
    all.try_emplace(key, Difference{key, "absent", ""}).first->second.after = value;
  }
  std::vector<Difference> changed;
  for (const auto& [key, difference] : all) {
    if (difference.before != difference.after) changed.push_back(difference);
  }
  return changed;
}

}  // namespace manywing
