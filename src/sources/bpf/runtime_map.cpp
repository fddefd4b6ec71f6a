#include "sources/bpf/runtime_map.h"

#include "base/text.h"
#include "perf/kernel/bpf_programs.h"
#include "sources/bpf/shared.h"
#include "sources/runtimes/python/layout.h"

namespace scorch::bpf {

void RuntimeMap::describe(Pid tid, Bytes description) const {
  // The fields are counted from the end of the name, which may hold spaces.
  enum : uint8_t { code_start = 24, code_end, stack_start };
  const std::string text = read_file(fmt::format("/proc/{}/stat", tid)).value_or("");
  const std::vector<std::string_view> fields = split(std::string_view(text).substr(text.rfind(')') + 1), ' ');
  if (fields.size() <= stack_start || description.size() != sizeof(scorch_python_process)) return;
  const auto field = [&](size_t index) { return parse_integer<uint64_t>(fields[index]).value_or(0); };
  if (field(code_start) == 0 || field(stack_start) == 0) return;
  const uint32_t key = scorch_image_key(field(code_start), field(code_end), field(stack_start));
  // If this fails, samples come without frames. Those are counted, and lead to another try.
  static_cast<void>(kernel::write_bpf_array(map_, key, description.data()));
}

}  // namespace scorch::bpf
