//go:build slow

package faulttest

const kills, reloads, badTokens = 20, 200, 50_000
