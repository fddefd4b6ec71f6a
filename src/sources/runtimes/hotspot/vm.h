#pragma once

#include "sources/runtimes/hotspot/interpreter.h"
#include "sources/runtimes/hotspot/sites.h"

namespace scorch::runtimes::hotspot {

/// All that is known of one running VM. Its parts refer to each other, so it stays where it is. Used by one thread.
struct Vm {
  Vm(VmMemory its_memory, const Layout& its_layout, FrameNames its_names)
      : memory(its_memory),
        layout(its_layout),
        names(its_names),
        code(memory, layout),
        methods(memory, layout, names),
        sites(memory, layout, methods, names) {}
  Vm(const Vm&) = delete;
  Vm& operator=(const Vm&) = delete;

  VmMemory memory;
  Layout layout;
  FrameNames names;
  CodeCache code;
  Methods methods;
  Sites sites;
  /// These two are read when a stack first needs them, since a VM that is starting does not have them yet.
  std::vector<FramelessStretch> frameless_stretches;
  /// Where Java code returns to the stub through which the VM calls it.
  uint64_t call_stub_return = 0;
};

}  // namespace scorch::runtimes::hotspot
