//go:build !slow

package faults

const kills, reloads, badTokens = 3, 15, 2000
