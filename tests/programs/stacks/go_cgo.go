// Go calls C, which calls back into Go. Each call changes stacks.
// @needs: go gcc
// @variant: plain CGO_CFLAGS='-O2 -g'
// @variant: frame-pointers CGO_CFLAGS='-O2 -g -fno-omit-frame-pointer'
// @build: cp "$SRC" main.go && sed -n 's|^//C ||p' main.go >half.c && go mod init app
// @build: CGO_ENABLED=1 CC=gcc go build -o prog
// @stack: cpu 20%-70% c_spin
// @stack: cpu 10%-70% ^runtime.goexit;runtime.main;main.main;main.toC;**;runtime.asmcgocall;**;c_spin
// @stack: cpu 20%-70% ^runtime.goexit;runtime.main;main.main;main.throughC;**;main.calledBack;main.spin
// @stack: cpu 20%-70% runtime.cgocall;runtime.systemstack_switch;runtime.cgocallback
// @stack: cpu 0%-0% main.toC;**;main.calledBack
// @stack: cpu 0%-1% main.throughC;**;c_spin
package main

//C #include "_cgo_export.h"
//C long c_spin(long x) { for (long i = 0; i < 100000000; i++) x = (x ^ x >> 7) * 31ul; return x; }
//C long c_bridge(long x) { return calledBack(x) + 1; }

// long c_spin(long x);
// long c_bridge(long x);
import "C"

//go:noinline
func spin(x int64) int64 {
	for i := 0; i < 100000000; i++ {
		x = (x ^ x>>7) * 31
	}
	return x
}

//export calledBack
func calledBack(x C.long) C.long {
	return C.long(spin(int64(x))) + 1
}

//go:noinline
func toC() C.long {
	return C.c_spin(1) + 1
}

//go:noinline
func throughC() C.long {
	return C.c_bridge(1) + 1
}

func main() {
	println(toC(), throughC())
}
