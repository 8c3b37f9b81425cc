package clients

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

// BenchmarkUpload reports how far the process's resident memory rises during a
// 200 MB upload. The client and the sink run in the same process, and count too.
func BenchmarkUpload(b *testing.B) {
	const size = 200_000_000
	site := wptest.Open(b)
	var received atomic.Int64
	agent := gatewaytest.Start(b, site, gatewaytest.Config{Agents: agents, URL: sink(b, site, &received)}).Agent(b, "writer")
	agent.Allowed(b, "GET", posts, "") // describing the site is no part of an upload

	const content = "<content>"
	for name, way := range map[string]upload{
		"raw":       raw("attachment; filename=film.mp4", content),
		"multipart": multipart(file("film.mp4", content), field("title", "Film")),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(size)
			before, after, _ := strings.Cut(way.body, content)
			added := peakGrowth(b, func() {
				for b.Loop() {
					request := agent.Request(b, "POST", media, "", way.header...)
					noise := io.LimitReader(rand.NewChaCha8([32]byte{}), size)
					request.Body = io.NopCloser(io.MultiReader(strings.NewReader(before), noise, strings.NewReader(after)))
					request.ContentLength = int64(len(before) + size + len(after))
					if reply, err := agent.Send(request); err != nil || reply.Status != http.StatusCreated || received.Swap(0) < size {
						b.Fatalf("the upload did not arrive whole: %v, %v", reply, err)
					}
				}
			})
			b.ReportMetric(float64(added)/1e6, "added-peak-MB")
		})
	}
}

// sink counts and discards uploads, and passes all else on to the site.
func sink(b *testing.B, site *wptest.Site, received *atomic.Int64) string {
	origin, err := url.Parse(site.URL)
	if err != nil {
		b.Fatal(err)
	}
	wordpress := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(origin) }}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			wordpress.ServeHTTP(w, r)
			return
		}
		n, _ := io.Copy(io.Discard, r.Body)
		received.Store(n)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-cache, must-revalidate, max-age=0, no-store, private")
		w.Header().Set("Expires", "Wed, 11 Jan 1984 05:00:00 GMT")
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"id":1000}`)
	}))
	b.Cleanup(server.Close)
	return server.URL
}

// peakGrowth samples resident memory while work runs, starting from a heap with nothing to spare.
func peakGrowth(b *testing.B, work func()) int64 {
	resident := func() int64 {
		var total, pages int64
		text, _ := os.ReadFile("/proc/self/statm")
		if _, err := fmt.Sscan(string(text), &total, &pages); err != nil {
			b.Errorf("reading /proc/self/statm: %v", err)
		}
		return pages * int64(os.Getpagesize())
	}
	debug.FreeOSMemory()
	start, peak := resident(), make(chan int64)
	go func() {
		for highest := start; ; highest = max(highest, resident()) {
			select {
			case peak <- highest:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	work()
	return <-peak - start
}
