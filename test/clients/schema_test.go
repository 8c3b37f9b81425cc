package clients

import (
	"fmt"
	"strings"
	"testing"

	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

func TestASchemasLinksPointAtTheGateway(t *testing.T) {
	site := wptest.Open(t)
	agent := gatewaytest.Start(t, site, gatewaytest.Config{Agents: agents}).Agent(t, "writer")
	for _, call := range [][2]string{{"OPTIONS", posts}, {"GET", "/wp-json/wp/v2?context=help"}, {"GET", "/wp-json/?context=help"}} {
		whole := fmt.Sprint(agent.Allowed(t, call[0], call[1], "").Get(""))
		if _, after, found := strings.Cut(whole, site.URL+"/wp-json"); found {
			t.Errorf("%s links to the origin's /wp-json%.60s", call, after)
		}
	}
}
