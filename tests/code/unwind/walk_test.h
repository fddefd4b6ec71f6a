// Walks made-up stacks over the code in fixtures/.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "code/unwind/flat_process.h"
#include "support/paths.h"
#include "support/programs.h"

namespace scorch::unwind {

class WalkTest : public testing::Test {
 protected:
  static constexpr uint64_t jit = FlatProcess::jit_start + 0x100;
  /// A word that is no address.
  static constexpr uint64_t junk = 0x1111;

  void SetUp() override;

  /// Builds fixtures/ARCHITECTURE{variant}.s into a library.
  void load(const std::string& architecture, const std::string& variant = "");
  /// The run-time address of a label, or of the start of a section.
  uint64_t at(const std::string& name) const;
  /// The address of a word of the stack.
  static uint64_t slot(int64_t index) { return FlatProcess::stack_start + 8 * index; }

  /// Sets a register by its DWARF number.
  void set(uint8_t number, uint64_t value);
  /// The callers by label, then the ending: "in_plain in_start root".
  std::string walk(uint64_t pc, const std::vector<uint64_t>& stack);
  /// The same for a blocked thread, of which no other registers are known.
  std::string walk_blocked(uint64_t pc, const std::vector<uint64_t>& stack);
  /// Walks the last stack again, after damage to it, the registers and the binary.
  void expect_sound_after_damage() const;

  FlatSample sample_;
  std::unique_ptr<elf::ElfFile> file_;
  std::unique_ptr<FlatProcess> process_;
  RuleCache cache_;

 private:
  void take_sample(uint64_t pc, const std::vector<uint64_t>& stack);
  std::string describe(const std::vector<uint64_t>& frames, StackEnd ending) const;
  std::string name_of(uint64_t address) const;

  std::map<std::string, uint64_t> labels_;
};

}  // namespace scorch::unwind
