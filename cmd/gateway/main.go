// Command gateway runs the gateway and lets its operator manage it.
//
// It holds flags, wiring and output, and no rules. Results go to standard
// output and all else to standard error. The exit status is 0 for done or
// allowed, 1 for failed or denied, and 2 for wrong usage.
package main

import "os"

func main() { os.Exit(run(os.Args[1:])) }
