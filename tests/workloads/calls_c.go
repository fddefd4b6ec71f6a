// Spends its time in C code that Go called, and in Go code that this C code called back.
package main

/*
#cgo CFLAGS: -O2 -fomit-frame-pointer
#include <time.h>

void calledBack(void);

// With thread-local variables of its own, Go's is no longer the first.
static __thread volatile long turns[3];

#define SPIN(...) \
	for (const clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end; ++turns[1]) \
		for (int turn = 0; turn < 500000; ++turn) __asm__ volatile(__VA_ARGS__)

static __attribute__((noinline, optimize("no-omit-frame-pointer"))) void keeps_registers(void) { SPIN(""); }
#ifdef __x86_64__
static __attribute__((noinline)) void takes_registers(void) { SPIN("mov $1, %%rbp; mov $1, %%r14" ::: "rbp", "r14"); }
#else
static __attribute__((noinline)) void takes_registers(void) { SPIN("mov x29, 1; mov x28, 1" ::: "x29", "x28"); }
#endif
static void calls_back(void) { calledBack(); }
*/
import "C"

import "time"

//export calledBack
func calledBack() {
	for end := time.Now().Add(300 * time.Millisecond); time.Now().Before(end); {
		spin()
	}
}

//go:noinline
func spin() {
	for turn := 0; turn < 500000; turn++ {
	}
}

//go:noinline
func callsC() {
	C.keeps_registers()
	C.takes_registers()
	C.calls_back()
}

func main() {
	callsC()
}
