//go:build !slow

package faulttest

const kills, reloads, badTokens = 3, 15, 2000
