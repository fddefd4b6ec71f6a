"""Scenes for the tests of Python's frames. The argument names one."""
import ctypes
import os
import sys
import threading
import time
import zlib


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(100):
            pass


def print_stack():
    """Prints the caller's stack as Python sees it, from the root on, and gives data that is slow to compress."""
    frames = []
    frame = sys._getframe(1)
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        frames.append(f"{name} {os.path.basename(code.co_filename)}:{frame.f_lineno}")
        frame = frame.f_back
    sys.stdout.buffer.write((";".join(reversed(frames)) + "\n").encode())
    sys.stdout.flush()
    return bytes(byte & 15 for byte in range(256)).join(os.urandom(4096) for _ in range(1000))


class Größe:
    def __init__(self, _):
        self.size = len(zlib.compress(print_stack()))


def 生成():
    yield sorted([1], key=lambda item: Größe(item).size)


async def inner():
    for _ in 生成():
        pass


async def outer():
    await inner()


def drive():
    for _ in range(2):
        try:
            outer().send(None)
        except StopIteration:
            pass


def nested():
    """A forked child's thread runs coroutines, a generator and a callback from C, and releases the lock in zlib."""
    if os.fork() == 0:
        thread = threading.Thread(target=drive)
        thread.start()
        thread.join()
        os._exit(0)
    os.wait()


def compare(left, right):
    spin(.05)
    return 0


def in_turn():
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 3)(), 3, 4, callback)


def run_once(name):
    names = {"spin": spin}
    exec(f"def {name}(): spin(.02)", names)
    names.pop(name)()


def calls_one():
    run_once("made_one")


def calls_two():
    run_once("made_two")


def reuse():
    """Each function is freed before the next is made, and they differ only in their names."""
    for _ in range(5):
        calls_one()
        calls_two()


def releases(lock):
    time.sleep(.2)
    lock.release()


def waits():
    lock = threading.Lock()
    lock.acquire()
    threading.Thread(target=releases, args=(lock,)).start()
    lock.acquire()


def survivor():
    spin(.1)
    outlives_main()
    os._exit(0)


def outlives_main():
    spin(.5)


def main_exits():
    threading.Thread(target=survivor).start()
    ctypes.CDLL(None).pthread_exit(None)


def forever():
    open("started", "w").close()
    spin(60)


# A process has only native frames until scorch has found its interpreter.
time.sleep(.4)
globals()[sys.argv[1]]()
