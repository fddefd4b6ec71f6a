#include "sources/capture/stack_trimmer.h"

#include <elf.h>

namespace scorch::capture {
namespace {

constexpr size_t stack_word = 8;
constexpr size_t auxv_entry_size = 2 * stack_word;

bool is_name_entry(Bytes stack, uint64_t position, uint64_t name_address) {
  return position <= stack.size() && stack.size() - position >= auxv_entry_size &&
         load_unaligned<uint64_t>(&stack[position]) == AT_EXECFN &&
         load_unaligned<uint64_t>(&stack[position + stack_word]) == name_address;
}

}  // namespace

Bytes StackTrimmer::trimmed(uint64_t start, Bytes stack) {
  constexpr uint64_t least_page_size = 4096;
  const uint64_t end = start + stack.size();
  if (end % least_page_size != 0 || start % stack_word != 0) return stack;

  Finding& finding = findings_[end / least_page_size % findings_.size()];
  const auto holds = [&] { return is_name_entry(stack, finding.entry_address - start, finding.name_address); };
  if (finding.end != end || (finding.entry_address != 0 && !holds())) finding = search(start, stack);
  return finding.entry_address != 0 ? stack.first(finding.entry_address - start) : stack;
}

/// The kernel ends the stack with the program's name, its NUL and a word of zeros, and puts the environment's last
/// string right before the name.
StackTrimmer::Finding StackTrimmer::search(uint64_t start, Bytes stack) {
  Finding finding{.end = start + stack.size()};
  if (stack.size() < 2 * auxv_entry_size) return finding;
  const size_t name_end = stack.size() - stack_word - 1;
  if (load_unaligned<uint64_t>(&stack[name_end + 1]) != 0 || stack[name_end] != 0 || stack[name_end - 1] == 0)
    return finding;
  const size_t name = as_text(stack.first(name_end)).rfind('\0') + 1;

  for (size_t position = name / stack_word * stack_word; position > 0; position -= stack_word) {
    if (is_name_entry(stack, position, start + name)) return {finding.end, start + position, start + name};
  }
  return finding;
}

}  // namespace scorch::capture
