"""A large heap profile that Go's runtime writes, of a generated program."""
import os

import process

FUNCTIONS, WALKS = 5000, 100_000

# Each two bits of `path` choose a callee. The first choices vary least, as in a real program.
STEP = """
func step{0}(path uint64) {{
    if path < 4 {{
        kept = append(kept, make([]byte, 16))
        return
    }}
    steps[({0}*31+path%4*977+1)%uint64(len(steps))](path / 4)
}}
"""
MAIN = """package main

import ("math/rand"; "os"; "runtime"; "runtime/pprof")

var kept [][]byte
var steps []func(uint64)

func main() {{
    runtime.MemProfileRate = 1
    steps = []func(uint64){{{steps}}}
    random := rand.New(rand.NewSource(1))
    for i := 0; i < {walks}; i++ {{
        step0(random.Uint64()>>(24+random.Intn(20))<<20 | uint64(random.Intn(16)))
    }}
    runtime.GC()
    if err := pprof.Lookup("heap").WriteTo(os.Stdout, 0); err != nil {{
        panic(err)
    }}
    runtime.KeepAlive(kept)
}}
"""


def write(folder):
    source, program, profile = folder / "walks.go", folder / "walks", folder / "heap.pb.gz"
    steps = ", ".join(f"step{i}" for i in range(FUNCTIONS))
    source.write_text(MAIN.format(steps=steps, walks=WALKS) +
                      "".join(map(STEP.format, range(FUNCTIONS))))
    settings = {"GOCACHE": str(folder / "go-cache"), "GOPROXY": "off", "GOTOOLCHAIN": "local"}
    process.run(["go", "build", "-o", program, source], env=os.environ | settings)
    with open(profile, "wb") as file:
        process.run([program], stdout=file)
    return profile
