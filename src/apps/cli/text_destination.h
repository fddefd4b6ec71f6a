#pragma once

#include <memory>
#include <string>

#include "base/output.h"
#include "base/text_style.h"

namespace scorch::cli {

/// Colour, line drawing and width as the descriptor's terminal and the environment allow; plain for anything else.
TextStyle terminal_style(int descriptor);

/// Where a command's text goes: a file, a pipe, or on a terminal a pager.
///
/// The pager is $SCORCH_PAGER, $PAGER or less. An empty one, or one that cannot be started, means none.
class TextDestination {
 public:
  /// `path` is as for `Output::create`. Say what belongs on standard error first: a pager would draw over it.
  static Result<TextDestination> open(const std::string& path, bool use_pager = true);
  TextDestination(TextDestination&& other) noexcept;
  ~TextDestination();

  Output& output() { return output_; }
  const TextStyle& style() const { return style_; }

  /// Returns once the user has left the pager.
  Result<> finish();

 private:
  class Pager;
  TextDestination(std::unique_ptr<Pager> pager, Output output, TextStyle style);

  std::unique_ptr<Pager> pager_;
  Output output_;
  TextStyle style_;
};

}  // namespace scorch::cli
