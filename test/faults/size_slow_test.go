//go:build slow

package faults

const kills, reloads, badTokens = 20, 200, 50_000
