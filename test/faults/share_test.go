package faults

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/untidy"
)

func TestAnAgentThatFillsItsSiteHoldsUpNoOther(t *testing.T) {
	wp := untidy.Open(t)
	g := gatewaytest.Start(t, wp.Site, gatewaytest.Config{URL: wp.Front, Agents: "greedy: {user: subscriber}\nmodest: {user: subscriber}"})
	greedy, modest := g.Agent(t, "greedy"), g.Agent(t, "modest")
	greedy.Allowed(t, "GET", posts, "")
	var atSite atomic.Int32
	wp.Through(t, func(w http.ResponseWriter, r *http.Request, origin http.Handler) {
		if !strings.Contains(r.RequestURI, "search=slow") {
			origin.ServeHTTP(w, r)
			return
		}
		atSite.Add(1)
		<-t.Context().Done()
	})
	refusals := make(chan gatewaytest.Reply, 200)
	for range cap(refusals) {
		replied := begin(t.Context(), t, greedy, "GET", posts+"?search=slow", "")
		go func() { refusals <- <-replied }()
	}
	wantRefusal(t, <-refusals, enforce.SiteUnavailable, "max_waiting")
	testkit.Eventually(t, "the first agent to have most of the site", func() bool { return atSite.Load() >= 25 })

	ctx, giveUp := context.WithTimeout(t.Context(), 40*time.Second)
	defer giveUp()
	var replies []<-chan gatewaytest.Reply
	for range 20 {
		replies = append(replies, begin(ctx, t, modest, "GET", posts+"?_fields=id", ""))
	}
	for _, replied := range replies {
		wantStatus(t, <-replied, http.StatusOK)
	}
}
