package wprest

import (
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Clients leave out the quotes, and even "attachment;", which mime refuses.
var looseFileName = regexp.MustCompile(`(?i)(?:^|;)\s*filename=([^;]+)`)

func (c *Call) readRawFile(r *http.Request, limits Limits) error {
	if r.ContentLength > limits.Upload {
		return limits.uploadTooLarge()
	}
	disposition := r.Header.Get("Content-Disposition")
	_, params, err := mime.ParseMediaType(disposition)
	name := params["filename"]
	if match := looseFileName.FindStringSubmatch(disposition); err != nil && match != nil {
		name = match[1]
	}
	return c.spool(File{Name: name, MD5: r.Header.Get("Content-MD5")}, r.Body, limits)
}

func (c *Call) readMultipart(r *http.Request, boundary string, limits Limits) (Params, error) {
	if r.ContentLength > limits.Upload+limits.Body {
		return nil, limits.uploadTooLarge()
	}
	// The bound also covers what lies between and around the parts.
	parts := multipart.NewReader(io.LimitReader(r.Body, limits.Upload+limits.Body+1), boundary)
	fields, room := form{limits: limits}, limits.Body
	for {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF means a truncated body.
			return fields.params(), nil
		} else if err != nil {
			return nil, brokenBody(err)
		}
		if strings.HasPrefix(part.FormName(), "'") {
			return nil, Refuse(ErrAmbiguous, "PHP would rewrite the field name %.80q. Put a name in double quotes.", part.FormName())
		}
		if part.FileName() != "" {
			if err := errors.Join(fields.count(), c.readFilePart(part, r.Header.Get("Content-MD5"), limits)); err != nil {
				return nil, err
			}
			continue
		}
		value, err := readBounded(r.Context(), part, 0, room-int64(len(part.FormName())), limits)
		if err != nil {
			return nil, err
		}
		room -= int64(len(part.FormName()) + len(value))
		if err := countValues(r.Context(), part.FormName(), limits); err != nil {
			return nil, err
		}
		if err := fields.add(part.FormName(), string(value)); err != nil {
			return nil, err
		}
	}
}

func (c *Call) readFilePart(part *multipart.Part, md5 string, limits Limits) error {
	file := File{Field: part.FormName(), Name: part.FileName(), Type: binaryType, MD5: md5}
	if _, err := splitName(file.Field, limits); err != nil {
		return err
	}
	if len(file.Field) > maxFileName || cleanFileName(file.Field) != file.Field {
		return Refuse(ErrAmbiguous, "PHP would rewrite the file field %.80q.", file.Field)
	}
	if mediaType, _, err := mime.ParseMediaType(part.Header.Get("Content-Type")); err == nil && len(mediaType) <= maxFileName {
		file.Type = mediaType
	}
	return c.spool(file, part, limits)
}

// cleanFileName keeps the last element of a path, without the characters that
// could end the name early in a header. sanitize_file_name drops them anyway.
func cleanFileName(name string) string {
	// Python writes headers in Latin-1, and WordPress's remove_accents reads any name that is not UTF-8 so.
	if !utf8.ValidString(name) {
		name, _ = charmap.ISO8859_1.NewDecoder().String(name) // Every byte is a character in it.
	}
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '"' || r == ';' {
			return -1
		}
		return r
	}, name))
}
