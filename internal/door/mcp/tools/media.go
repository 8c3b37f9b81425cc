package tools

import (
	"context"
	"encoding/base64"
	"net/http"
	"path"
	"strings"
	"unicode"

	"wp-agent-gateway/internal/rawjson"
)

const (
	mediaRoute   = "/wp/v2/media"
	mediaSummary = "id,title,mime_type,source_url,alt_text,date,post"
)

func (families) Media() []*Tool {
	return []*Tool{
		define(Tool{
			Name: "media.list", Title: "List media", Needs: onRoute(http.MethodGet, mediaRoute),
			Description: "Lists or searches the media library, newest first. An id can be the featured_media of post-create or post-update. " +
				"Files that you may not see are left out, so a page can be short: go on while there is a next_page.",
		}, listMedia),
		define(Tool{
			Name: "media.upload", Title: "Upload a file", Write: true, Needs: onRoute(http.MethodPost, mediaRoute, "upload_files"),
			Description: "Adds a file to the media library from its bytes, in base64. No URL is fetched. " +
				"The file is public at its source_url at once, even if no published post uses it.",
		}, uploadMedia),
	}
}

type mediaQuery struct {
	Search         string `json:"search,omitzero" jsonschema:"Words to find in the title, caption or file name."`
	MediaType      string `json:"media_type,omitzero" enum:"image video audio text application" jsonschema:"Only files of this kind."`
	Parent         int64  `json:"parent,omitzero" min:"1" jsonschema:"Only files attached to the post with this id."`
	WithoutAltText bool   `json:"without_alt_text,omitzero" jsonschema:"Only images that have no alt text, which post-update_many sets. One call looks through up to 10,000 and stops once it has found 50, whatever per_page is."`
	Paging
}

func listMedia(ctx context.Context, gateway Gateway, q mediaQuery) (any, error) {
	call := get(mediaRoute, "_fields", mediaSummary, "search", q.Search, "media_type", q.MediaType, "parent", digits(q.Parent))
	if q.WithoutAltText && q.MediaType != "" && q.MediaType != "image" {
		return nil, invalid(`Only an image has alt text: leave out "media_type".`)
	} else if q.WithoutAltText {
		return findWithoutAltText(ctx, gateway, call, Scanning{Page: q.Page})
	}
	return q.list(ctx, gateway, call, someMayBeHidden, picking(mediaSummary))
}

// MediaFields holds what is sent on to WordPress as it is.
type MediaFields struct {
	Title       string `json:"title,omitzero" jsonschema:"Its title in the library."`
	AltText     string `json:"alt_text,omitzero" jsonschema:"What an image shows, for those who cannot see it."`
	Caption     string `json:"caption,omitzero" jsonschema:"Its caption."`
	Description string `json:"description,omitzero" jsonschema:"A longer description."`
	Post        int64  `json:"post,omitzero" min:"1" jsonschema:"The id of the post to attach it to."`
}

type upload struct {
	Filename string `json:"filename" min:"1" jsonschema:"The name of the file, with the extension that fits its bytes, such as chart.png."`
	Data     string `json:"data" min:"1" jsonschema:"The bytes of the file, in base64."`
	MediaFields
}

func uploadMedia(ctx context.Context, gateway Gateway, u upload) (any, error) {
	if len(u.Filename) > 255 || len(path.Ext(u.Filename)) < 2 || strings.ContainsAny(u.Filename, `/\";`) || strings.ContainsFunc(u.Filename, unicode.IsControl) {
		return nil, invalid(`"filename" must be a name with an extension, such as chart.png: at most 255 bytes, and no slash, quote, semicolon or control character.`)
	}
	content, err := fromBase64(u.Data)
	if err != nil {
		return nil, err
	}
	params := paramsOf(u.MediaFields)
	if u.Post != 0 {
		params["post"] = rawjson.Quote(digits(u.Post)) // a form carries only text
	}
	call, err := gateway.Upload(mediaRoute, u.Filename, content, params)
	if err != nil {
		return nil, err
	}
	return write(ctx, gateway, call, mediaSummary)
}

// fromBase64 also takes a data: URL, line breaks and missing padding.
func fromBase64(text string) ([]byte, error) {
	if kind, rest, ok := strings.Cut(text, ";base64,"); ok && strings.HasPrefix(kind, "data:") {
		text = rest
	}
	if strings.Contains(text, "://") {
		return nil, invalid(`"data" must hold the file's bytes in base64. The gateway fetches no URL.`)
	}
	content, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	if err != nil {
		return nil, invalid(`"data" is not base64: %v.`, err)
	}
	return content, nil
}
