// The runtime walks a goroutine's stack on the thread's own, by way of systemstack.
// On arm64, Go 1.19 clears the frame pointer as it switches, so nothing leads back.
// @machine: x86_64
// @needs: go
// @build: go build -ldflags='-s -w' -o prog "$SRC"
// @stack: cpu 60% ^runtime.goexit;runtime.main;main.main;main.trace;**;runtime.systemstack;runtime.callers.func1
// @stack: cpu 0%-0% main.main;runtime.systemstack
// @stack: cpu 0%-0% main.trace;runtime.systemstack
// @stack: cpu 0%-10% ^[truncated]
package main

import "runtime"

//go:noinline
func trace(room []uintptr) int {
	return runtime.Callers(0, room) + 1
}

func main() {
	room := make([]uintptr, 16)
	for i := 0; i < 600000; i++ {
		trace(room)
	}
}
