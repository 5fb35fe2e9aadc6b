// A service with known costs. It prints its address on loopback once its profiles have content.
package main

import (
	"fmt"
	"net"
	"net/http"
	_ "net/http/pprof"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

var kept [][]byte
var sink uint64

//go:noinline
func hoard() {
	for i := 0; i < 100; i++ {
		kept[i] = make([]byte, 64<<10)
	}
}

func mix(x uint64) uint64 {
	return (x ^ x>>7) * 0x9e3779b97f4a7c15 / (x | 1) / (x>>9 | 1) * 0x2545f4914f6cdd1d
}

// To a C compiler, this name's ending would mark a copy of main.
//
//go:noinline
func clone() {
	for i := uint64(0); i < 1e6; i++ {
		sink += mix(i)
	}
}

func spin() {
	for {
		clone()
		time.Sleep(time.Millisecond)
	}
}

//go:noinline
func contend(lock *sync.Mutex, done *sync.WaitGroup) {
	lock.Lock()
	time.Sleep(10 * time.Millisecond)
	lock.Unlock()
	done.Done()
}

//go:noinline
func idle(started *sync.WaitGroup) {
	started.Done()
	select {}
}

func main() {
	runtime.MemProfileRate = 1
	runtime.SetMutexProfileFraction(1)
	kept = make([][]byte, 100)
	// A collection that began in hoard would count its own blocks there.
	percent := debug.SetGCPercent(-1)
	hoard()
	debug.SetGCPercent(percent)
	var lock sync.Mutex
	var group sync.WaitGroup
	for i := 0; i < 7; i++ {
		group.Add(2)
		go contend(&lock, &group)
		go idle(&group)
	}
	group.Wait()
	runtime.GC()
	go spin()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	fmt.Println(listener.Addr())
	http.Serve(listener, nil)
}
