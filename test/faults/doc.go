// Package faults has only tests. They run the built gateway in front of real
// WordPress, and kill it, fill its disk, stall it and flood it.
package faults
