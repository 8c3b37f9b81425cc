package wprest

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"wp-agent-gateway/internal/wire"
)

const (
	maxFiles    = 20 // PHP's max_file_uploads
	maxFileName = 1024
	binaryType  = "application/octet-stream"
)

// File is an upload, spooled to disk.
type File struct {
	// Field is the multipart field, or "" when the file was the whole body.
	Field string
	Name  string
	// Type is what a multipart part claimed to be. WordPress goes by Name.
	Type string
	// MD5 is the Content-MD5 header, which WordPress checks.
	MD5  string
	Size int64
	// Photo is set for JPEG and TIFF bytes, whose metadata WordPress reads, whatever the name.
	Photo   bool
	SHA256  string
	Content io.ReaderAt `json:"-"`
}

// Reader returns the file's bytes from their start.
func (f File) Reader() io.Reader { return io.NewSectionReader(f.Content, 0, f.Size) }

func (f File) close() {
	if closer, ok := f.Content.(io.Closer); ok {
		_ = closer.Close()
	}
}

// Clients leave out the quotes, and even "attachment;", which mime refuses.
var looseFileName = regexp.MustCompile(`(?i)(?:^|;)\s*filename=([^;]+)`)

var hexMD5 = regexp.MustCompile(`^[0-9a-fA-F]{32}$`)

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
	fields, room := wire.Form{Limits: limits.wire()}, limits.Body
	for {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF means a truncated body.
			return fields.Params(), nil
		} else if err != nil {
			return nil, wire.BrokenBody(err)
		}
		if strings.HasPrefix(part.FormName(), "'") {
			return nil, wire.Refuse(ErrAmbiguous, "PHP would rewrite the field name %.80q. Put a name in double quotes.", part.FormName())
		}
		if part.FileName() != "" {
			if err := errors.Join(fields.Count(), c.readFilePart(part, r.Header.Get("Content-MD5"), limits)); err != nil {
				return nil, err
			}
			continue
		}
		value, err := wire.ReadBounded(part, 0, room-int64(len(part.FormName())), limits.wire())
		if err != nil {
			return nil, err
		}
		room -= int64(len(part.FormName()) + len(value))
		if err := fields.Add(part.FormName(), string(value)); err != nil {
			return nil, err
		}
	}
}

func (c *Call) readFilePart(part *multipart.Part, md5 string, limits Limits) error {
	file := File{Field: part.FormName(), Name: part.FileName(), Type: binaryType, MD5: md5}
	if _, err := wire.SplitName(file.Field, limits.wire()); err != nil {
		return err
	}
	if len(file.Field) > maxFileName || cleanFileName(file.Field) != file.Field {
		return wire.Refuse(ErrAmbiguous, "PHP would rewrite the file field %.80q.", file.Field)
	}
	if mediaType, _, err := mime.ParseMediaType(part.Header.Get("Content-Type")); err == nil && len(mediaType) <= maxFileName {
		file.Type = mediaType
	}
	return c.spool(file, part, limits)
}

// cleanFileName keeps the last element of a path, without the characters that
// could end the name early in a header. sanitize_file_name drops them anyway.
func cleanFileName(name string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '"' || r == ';' {
			return -1
		}
		return r
	}, name))
}

// spool copies a file to disk and adds it to the call.
func (c *Call) spool(file File, content io.Reader, limits Limits) error {
	if file.Name = cleanFileName(file.Name); strings.Trim(file.Name, ".") == "" || len(file.Name) > maxFileName {
		return wire.Refuse(ErrInvalid, `The upload has no usable name. Send one like Content-Disposition: attachment; filename="photo.jpg".`)
	}
	if file.MD5 != "" && !hexMD5.MatchString(file.MD5) {
		return wire.Refuse(ErrInvalid, "WordPress takes Content-MD5 as 32 hexadecimal digits. Send it so, or leave it out.")
	}
	if len(c.Files) == maxFiles {
		return wire.Refuse(ErrTooLarge, "The request has more than %d files, and PHP would drop the rest.", maxFiles)
	}
	room := limits.Upload
	for _, earlier := range c.Files {
		room -= earlier.Size
	}
	disk, err := os.CreateTemp(limits.SpoolDir, "upload-")
	if err != nil {
		return fmt.Errorf("spooling an upload: %w", err)
	}
	// Without a name, the file goes with its descriptor, even after a crash.
	_ = os.Remove(disk.Name())
	hash := sha256.New()
	gate := &spoolGate{ask: limits.Spool}
	file.Size, err = io.Copy(io.MultiWriter(gate, disk, hash), io.LimitReader(content, room+1))
	file.Content, file.SHA256 = disk, hex.EncodeToString(hash.Sum(nil))
	var magic [2]byte
	_, _ = disk.ReadAt(magic[:], 0) // a shorter file is no photo
	file.Photo = slices.Contains([]string{"\xff\xd8", "II", "MM"}, string(magic[:]))
	c.Files = append(c.Files, file)

	switch _, onDisk := errors.AsType[*fs.PathError](err); {
	case gate.err != nil:
		return gate.err
	case onDisk:
		return fmt.Errorf("spooling an upload: %w", err)
	case err != nil:
		return wire.BrokenBody(err)
	case file.Size > room:
		return limits.uploadTooLarge()
	case file.Size == 0 && file.Field == "":
		return wire.Refuse(ErrInvalid, "The upload is empty.")
	}
	return nil
}

func (l Limits) uploadTooLarge() error {
	return wire.Refuse(ErrTooLarge, "The upload is larger than %d bytes (limits.upload).", l.Upload)
}

// spoolGate lets bytes pass for as long as ask agrees.
type spoolGate struct {
	ask func(bytes int) error
	err error
}

func (g *spoolGate) Write(p []byte) (int, error) {
	if g.ask != nil {
		g.err = g.ask(len(p))
	}
	return len(p), g.err
}
