"""Waits: the names of the kernel's functions and its tracepoints differ from one release to the next."""
from .expectations import expect, expect_near, report, run, set_paranoid
from .qemu import Shell, as_user


def milliseconds_by(shell: Shell, keys: str, options: str = "--event off-cpu") -> dict[str, float]:
    events = report(shell, f"--sort {keys} {options}")["events"]
    return {" ".join(row[key] for key in keys.split(",")): row["period"] / 1e6
            for event in events for row in event["rows"]}


def expect_waits(found: dict[str, float], least: float, *wanted: str) -> str:
    missing = [wait for wait in wanted if found.get(wait, 0) < least]
    return expect(not missing, f"{missing} are not among {found}" if missing else f"all {len(wanted)} waits")


def sleep_is_measured(shell: Shell) -> str:
    run(shell, "scorch record --wall -- wait_scenes nap 500")
    return expect_near("ms asleep", milliseconds_by(shell, "kind,caller").get("sleep nap", 0), 500, 0.02)


def long_wait_has_a_stack_without_root(shell: Shell) -> str:
    set_paranoid(shell, 2)
    run(shell, as_user("scorch record --wall -- wait_scenes kinds"))
    return expect_waits(milliseconds_by(shell, "kind,caller"), 100, "pipe on_pipe", "network on_socket",
                        "poll in_poll", "child on_child", "lock victim", "sleep nap")


def kinds_and_wakers_are_known(shell: Shell) -> str:
    run(shell, "scorch record --bpf --wall -- wait_scenes kinds")
    return expect_waits(milliseconds_by(shell, "kind,caller,waker"), 100, "pipe on_pipe feeder",
                        "network on_socket feeder", "network in_poll feeder", "child on_child wait_scenes",
                        "lock victim wait_scenes", "sleep nap [timer]")


def rare_wait_of_a_busy_thread_has_its_stack(shell: Shell) -> str:
    """Such a stack is taken when the wait is over, which before Linux 6.16 is at the end of its system call."""
    run(shell, "scorch record --bpf --wall -- wait_scenes ping-pong 5000")
    return expect_waits(milliseconds_by(shell, "kind,caller"), 20, "pipe seldom", "sleep nap")


def whole_system_has_earlier_waits(shell: Shell) -> str:
    run(shell, "wait_scenes stuck & while [ ! -e stuck ]; do sleep 0.1; done; "
               "scorch record --bpf --wall -a --duration 2; status=$?; kill $!; rm stuck; exit $status")
    return expect_waits(milliseconds_by(shell, "kind,caller"), 1500, "lock victim", "sleep nap")
