// Inlined calls come from Go's own table, however the program is linked.
// @needs: go gcc
// @variant: stripped MODE=exe LINK='-s -w'
// @variant: pie MODE=pie LINK='-s -w'
// @variant: external-pie MODE=pie LINK='-s -w -linkmode=external'
// @build: CC=gcc go build -buildmode=$MODE -ldflags="$LINK" -o prog "$SRC"
// @stack: cpu 85% ^runtime.goexit;runtime.main;main.main;main.run;main.outer;main.inner
package main

func inner(x uint64) uint64 {
	for i := 0; i < 1000; i++ { x = (x^x>>7)*2654435761 + 1 } // the hot line
	return x
}

func outer(x uint64) uint64 {
	return inner(x) + 1
}

//go:noinline
func run(x uint64) uint64 {
	for i := 0; i < 100000; i++ {
		x = outer(x)
	}
	return x
}

func main() {
	println(run(1))
}
