// Spends its time in two functions that are inlined into a third.
package main

import "os"

func inner(value uint64) uint64 { return value*6364136223846793005 + value>>7 }

func middle(value uint64) uint64 { return inner(value) ^ inner(value+3) }

//go:noinline
func outer(value uint64) uint64 {
	for round := 0; round < 100000000; round++ {
		value = middle(value)
	}
	return value
}

func main() {
	if outer(uint64(len(os.Args))) == 0 {
		os.Exit(1)
	}
}
