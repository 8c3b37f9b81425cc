package site

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"wp-agent-gateway/config"
	"wp-agent-gateway/wprest"
)

func TestOverTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `"`+r.Proto+`"`)
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	write := func(t *testing.T, trusted bool) (*Reply, error) {
		s, err := New(&config.Site{URL: server.URL}, config.Limits{Reply: 100, SiteTimeout: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		if trusted {
			s.transport.connections.TLSClientConfig.RootCAs = server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
		}
		return s.Client(nil).Forward(t.Context(), &wprest.Call{Method: http.MethodPost, Route: "/wp/v2/posts"}, true)
	}

	t.Run("a write avoids HTTP/2, whose client repeats requests", func(t *testing.T) {
		if reply, err := write(t, true); err != nil || string(reply.Body) != `"HTTP/1.1"` {
			t.Errorf("got %v, %v", reply, err)
		}
	})
	t.Run("an untrusted certificate stops a write before it is sent", func(t *testing.T) {
		_, err := write(t, false)
		if fault, ok := errors.AsType[*Fault](err); !ok || fault.Effect == MayHaveRun || !strings.Contains(fault.Cause, "certificate") {
			t.Errorf("got %#v", err)
		}
	})
}
