"""The emulated machines, and the checks that run on each."""
from collections.abc import Callable
from dataclasses import dataclass

from . import check_bpf as bpf
from . import check_counters as counters
from . import check_depth as depth
from . import check_heap as heap
from . import check_hybrid as hybrid
from . import check_kernel as kernel
from . import check_metrics as metrics
from . import check_privileges as privileges
from . import check_probes as probes
from . import check_stacks as stacks
from . import check_waits as waits
from .architectures import AARCH64, X86_64, Architecture
from .qemu import Shell

# A check raises Mismatch, or returns a line with what it measured.
Check = Callable[[Shell], str]


@dataclass(frozen=True)
class Guest:
    name: str
    architecture: Architecture
    release: str  # of Debian, whose kernel it boots
    checks: tuple[Check, ...]
    cpus: int = 1
    options: tuple[str, ...] = ()  # for QEMU


KERNEL = (stacks.shares_are_known, stacks.each_reads_the_other, stacks.stacks_are_whole, stacks.clock_reader_by_dwarf,
          kernel.modules_have_names, kernel.modules_have_names_in_perfs_file, kernel.whole_system_has_earlier_programs,
          waits.sleep_is_measured, kernel.cgroup_is_recorded, kernel.processes_are_counted_apart_or_it_says_so,
          bpf.earlier_bpf_program_has_its_name, bpf.two_profilers_leave_each_other_whole,
          probes.probe_counts_calls_in_children, probes.killed_scorch_leaves_no_probe)
USER = (privileges.advice_at_paranoid_3_works, privileges.perfmon_at_paranoid_3_is_explained,
        privileges.user_level_at_paranoid_2, privileges.kernel_too_at_paranoid_1, privileges.doctor_agrees_with_perf,
        privileges.doctors_fixes_work, waits.long_wait_has_a_stack_without_root, heap.leak_is_found_without_root)
ARM = (counters.cycles_are_the_default, counters.group_counts_as_perf_does, counters.multiplexed_counts_are_scaled,
       counters.oversized_group_is_explained, counters.leader_samples_its_group, counters.pmcstat_counts_cycles,
       stacks.clock_reader_by_frame_pointers, stacks.leaf_keeps_its_caller, metrics.ipc_equals_perfs,
       metrics.ipc_by_function, metrics.groups_fit_the_counters, metrics.topdown_on_stand_in_events)
BPF = (depth.bpf_is_the_default, depth.every_stack_is_found, depth.deep_stacks_of_whole_system_and_cgroup,
       depth.short_threads_get_their_share, depth.two_capabilities_suffice, waits.kinds_and_wakers_are_known,
       waits.rare_wait_of_a_busy_thread_has_its_stack, waits.whole_system_has_earlier_waits)
GO = (depth.go_stacks_are_whole, depth.go_calls_c)
MANY_CPUS = (stacks.shares_are_known, depth.bpf_is_the_default, privileges.deep_stacks_without_root,
             privileges.descriptors_suffice)

GUESTS = (
    Guest("x86-5.10", X86_64, "bullseye", (*KERNEL, depth.old_kernel_goes_without_bpf, *USER)),
    Guest("x86-6.1", X86_64, "bookworm", (*KERNEL, *BPF, *USER)),
    Guest("x86-6.12", X86_64, "trixie",
          (kernel.module_sizes_overlap, *KERNEL, *BPF, *GO, depth.go_without_bpf, *USER)),
    Guest("arm-6.1", AARCH64, "bookworm", (*KERNEL, *BPF, *GO, *ARM, *USER)),
    # This CPU signs return addresses, with an algorithm that is quick to emulate.
    Guest("arm-6.12", AARCH64, "trixie", (*KERNEL, *BPF, *ARM, stacks.signed_stacks_are_whole),
          options=("-cpu", "max,pauth-impdef=on,sve=off")),
    Guest("arm-two-kinds", AARCH64, "bookworm", (hybrid.samples_add_up, hybrid.counts_add_up,
          hybrid.only_turns_are_scaled_for, hybrid.unvisited_kind_gets_no_warning,
          metrics.each_kind_of_core_has_its_ipc), cpus=2),
    # The default interrupt controller serves 8 CPUs at most. An x86-64 guest of this size takes many minutes to boot.
    Guest("arm-32-cpus", AARCH64, "bookworm", MANY_CPUS, cpus=32, options=("-machine", "gic-version=3")),
)
