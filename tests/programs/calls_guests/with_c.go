// Go calls C, while its stacks grow and move.
// @needs: go
// @build: CGO_ENABLED=1 go build -o prog "$SRC"
package main

// static long triple(long value) { return value * 3; }
import "C"
import "runtime"

func descend(left int) int {
	if left == 0 {
		runtime.GC()
		return int(C.triple(14))
	}
	return descend(left-1) + 1
}

func main() {
	println(descend(100000))
}
