package postview

import (
	"math"
	"unicode"
)

// This file estimates how tall a view is, since only a script could ask a frame. With the estimate the
// page scrolls as one. Where it falls short, the frame scrolls for the rest.

// These mirror frame.css, in pixels.
const (
	fontSize        = 17
	lineHeight      = 27
	paragraphMargin = 16
	tallestImage    = 480
	markScale       = 0.8
)

// box is a paragraph, a heading, an image or the like.
type box struct {
	// ems is the length of its text on one line, in units of fontSize.
	ems                        float64
	breaks                     int
	lineHeight, indent, margin float64
	image                      Size
}

func (b *box) add(words string, scale float64) {
	for _, c := range words {
		switch {
		case c >= 0x2e80:
			b.ems += scale
		case unicode.IsUpper(c):
			b.ems += 0.68 * scale
		default:
			b.ems += 0.465 * scale
		}
	}
}

// within returns the box as the elements around it shape it.
func (b box) within(elements []string) box {
	b.lineHeight, b.margin = lineHeight, paragraphMargin
	scale := 1.0
	for _, name := range elements {
		switch name {
		case "h1", "h2":
			scale, b.lineHeight, b.margin = 1.5, 30, 38
		case "h3", "h4", "h5", "h6":
			scale, b.lineHeight, b.margin = 1.25, 26, 34
		case "li", "dd", "blockquote":
			b.indent, b.margin = min(b.indent+24, 72), 12
		case "td", "th": // Cells share a row, but each is narrower.
			b.lineHeight, b.margin = 14, 6
			scale = 2
		}
	}
	b.ems *= scale
	return b
}

// Height estimates the view's height in a frame of that width, in pixels.
func (v View) Height(width int) int {
	const lostAtLineEnd = 1.7 * fontSize
	total := float64(endHeight)
	for _, b := range v.boxes {
		total += b.margin + b.lineHeight*(math.Ceil(b.ems*fontSize/(float64(width)-b.indent-lostAtLineEnd))+float64(b.breaks))
		if b.image.Width > 0 {
			total += min(float64(b.image.Height)*min(float64(width)/float64(b.image.Width), 1), tallestImage)
		}
	}
	return int(total)
}
