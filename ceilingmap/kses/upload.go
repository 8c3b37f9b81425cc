package kses

import (
	_ "embed"
	"slices"
	"strings"
	"unicode"
)

// extensions are those that get_allowed_mime_types gives everyone.
//
//go:embed lists/extensions.txt
var extensions string

// Upload returns the capability that a file of this name needs beyond upload_files, and why. Both
// are "" for a type that everyone may upload.
func Upload(fileName string) (capability, construct string) {
	parts := strings.Split(sanitizeFileName(fileName), ".")
	if len(parts) == 1 && !strings.Contains(fileName, ".") {
		return "unfiltered_upload", "the file name " + quote(fileName) + ", which has no extension"
	}
	extension := parts[len(parts)-1]
	switch {
	case slices.Contains([]string{"htm", "html", "js", "svg", "svgz"}, extension):
		return "unfiltered_html", "the ." + extension + " file " + quote(fileName)
	// WordPress judges the name as sent, and stores it sanitised: the two must agree.
	case !slices.Contains(strings.Fields(extensions), extension) || !strings.HasSuffix(lower(fileName), "."+extension):
		return "unfiltered_upload", "the type of the file " + quote(fileName)
	// Apache may serve a.html.key as HTML. WordPress defuses that name only for users without unfiltered_html.
	case len(parts) > 2 && slices.ContainsFunc(parts[1:len(parts)-1], mayBecomeHTML):
		return "unfiltered_html", "the inner .html of the file name " + quote(fileName)
	}
	return "", ""
}

// sanitizeFileName does as much of sanitize_file_name as bears on extensions, in lower case.
func sanitizeFileName(name string) string {
	name = strings.Map(func(r rune) rune {
		switch {
		case strings.ContainsRune("?[]/\\=<>:;,'\"&$#*()|~`!{}%+’«»”“\x00", r), unicode.Is(unicode.Mn, r):
			return -1
		case unicode.IsSpace(r):
			return '-'
		}
		return r
	}, lower(name))
	return strings.Trim(name, ".-_")
}

// mayBecomeHTML tells whether remove_accents could turn part of a name into "html" or "htm".
func mayBecomeHTML(part string) bool {
	letters := []rune(part)
	if len(letters) != len("htm") && len(letters) != len("html") {
		return false
	}
	for i, r := range letters {
		if accented := r > unicode.MaxASCII && unicode.Is(unicode.Latin, r); r != rune("html"[i]) && !accented {
			return false
		}
	}
	return true
}
