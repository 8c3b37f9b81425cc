package main

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"wp-agent-gateway/test/testkit"
)

var refusalSeries = regexp.MustCompile(`(?m)^gateway_decisions_total\{agent="writer",decision="deny",reason="` + outsideCeiling + `",site="blog"\} (\d+)$`)

func actEvidence(ctx context.Context, s *stage) error {
	if err := showAuditLog(ctx, s); err != nil {
		return err
	}
	return showMetrics(ctx, s)
}

func showAuditLog(ctx context.Context, s *stage) error {
	args := []string{"audit", "list", "--agent", "writer", "--decision", "deny"}
	s.say("$ gateway %s", strings.Join(args, " "))
	// Refusals reach the disk within a second.
	var lines []string
	if err := testkit.Await(ctx, "the records", func() (bool, error) {
		listing, err := s.gateway(ctx, args...)
		lines = strings.Split(strings.TrimSpace(listing), "\n")
		return len(lines) > s.refused, err
	}); err != nil {
		return fmt.Errorf("the audit log shows %d of %d refusals: %w", len(lines)-1, s.refused, err)
	}
	s.say("%s\n...", strings.Join(lines[:min(3, len(lines))], "\n"))
	recorded := 0
	for _, line := range lines {
		if strings.Contains(line, outsideCeiling) && strings.HasSuffix(line, publishAbility) {
			recorded++
		}
	}
	if err := s.figure("Refusals in the audit log", recorded, s.refused); err != nil {
		return err
	}
	return s.show(ctx, "audit", "verify")
}

func showMetrics(ctx context.Context, s *stage) error {
	_, page, err := s.send(ctx, http.MethodGet, s.server.admin+"/metrics", "", http.Header{})
	if err != nil {
		return err
	}
	series := refusalSeries.FindSubmatch(page)
	if series == nil {
		return fmt.Errorf("nothing in /metrics matches %s", refusalSeries)
	}
	s.say("\n$ curl %s/metrics\n%s", s.server.admin, series[0])
	counted, err := strconv.Atoi(string(series[1]))
	if err != nil {
		return err
	}
	return s.figure("Refusals in the metrics", counted, s.refused)
}
