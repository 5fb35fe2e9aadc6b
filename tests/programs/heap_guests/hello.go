// Does next to nothing.
// @needs: go
// @build: go build -o prog "$SRC"
package main

func main() {
	println("hello")
}
