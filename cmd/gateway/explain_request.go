package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"wp-agent-gateway/config"
)

// notARoute matches a path that already says where on the site it goes.
var notARoute = regexp.MustCompile(`^/(wp-json|wp-admin|[^/]+\.php)(/|$)`)

// typedRequest makes the request that an operator means by explain's arguments.
func typedRequest(ctx context.Context, cfg *config.Config, agent *config.Agent, method, target, data string) (*http.Request, error) {
	uri, err := requestURI(target, cfg.Sites[agent.Site].URL, cfg.PublicURL)
	if err != nil {
		return nil, err
	}
	body, err := typedBody(data, cfg.Limits.Body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(method), "http://gateway"+uri, strings.NewReader(body))
	if err != nil {
		return nil, usagef("METHOD is not an HTTP method; write one such as GET or POST")
	}
	if strings.HasPrefix(body, "{") || strings.HasPrefix(body, "[") {
		request.Header.Set("Content-Type", "application/json")
	} else if body != "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return request, nil
}

// requestURI returns what the gateway would be asked for. Of a full URL it keeps what
// follows the subdirectory of one of the bases; its host is never called.
func requestURI(target string, bases ...string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(target))
	if err != nil || u.Opaque != "" || target == "" {
		return "", usagef("TARGET cannot be read; write a route such as /wp/v2/posts, a /wp-json/ path or a full URL, with %%25 for a percent sign")
	}
	path := "/" + strings.TrimPrefix(u.EscapedPath(), "/")
	for _, base := range bases {
		if home, err := url.Parse(base); err == nil && home.Path != "" {
			rest, ok := strings.CutPrefix(path, home.EscapedPath()+"/")
			// A site may live in /wp, where its routes start too.
			if ok && (u.IsAbs() || notARoute.MatchString("/"+rest)) {
				path = "/" + rest
				break
			}
		}
	}
	if !u.IsAbs() && !notARoute.MatchString(path) && !u.Query().Has("rest_route") {
		path = "/wp-json" + path
	}
	return strings.TrimSuffix(path+"?"+u.RawQuery, "?"), nil
}

// typedBody reads one byte past the limit, so that the gateway's own refusal names it.
func typedBody(data string, limit int64) (string, error) {
	if name, ok := strings.CutPrefix(data, "@"); ok {
		file, err := os.Open(name)
		if err != nil {
			return "", fmt.Errorf("--data: %w", err)
		}
		defer file.Close()
		content, err := io.ReadAll(io.LimitReader(file, limit+1))
		if err != nil {
			return "", fmt.Errorf("--data: %w", err)
		}
		data = string(content)
		if int64(len(data)) > limit {
			return data, nil
		}
	}
	return strings.TrimSpace(strings.TrimPrefix(data, "\ufeff")), nil
}
