package main

import (
	"time"

	"wp-agent-gateway/internal/text/units"
)

// startOfWindow reads a --since flag. Without one it is the zero time, which leaves nothing out.
func startOfWindow(since string) (time.Time, error) {
	if since == "" {
		return time.Time{}, nil
	}
	window, err := units.ParseDuration(since)
	if err != nil {
		return time.Time{}, usagef("--since: %v", err)
	}
	return time.Now().Add(-window), nil
}
