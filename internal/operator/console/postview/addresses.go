package postview

import (
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/idna"

	"wp-agent-gateway/internal/text/lazy"
)

var (
	// asBrowsersRead mends an address as a browser does before it parses one.
	asBrowsersRead = strings.NewReplacer(`\`, "/", "\t", "", "\n", "", "\r", "")
	// namedHost finds a site's name in a link's words.
	namedHost = lazy.Regexp(`(?i)(?:https?://([^\s/?#]+)|((?:[\pL\pN-]+\.)+\pL{2,}))(/\S*[^\s.,)])?`)
)

// resolve returns where an address leads from a page of the site, or nil if that is not sure.
func (s Site) resolve(address string) *url.URL {
	address = asBrowsersRead.Replace(strings.TrimFunc(address, func(c rune) bool { return c <= ' ' }))
	if strings.HasPrefix(address, "//") {
		address = "//" + strings.TrimLeft(address, "/")
	}
	target, err := s.URL.Parse(address)
	if err != nil {
		return nil
	}
	return target
}

// Holds reports whether a web address is on the site's own host.
func (s Site) Holds(address string) bool {
	target := s.resolve(address)
	return isWeb(target) && target.User == nil && bareHost(target.Host) == bareHost(s.URL.Host)
}

func isWeb(target *url.URL) bool {
	return target != nil && (target.Scheme == "http" || target.Scheme == "https") && target.Host != ""
}

func bareHost(host string) string { return strings.TrimPrefix(strings.ToLower(host), "www.") }

// judgeLink completes a link's note once its words are known, and writes its target after them.
func (r *reader) judgeLink(n *Note, words string) {
	n.About = words
	target, short := r.site.resolve(n.Detail), n.Detail
	switch {
	case target != nil && (target.Scheme == "mailto" || target.Scheme == "tel"):
		n.Level = Notice
	case !isWeb(target):
		n.Level, n.Label = Warning, "Link that is no web address"
	case target.User != nil || misleads(words, target):
		n.Level, n.Label = Warning, "Link that does not go where it says"
	case strings.ContainsFunc(target.Host, func(c rune) bool { return c > unicode.MaxASCII }):
		n.Level, n.Label = Warning, "Link to a name with unusual letters"
	case r.site.Holds(n.Detail) && (strings.Contains(target.Path, "/wp-admin") || strings.Contains(target.Path, "/wp-login.php")):
		n.Level, n.Label = Warning, "Link into the site's administration"
	case !r.site.Holds(n.Detail):
		n.Level, n.Label = Notice, "Link to another site"
	}
	if isWeb(target) && !strings.HasPrefix(n.Detail, "#") {
		short = target.RequestURI()
		if host, _ := idna.ToASCII(target.Host[:min(len(target.Host), 300)]); !r.site.Holds(n.Detail) {
			short = host + strings.TrimSuffix(short, "/")
			if n.Level == Warning {
				n.Label += ", at " + host
			}
		}
	}
	r.mark(n.Level, "", "→"+short)
}

// misleads reports whether a link's words name another address than its own.
func misleads(words string, target *url.URL) bool {
	named := namedHost().FindStringSubmatch(words)
	if named == nil {
		return false
	}
	host, path := bareHost(named[1]+named[2]), strings.TrimSuffix(named[3], "…")
	isFileName := named[2] != "" && strings.HasSuffix(strings.ToLower(target.Path), "/"+host)
	if isFileName && (strings.HasSuffix(host, ".pdf") || strings.HasSuffix(host, ".docx")) {
		return false
	}
	return !strings.HasSuffix("."+bareHost(target.Host), "."+host) || !strings.HasPrefix(target.RequestURI()+"#"+target.Fragment, strings.TrimSuffix(path, "/"))
}

// image draws an image of the media library. Any other source would be a request of the author's choosing.
func (r *reader) image(found attributes) {
	if size, known := r.site.Library[found.src]; known {
		r.picture(found.src, size)
		r.note(Mention, "image", "Image from the media library", found.src)
	} else {
		label := "Image from another site, not loaded here"
		if r.site.Holds(found.src) {
			label = "Image that was not found in the media library"
		}
		r.placeholder(Warning, label, found.src)
		r.note(Warning, "image", label, found.src)
	}
	if found.alt != "" {
		r.point(Mention, "alt", "Image description", found.alt)
	}
}

// Image is one that markup refers to. ID is the attachment that its class names, or 0.
type Image struct {
	Address string
	ID      int64
}

var imageClass = lazy.Regexp(`\bwp-image-(\d+)`)

// Images lists the markup's images that are on the site, so that they can be looked for in its media library.
func (s Site) Images(markup string) (images []Image) {
	if len(markup) > MaxBytes || !strings.Contains(strings.ToLower(markup), "<img") {
		return nil
	}
	tokens := html.NewTokenizer(strings.NewReader(markup))
	for read := 0; read < maxTokens && tokens.Next() != html.ErrorToken; read++ {
		token := tokens.Token()
		if len(token.Attr) > maxAttributes {
			return nil
		}
		var image Image
		for _, a := range token.Attr {
			if a.Key == "src" {
				image.Address = a.Val
			} else if id := imageClass().FindStringSubmatch(a.Val); a.Key == "class" && id != nil {
				image.ID, _ = strconv.ParseInt(id[1], 10, 64)
			}
		}
		if token.Data == "img" && image.Address != "" && s.Holds(image.Address) {
			images = append(images, image)
		}
	}
	return images
}
