#pragma once

#include <string>
#include <vector>

#include "base/hash_map.h"
#include "sources/runtimes/hotspot/frame_names.h"
#include "sources/runtimes/hotspot/layout.h"

namespace scorch::runtimes::hotspot {

struct LineStart {
  uint32_t bytecode_index = 0;
  uint32_t line = 0;
  bool operator==(const LineStart&) const = default;
};

/// Decodes the table that follows a method's bytecodes. The result is sorted, and is empty if the table has no end.
std::vector<LineStart> decode_lines(Bytes table, int release);

/// "java/util/Map$Entry" becomes "java.util.Map$Entry". A hidden class, such as a lambda's, loses the address at the
/// end of its name, which differs from run to run.
std::string class_name_in_source(std::string_view internal_name);

struct JavaMethod {
  /// "package.Class.method"
  std::string name;
  /// "package/File.java", or empty.
  std::string file;
  /// Where its bytecodes are. A native method has none.
  uint64_t code_start = 0;
  uint32_t code_size = 0;
  std::vector<LineStart> lines;

  bool operator==(const JavaMethod&) const = default;

  bool has_bytecode_at(uint64_t address) const { return address - code_start < code_size; }
  /// Both are 0 where it is not known.
  uint32_t first_line() const;
  uint32_t line_at(uint64_t bytecode_index) const;
};

/// The methods of one VM, by the address of their `Method`. Classes are unloaded and their memory is reused, so each is
/// read again while it is in use.
class Methods {
 public:
  /// Stands for a place in a method that has no line of its own.
  static constexpr uint64_t no_bytecode = UINT64_MAX;

  class Known {
   public:
    const JavaMethod& method() const { return method_; }

   private:
    friend Methods;
    JavaMethod method_;
    Validity validity_;
    /// The frames that it has had, by their bytecode index.
    HashMap<uint64_t, uint64_t> frames_;
  };

  Methods(const VmMemory& memory, const Layout& layout, FrameNames& names)
      : memory_(memory), layout_(layout), names_(names) {}

  /// The method that was at `address` at `time`. Null if there was none, or if that is not certain. It is valid until
  /// the next call.
  Known* find(uint64_t address, Timestamp time);
  /// The word for a call chain.
  uint64_t frame_of(Known& known, uint64_t bytecode_index);

 private:
  std::optional<JavaMethod> read(uint64_t address) const;
  std::string symbol_at(uint64_t pointer_address) const;

  const VmMemory& memory_;
  const Layout& layout_;
  FrameNames& names_;
  HashMap<uint64_t, Known> known_;
};

}  // namespace scorch::runtimes::hotspot
