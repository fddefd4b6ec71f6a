"""Samples and call stacks of programs whose callers are known."""
from .expectations import expect_near, run, shares_by
from .qemu import Shell


def shares_are_known(shell: Shell) -> str:
    run(shell, "scorch record -- counted_loops 200")
    shares = shares_by(shell, "symbol")
    return ", ".join(expect_near(name, shares.get(name, 0), share, 0.06)
                     for name, share in (("three_quarters", 0.75), ("quarter", 0.25)))
