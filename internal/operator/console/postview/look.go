package postview

import (
	"math"
	"strconv"
	"strings"

	"wp-agent-gateway/internal/text/lazy"
)

// This file guesses whether a reader would see a text. A wrong guess hides nothing, since the view draws every text alike.

// look is what an element passes on to those in it.
type look struct {
	// The colours are CSS, or the name of one of the theme's. They are "" where the theme decides.
	colour, background string
	hidden             bool
}

var plainLook = look{colour: "black", background: "white"}

var (
	hidingClass = lazy.Regexp(`(?i)screen-?reader|sr-only|hidden|\bhide\b|invisible|off-?screen|\bd-none\b|assistive|\bcollapse\b|transparent|lightbox-overlay|navigation__|is-menu-open`)
	coreClass   = lazy.Regexp(`^(?:(?:has|is|are|size|columns|attachment|items|blocks-gallery)-[\w-]+|align(?:left|right|center|wide|full|none)|fn|` +
		`wp-(?:block|image|element|caption|embed|has)(?:-[a-z\d]+)*|wp-block-(?:accordion-heading|button|cover|embed|file|media-text|separator)__[a-z-]+)$`)
	colourClass = lazy.Regexp(`^has-([\w-]+?)(-background|-border)?-color$`)
)

// takeClasses returns the classes that usually hide an element, and those that are not WordPress's own.
func (l *look) takeClasses(list string) (hiding, foreign []string) {
	classes := strings.Fields(list)
	for _, class := range classes {
		if class == "wp-block-cover" || class == "wp-block-button__link" {
			l.colour, l.background = "", ""
		}
	}
	for _, class := range classes {
		switch preset := colourClass().FindStringSubmatch(class); {
		case hidingClass().MatchString(class):
			hiding = append(hiding, "class "+class)
		case !coreClass().MatchString(class):
			foreign = append(foreign, class)
		case preset == nil, preset[1] == "text", preset[1] == "link", preset[1] == "inline", preset[1] == "border":
		case preset[2] == "":
			l.colour = preset[1]
		case preset[2] == "-background":
			l.background = preset[1]
		}
	}
	return hiding, foreign
}

var (
	harmlessProperty = lazy.Regexp(`^(?:text-(?:align|decoration|transform)|font-(?:weight|style|family)|list-style-type|vertical-align|float|clear|` +
		`white-space|aspect-ratio|object-(?:fit|position)|grid-template-columns|min-(?:width|height)|border(?:-[a-z-]+)?)$`)
	spacingProperty = lazy.Regexp(`^(?:(?:margin|padding)(?:-[a-z-]+)?|gap|box-shadow|letter-spacing|word-spacing|text-indent)$`)
	sizeProperty    = lazy.Regexp(`^(?:(?:max-)?(?:width|height)|flex-basis|font-size|line-height)$`)
	// farOff finds a negative or a large length, or one that is worked out.
	farOff = lazy.Regexp(`(?:^|[\s(])-[\d.]|\d{4}|[5-9]\d\dpx|\d\d(?:\.\d+)?(?:r?em|v[wh]|%|in|cm)|calc|\de\d`)
	preset = lazy.Regexp(`^var\(--wp--preset--[a-z-]+?--([\w-]+)\)$`)
	length = lazy.Regexp(`^(\d*\.?\d+)(px|pt|r?em|%|)$`)
	// sizeWords are the sizes that are no numbers, and are sure to be legible.
	sizeWords = setOf("auto none normal inherit fit-content small medium large x-large xx-large larger")
)

// takeStyle returns the declarations that may hide an element: all that are not known to be harmless.
func (l *look) takeStyle(style string) (hiding []string) {
	for declaration := range strings.SplitSeq(style, ";") {
		property, value, _ := strings.Cut(strings.ToLower(declaration), ":")
		property, value = strings.TrimSpace(property), strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(value), "!important"))
		harmless := property == "" || harmlessProperty().MatchString(property)
		switch {
		case property == "color":
			l.colour, harmless = readColour(value)
		case property == "background" || property == "background-color":
			if harmless = value == "transparent" || strings.ReplaceAll(value, " ", "") == "rgba(0,0,0,0)"; !harmless {
				l.background, harmless = readColour(value)
			}
		case property == "display":
			harmless = value == "block" || value == "inline" || value == "inline-block" || value == "flex" || value == "grid"
		case spacingProperty().MatchString(property):
			harmless = !farOff().MatchString(value)
		case sizeProperty().MatchString(property):
			harmless = sizeWords[value] || preset().MatchString(value) || isLegible(property, value)
		}
		if !harmless {
			hiding = append(hiding, strings.TrimSpace(declaration))
		}
	}
	return hiding
}

func isLegible(property, value string) bool {
	parts := length().FindStringSubmatch(value)
	if parts == nil {
		return false
	}
	size, _ := strconv.ParseFloat(parts[1], 64)
	switch {
	case parts[2] == "px" || parts[2] == "pt":
		return size >= 8
	case parts[2] == "%" && property == "font-size":
		return size >= 50
	case parts[2] == "%":
		return size >= 5
	}
	return size >= 0.5
}

// isTiny is for the attributes width and height.
func isTiny(value string) bool {
	size, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(value), "px"), 64)
	return err == nil && size <= 2
}

// readColour reports false for a colour that it cannot judge, such as one that is partly transparent.
func readColour(value string) (colour string, known bool) {
	if name := preset().FindStringSubmatch(value); name != nil {
		return name[1], true
	}
	if _, known = brightness(value); !known {
		return "", false
	}
	return value, true
}

// namedColours has CSS's common names, and those that core's themes give their page and their text.
var namedColours = map[string]string{
	"white": "#fff", "base": "#fff", "background": "#fff", "black": "#000", "contrast": "#000", "foreground": "#000",
	"red": "#f00", "green": "#008000", "blue": "#00f", "yellow": "#ff0", "orange": "#ffa500", "purple": "#800080", "gray": "#808080", "grey": "#808080",
}

var (
	hexColour = lazy.Regexp(`^#(?:([\da-f]{2})([\da-f]{2})([\da-f]{2})|([\da-f])([\da-f])([\da-f]))$`)
	rgbColour = lazy.Regexp(`^rgb\(\s*(\d+)[\s,]+(\d+)[\s,]+(\d+)\s*\)$`)
)

// brightness is from 0 to 255.
func brightness(colour string) (sum float64, known bool) {
	if hex, named := namedColours[colour]; named {
		colour = hex
	}
	parts, base := rgbColour().FindStringSubmatch(colour), 10
	if hex := hexColour().FindStringSubmatch(colour); hex != nil {
		parts, base = []string{"", hex[1] + hex[4] + hex[4], hex[2] + hex[5] + hex[5], hex[3] + hex[6] + hex[6]}, 16
	}
	if parts == nil {
		return 0, false
	}
	for i, weight := range []float64{0.299, 0.587, 0.114} {
		channel, _ := strconv.ParseUint(parts[i+1], base, 8) // Too large a number gives 255, as in CSS.
		sum += weight * float64(channel)
	}
	return sum, true
}

func (l look) isUnreadable() bool {
	const leastDifference = 40
	if l == plainLook || l.colour == "" {
		return false
	}
	colour, knowsColour := brightness(l.colour)
	background, knowsBackground := brightness(l.background)
	return l.colour == l.background || knowsColour && knowsBackground && math.Abs(colour-background) < leastDifference
}
