#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "storage/files.h"

namespace manywing {

inline constexpr int kExitInputError = 2;
inline constexpr int kExitStopped = 75;

/// A flag such as "--out", or a positional argument such as "CONFIG".
struct Option {
  std::string name;
  std::string value_name;
  std::string help;
  std::variant<bool*, std::size_t*, std::optional<std::size_t>*, std::optional<double>*, std::string*,
               std::vector<std::string>*>
      target;
  bool required = false;
  bool takes_several = false;  ///< values after one flag
};

/// One verb. Only main.cpp knows the parser, whose header takes long to compile.
struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  /// Called once the options' targets are filled in, which it keeps alive. Returns the exit code.
  std::function<int()> run;
};

Command train_command();
Command evaluate_command();
Command embed_command();
Command predict_command();
Command cluster_command();
Command explain_command();
Command likelihood_command();
Command sample_command();
Command impute_command();
Command inspect_command();
Command generate_command();
Command import_command();
Command init_command();
Command search_command();
Command report_command();
Command doctor_command();

/// Writes to stdout. A reader that has gone, as `head` does, is no error.
void print(std::string_view text);
/// Fails unless all that was printed has been written.
void finish_printing();
/// Writes a line to stderr.
void tell(const std::string& line);
void warn(const std::string& text);

/// Prints the error on stderr, and returns the exit code that goes with it.
int report(const std::exception& error);
int exit_code_of(const std::exception& error);

/// Refuses an output that is one of the command's own inputs.
void require_distinct(const fs::path& out, const std::vector<fs::path>& inputs);

Option force_option(bool& force);
/// Refuses an output that would replace a file of another kind, unless --force was given.
void require_replaceable(const fs::path& out, const FileKind& kind, bool force);

}  // namespace manywing
