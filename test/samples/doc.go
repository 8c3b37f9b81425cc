// Package samples holds the state that each release wrote, which every later one must open.
// A sample under testdata is never changed, and its secret protects nothing.
package samples
