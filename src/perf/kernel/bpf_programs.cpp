#include "perf/kernel/bpf_programs.h"

#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <vector>

#include "base/file.h"

namespace scorch::kernel {
namespace {

int call_bpf(bpf_cmd command, bpf_attr& request) {
  return static_cast<int>(syscall(SYS_bpf, command, &request, sizeof request));
}

/// The kernel refuses a request with any byte set beyond its command's fields, and `{}` clears only a union's first.
bpf_attr empty_bpf_request() {
  bpf_attr request;
  std::fill_n(reinterpret_cast<char*>(&request), sizeof request, 0);
  return request;
}

bool describe_bpf_program(const FileDescriptor& program, bpf_prog_info& info) {
  bpf_attr request = empty_bpf_request();
  request.info.bpf_fd = static_cast<uint32_t>(program.get());
  request.info.info_len = sizeof info;
  request.info.info = reinterpret_cast<uintptr_t>(&info);
  return call_bpf(BPF_OBJ_GET_INFO_BY_FD, request) == 0;
}

void add_bpf_functions(uint32_t program_id, BpfFunctionLengths& functions) {
  bpf_attr request = empty_bpf_request();
  request.prog_id = program_id;
  const FileDescriptor program(call_bpf(BPF_PROG_GET_FD_BY_ID, request));
  // The first call gives the number of functions, and the second fills in arrays of that size.
  bpf_prog_info counts{};
  if (!program || !describe_bpf_program(program, counts)) return;
  if (std::string_view(counts.name).starts_with("scorch_")) return;
  std::vector<uint64_t> addresses(counts.nr_jited_ksyms);
  std::vector<uint32_t> lengths(addresses.size());
  bpf_prog_info info{};
  info.nr_jited_ksyms = info.nr_jited_func_lens = counts.nr_jited_ksyms;
  info.jited_ksyms = reinterpret_cast<uintptr_t>(addresses.data());
  info.jited_func_lens = reinterpret_cast<uintptr_t>(lengths.data());
  if (!describe_bpf_program(program, info)) return;
  for (size_t index = 0; index < addresses.size(); ++index) {
    if (addresses[index] != 0) functions[addresses[index]] = lengths[index];
  }
}

Result<> access_bpf_array(bpf_cmd command, const FileDescriptor& array, uint32_t index, const void* value) {
  bpf_attr request = empty_bpf_request();
  request.map_fd = static_cast<uint32_t>(array.get());
  request.key = reinterpret_cast<uintptr_t>(&index);
  request.value = reinterpret_cast<uintptr_t>(value);
  if (call_bpf(command, request) != 0) return fail_system(errno, "cannot use a BPF map");
  return {};
}

}  // namespace

std::optional<BpfFunctionLengths> loaded_bpf_functions() {
  BpfFunctionLengths functions;
  for (uint32_t id = 0;;) {
    bpf_attr request = empty_bpf_request();
    request.start_id = id;
    if (call_bpf(BPF_PROG_GET_NEXT_ID, request) != 0) {
      // ENOSYS is a kernel without BPF.
      return errno == ENOENT || errno == ENOSYS ? std::optional(functions) : std::nullopt;
    }
    id = request.next_id;
    add_bpf_functions(id, functions);
  }
}

Result<FileDescriptor> load_idle_bpf_program() {
  const std::array<bpf_insn, 2> return_zero{
      {{.code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_0, .imm = 0}, {.code = BPF_JMP | BPF_EXIT}}};
  bpf_attr request = empty_bpf_request();
  request.prog_type = BPF_PROG_TYPE_PERF_EVENT;
  request.insn_cnt = return_zero.size();
  request.insns = reinterpret_cast<uintptr_t>(return_zero.data());
  request.license = reinterpret_cast<uintptr_t>("");
  FileDescriptor program(call_bpf(BPF_PROG_LOAD, request));
  if (!program) return fail_system(errno, "cannot load a BPF program");
  return program;
}

Result<> write_bpf_array(const FileDescriptor& array, uint32_t index, const void* value) {
  return access_bpf_array(BPF_MAP_UPDATE_ELEM, array, index, value);
}

Result<> read_bpf_array(const FileDescriptor& array, uint32_t index, void* value) {
  return access_bpf_array(BPF_MAP_LOOKUP_ELEM, array, index, value);
}

ByteBuffer read_bpf_hash(const FileDescriptor& map, size_t key_size, size_t value_size) {
  constexpr uint32_t batch_size = 1024;
  ByteBuffer keys(batch_size * key_size);
  ByteBuffer values;
  uint32_t position = 0;
  for (bool is_first = true;; is_first = false) {
    const size_t start = values.size();
    values.resize(start + batch_size * value_size);
    bpf_attr request = empty_bpf_request();
    request.batch.map_fd = static_cast<uint32_t>(map.get());
    request.batch.in_batch = is_first ? 0 : reinterpret_cast<uintptr_t>(&position);
    request.batch.out_batch = reinterpret_cast<uintptr_t>(&position);
    request.batch.keys = reinterpret_cast<uintptr_t>(keys.data());
    request.batch.values = reinterpret_cast<uintptr_t>(values.data() + start);
    request.batch.count = batch_size;
    const bool has_more = call_bpf(BPF_MAP_LOOKUP_BATCH, request) == 0;
    // The last batch comes with ENOENT.
    values.resize(start + (has_more || errno == ENOENT ? request.batch.count * value_size : 0));
    if (!has_more) return values;
  }
}

Result<FileDescriptor> attach_to_tracepoint(const FileDescriptor& program, const char* name) {
  bpf_attr request = empty_bpf_request();
  request.raw_tracepoint.name = reinterpret_cast<uintptr_t>(name);
  request.raw_tracepoint.prog_fd = static_cast<uint32_t>(program.get());
  FileDescriptor attachment(call_bpf(BPF_RAW_TRACEPOINT_OPEN, request));
  if (!attachment) return fail_system(errno, "cannot attach a BPF program to {}", name);
  return attachment;
}

}  // namespace scorch::kernel
