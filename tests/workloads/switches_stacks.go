// Spends its time where Go's runtime has left the goroutine's stack. Each argument names a scene, and SCENE_MS
// says how long each takes.
package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"
)

type node struct{ left, right *node }

var kept *node

// Real programs have this much data around the runtime's description of them.
var padding = [100000]byte{1}

func repeat(step func()) {
	milliseconds, err := strconv.Atoi(os.Getenv("SCENE_MS"))
	if err != nil {
		milliseconds = 700
	}
	for end := time.Now().Add(time.Duration(milliseconds) * time.Millisecond); time.Now().Before(end); {
		step()
	}
}

func tree(depth int) *node {
	if depth == int(padding[depth+1]) {
		return &node{}
	}
	return &node{tree(depth - 1), tree(depth - 1)}
}

// With one processor and little room, the goroutine that allocates must help the collector.
//
//go:noinline
func allocates() {
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(10)
	repeat(func() { kept = tree(16) })
}

//go:noinline
func descend(left int) byte {
	var frame [30000]byte
	if left > 0 {
		frame[left] = descend(left - 1)
	}
	return frame[left/2]
}

//go:noinline
func growsStack(done chan<- byte) {
	done <- descend(60)
}

//go:noinline
func readsClock() {
	repeat(func() {})
}

func main() {
	for _, scene := range os.Args[1:] {
		switch scene {
		case "allocates":
			allocates()
		case "grows":
			done := make(chan byte)
			repeat(func() {
				go growsStack(done)
				<-done
			})
		case "clock":
			readsClock()
		}
	}
}
