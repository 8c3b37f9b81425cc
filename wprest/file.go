package wprest

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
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

var hexMD5 = regexp.MustCompile(`^[0-9a-fA-F]{32}$`)

// spool copies a file to disk and adds it to the call.
func (c *Call) spool(file File, content io.Reader, limits Limits) error {
	file.Name = cleanFileName(file.Name)
	if strings.Trim(file.Name, ".") == "" || len(file.Name) > maxFileName {
		return Refuse(ErrInvalid, `The upload has no usable name. Send one like Content-Disposition: attachment; filename="photo.jpg".`)
	}
	if file.MD5 != "" && !hexMD5.MatchString(file.MD5) {
		return Refuse(ErrInvalid, "WordPress takes Content-MD5 as 32 hexadecimal digits. Send it so, or leave it out.")
	}
	if len(c.Files) == maxFiles {
		return Refuse(ErrTooLarge, "The request has more than %d files, and PHP would drop the rest.", maxFiles)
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
		return brokenBody(err)
	case file.Size > room:
		return limits.uploadTooLarge()
	case file.Size == 0 && file.Field == "":
		return Refuse(ErrInvalid, "The upload is empty.")
	}
	return nil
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
