package site

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// errTaken tells the forwarder that the reply has been read, and is not to be relayed.
var errTaken = errors.New("the reply is taken")

func (c *Client) readReply(response *http.Response) (*Reply, *Fault) {
	reply := &Reply{Status: response.StatusCode, Header: response.Header}
	if reply.Status < http.StatusOK || reply.Status >= http.StatusMultipleChoices && reply.Status < http.StatusBadRequest {
		return nil, redirected(reply)
	}
	var body bytes.Buffer
	body.Grow(int(min(max(response.ContentLength, 2048), 1<<20)) + bytes.MinRead)
	if _, err := body.ReadFrom(io.LimitReader(response.Body, c.limits.Reply+1)); err != nil {
		fault := transportFault(err)
		fault.MayHaveRun = true
		return nil, fault
	}
	if int64(body.Len()) > c.limits.Reply {
		return nil, misbehaved("Ask for less, or raise limits.reply.", "its reply is larger than %d bytes (limits.reply)", c.limits.Reply)
	}
	reply.Body = body.Bytes()
	if c.echoesCredential(reply) {
		return nil, misbehaved("Turn off whatever on the site prints request headers, and replace the application password.", "its reply held the gateway's own credential")
	}
	// A PHP file saved with a byte order mark prints it before every reply.
	text := jsontext.Value(bytes.Trim(reply.Body, "\ufeff \t\r\n"))
	mediaType, _, _ := strings.Cut(strings.ToLower(reply.Header.Get("Content-Type")), ";")
	if !isDownload(mediaType) && text.IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
		reply.Body, reply.JSON = text, true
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
	var code string
	succeeded := reply.Status < http.StatusMultipleChoices
	if reply.JSON && (!succeeded || mediaType == "text/html") {
		code = rawjson.String(rawjson.At(reply.Body, "code"))
	}
	switch {
	case reply.Status == http.StatusServiceUnavailable && (code == "" || code == "wp_die"):
		return unavailable("Wait for the update to end, or remove .maintenance from the site's root.", "it is in maintenance mode, or overloaded (status 503)")
	case reply.Status > http.StatusInternalServerError && code == "":
		fault := unavailable(remedyLog, "its web server answered with status %d", reply.Status)
		fault.MayHaveRun, fault.TimedOut = true, reply.Status == http.StatusGatewayTimeout
		return fault
	case reply.JSON && succeeded && code != "":
		// Output before the headers leaves PHP's defaults in place: 200 and text/html.
		return misbehaved(remedyNotices, "PHP printed something early, which hid the status of the error %.60q", code)
	case reply.JSON, succeeded && isDownload(mediaType), succeeded && empty && mediaType != "text/html", reply.Status == http.StatusNoContent:
		return nil
	}
	return NotJSON(reply)
}

const remedyNotices = "Set display_errors = Off in PHP, and WP_DEBUG_DISPLAY to false in wp-config.php."

var phpNotice = regexp.MustCompile(`\b(Notice|Warning|Deprecated|Fatal error|Parse error)(</b>)?: `)

// NotJSON names what came in place of JSON, without quoting it.
func NotJSON(reply *Reply) *Fault {
	ends := append(bytes.Clone(reply.Body[:min(len(reply.Body), 1024)]), reply.Body[max(len(reply.Body)-1024, 0):]...)
	switch {
	case phpNotice.Match(ends):
		return misbehaved(remedyNotices, "PHP printed a notice or warning into its reply")
	case bytes.HasPrefix(bytes.TrimSpace(ends), []byte("<")):
		return misbehaved(`Tell the firewall or CDN to let in the User-Agent "`+UserAgent+`" from the gateway's address, and check that the site's url is WordPress's own.`,
			"it answered with an HTML page (status %d) and not JSON, as a firewall does", reply.Status)
	}
	return misbehaved("Find the plugin or server that writes into REST replies. "+remedyNotices, "its reply (status %d) is not valid JSON", reply.Status)
}

func redirected(reply *Reply) *Fault {
	remedy := "Set the site's url to the address that WordPress itself uses."
	if target, err := url.Parse(reply.Header.Get("Location")); err == nil && target.Host != "" {
		remedy += " The redirect leads to " + (&url.URL{Scheme: target.Scheme, Host: target.Host, Path: target.Path}).String() + "."
	}
	return misbehaved(remedy, "it answered with a redirect (status %d), which is never followed", reply.Status)
}

func (c *Client) echoesCredential(reply *Reply) bool {
	for _, secret := range c.secrets {
		if bytes.Contains(reply.Body, secret) {
			return true
		}
		for _, values := range reply.Header {
			for _, value := range values {
				if len(value) >= len(secret) && strings.Contains(value, string(secret)) {
					return true
				}
			}
		}
	}
	return false
}

// marksUser looks for the date that wp_get_nocache_headers sends, which
// serve_request does only for a logged-in user.
func marksUser(header http.Header) bool { return strings.Contains(header.Get("Expires"), "1984") }
