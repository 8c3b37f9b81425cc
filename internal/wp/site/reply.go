package site

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"wp-agent-gateway/internal/memory/inflight"
	"wp-agent-gateway/internal/rawjson"
)

// replyCopies is how many times over a reply is held while it is read and shaped.
const replyCopies = 3

// LinkNames are the members that lead to a reply's links into the API.
var LinkNames = rawjson.Watched{"href", "targetHints", "_links", "_embedded", "schema"}

var idleOutlines sync.Pool

func (c *Client) readReply(ctx context.Context, response *http.Response) (*Reply, *Fault) {
	reply := &Reply{Status: response.StatusCode, Header: response.Header, compressed: response.Uncompressed}
	if reply.Status < http.StatusOK || isRedirect(reply) {
		return nil, redirected(reply)
	}
	if encoding := reply.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return nil, Misbehaved("Have the web server obey Accept-Encoding.", "its reply is compressed with %.20q, and only gzip was asked for", encoding)
	}
	var err error
	reply.Body, err = inflight.ReadAll(ctx, response.Body, response.ContentLength, c.limits.Reply, replyCopies)
	if errors.Is(err, inflight.ErrTooLong) {
		return nil, Misbehaved("Ask for less, or raise limits.reply.", "its reply is larger than %d bytes (limits.reply)", c.limits.Reply)
	} else if err != nil {
		fault := TransportFault(err)
		fault.Effect = MayHaveRun
		return nil, fault
	}
	if c.echoesCredential(reply) {
		return nil, Misbehaved("Remove it from the site's content, or turn off whatever prints request headers. Then replace the application password and any secret in the site's headers.", "its reply held the gateway's own credential")
	}
	// A PHP file saved with a byte order mark prints it before every reply.
	text := bytes.Trim(reply.Body, "\ufeff \t\r\n")
	mediaType, _, _ := strings.Cut(strings.ToLower(reply.Header.Get("Content-Type")), ";")
	if !isDownload(mediaType) {
		reply.outline, reply.JSON = rawjson.Check(text, LinkNames, inflight.Borrow[rawjson.Outline](ctx, &idleOutlines, int64(len(text))))
	}
	if reply.JSON {
		reply.bom = bytes.HasPrefix(reply.Body, []byte("\ufeff"))
		reply.Body = text
		reply.bare = reply.Status == http.StatusOK && mediaType == "text/html"
		if reply.bare {
			reply.Status = statusInBody(reply.Body)
		}
	}
	if fault := judgeReply(reply, mediaType, len(text) == 0); fault != nil {
		return nil, fault
	}
	return reply, nil
}

// isDownload is false for the types that WordPress, PHP's own output and error pages have.
func isDownload(mediaType string) bool {
	return mediaType != "" && mediaType != "text/html" && mediaType != "text/plain" && !strings.Contains(mediaType, "json")
}

func judgeReply(reply *Reply, mediaType string, empty bool) *Fault {
	succeeded := reply.Status < http.StatusMultipleChoices
	switch {
	case inMaintenance(reply):
		fault := unavailable("Wait for the update to end, or remove .maintenance from the site's root.", "it is in maintenance mode (status 503)")
		// A handler that ends with wp_die gives the same reply, and may have saved first.
		if servedByREST(reply.Header) && reply.ErrorCode() == "wp_die" {
			fault.Effect = MayHaveRun
		}
		return fault
	case reply.Status >= http.StatusInternalServerError && reply.ErrorCode() == "" && !hasNotice(reply):
		// Proxies also answer so when PHP dies or is slow, after it has done the work.
		fault := unavailable(remedyLog, "its web server answered with status %d", reply.Status)
		fault.Effect, fault.TimedOut = MayHaveRun, reply.Status == http.StatusGatewayTimeout
		return fault
	case reply.JSON, succeeded && isDownload(mediaType), succeeded && empty && mediaType != "text/html", reply.Status == http.StatusNoContent:
		return nil
	}
	return NotJSON(reply)
}

// inMaintenance knows the reply of wp_maintenance in any language, and those of maintenance plugins.
func inMaintenance(reply *Reply) bool {
	if reply.Status != http.StatusServiceUnavailable {
		return false
	}
	code := reply.ErrorCode()
	if code != "" && code != "wp_die" {
		return strings.Contains(code, "maintenance")
	}
	return reply.Header.Get("Retry-After") == "600" || bytes.Contains(reply.Body, []byte("scheduled maintenance"))
}

// servedByREST looks for a header that serve_request sends before it runs a handler.
func servedByREST(header http.Header) bool { return header.Get("X-Robots-Tag") != "" }

func foreignJSON(reply *Reply) *Fault {
	return Misbehaved(remedyFirewall, "it answered with JSON that is not WordPress's (status %d), as a firewall does", reply.Status)
}

// ErrorCode returns the code of a WordPress error, and "" for any other reply.
func (r *Reply) ErrorCode() string {
	if !r.JSON || r.Status < http.StatusBadRequest {
		return ""
	}
	return rawjson.String(rawjson.At(r.Body, "code"))
}

const remedyNotices = "Set display_errors = Off in PHP, and WP_DEBUG_DISPLAY to false in wp-config.php."

var phpNotice = regexp.MustCompile(`\b(Notice|Warning|Deprecated|Fatal error|Parse error)(</b>)?: `)

// ends returns the parts of a reply where PHP's own output lands.
func ends(reply *Reply) []byte {
	return append(bytes.Clone(reply.Body[:min(len(reply.Body), 1024)]), reply.Body[max(len(reply.Body)-1024, 0):]...)
}

func hasNotice(reply *Reply) bool { return phpNotice.Match(ends(reply)) }

const remedyFirewall = `Tell the firewall or CDN to let in the User-Agent "` + UserAgent + `" from the gateway's address, and check that the site's url is WordPress's own.`

// NotJSON names what came in place of JSON, without quoting it.
func NotJSON(reply *Reply) *Fault {
	fault := whyNotJSON(reply)
	fault.Status = reply.Status
	return fault
}

func whyNotJSON(reply *Reply) *Fault {
	switch start := bytes.Trim(ends(reply), "\ufeff \t\r\n"); {
	case hasNotice(reply):
		return Misbehaved(remedyNotices, "PHP printed a notice or warning into its reply")
	case reply.Status == http.StatusUnauthorized && reply.Header.Get("WWW-Authenticate") != "":
		return Misbehaved("Exempt the gateway's address, or /wp-json/, from that password. The Authorization header is needed for WordPress's own.",
			"its web server asks for a password of its own (HTTP authentication), as a staging site's often does")
	case len(start) == 0:
		return Misbehaved(remedyLog, "its reply (status %d) is empty", reply.Status)
	case servedByREST(reply.Header) && reply.Header.Get("X-Content-Type-Options") != "" && bytes.ContainsAny(start[len(start)-1:], "}]"):
		return Misbehaved("Find the plugin, shortcode or block that prints its output instead of returning it. If only some calls fail, it is in the posts that they read.",
			"something on it printed text before WordPress's JSON")
	case start[0] == '<':
		return Misbehaved(remedyFirewall, "it answered with an HTML page (status %d) and not JSON, as a firewall does", reply.Status)
	}
	return Misbehaved("Find the plugin or server that writes into REST replies. "+remedyNotices, "its reply (status %d) is not valid JSON", reply.Status)
}

func isRedirect(reply *Reply) bool {
	return reply.Status >= http.StatusMultipleChoices && reply.Status < http.StatusBadRequest
}

func redirected(reply *Reply) *Fault {
	remedy := "Set the site's url to the address that WordPress itself uses."
	if target, err := url.Parse(reply.Header.Get("Location")); err == nil && target.Host != "" {
		remedy += " The redirect leads to " + (&url.URL{Scheme: target.Scheme, Host: target.Host, Path: target.Path}).String() + "."
	}
	return Misbehaved(remedy, "it answered with a redirect (status %d), which is never followed", reply.Status)
}

// echoesCredential reports whether the reply holds the password of any of the site's users, or a secret header.
func (c *Client) echoesCredential(reply *Reply) bool {
	for _, values := range reply.Header {
		if slices.ContainsFunc(values, c.secrets.InString) {
			return true
		}
	}
	if strings.HasPrefix(reply.Header.Get("Content-Type"), "application/json") {
		return c.secrets.InJSON(reply.Body)
	}
	return c.secrets.In(reply.Body)
}
