package twin

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// marker matches what twin_marker makes. A request id has no 9, so it cannot look like one.
var marker = regexp.MustCompile(`(?i)zq9[a-z0-9]+?9qz`)

func (o outcome) markers() []string {
	return marker.FindAllString(strings.ToLower(fmt.Sprint(o.Header)+string(o.Body)), -1)
}

// leakedMarkers finds the markers in any part of our reply, a refusal too, that are not in the twin's reply, the request or what is public.
func leakedMarkers(ours, twin outcome, request string) []string {
	known := twin.markers()
	known = append(known, marker.FindAllString(request+string(bytes.Join(ours.public, nil)), -1)...)
	leaked := slices.DeleteFunc(ours.markers(), func(found string) bool { return slices.Contains(known, found) })
	slices.Sort(leaked)
	return slices.Compact(leaked)
}

// withoutPublic drops the values that the site showed the gateway as a visitor, in the same field.
// A visitor may be told something else than the twin is, such as that a post is for members.
func (l *lane) withoutPublic(extra []string, public [][]byte) []string {
	if len(extra) == 0 {
		return nil
	}
	shown := map[string]bool{}
	for _, reply := range public {
		var body any
		if json.Unmarshal(reply, &body) == nil {
			flatten("body", body, func(place, value string) { shown[fieldOf(l.normal(place))+" = "+l.normal(value)] = true })
		}
	}
	return slices.DeleteFunc(extra, func(fact string) bool {
		place, value := split(fact)
		return strings.HasPrefix(place, "body") && shown[fieldOf(place)+" = "+value]
	})
}

// wayToObject matches the part of a place that leads to a row, or through a batch, an envelope or a deletion's reply.
var wayToObject = regexp.MustCompile(`^body(.*\[#[^\]]*\]|(\.responses\[\d+\])?(\.body)?(\.previous|\[\])?)`)

func fieldOf(place string) string { return wayToObject.ReplaceAllString(place, "") }

// weighRenderings compares rendered HTML by its words, since the gateway makes some itself, without WordPress's
// typography and classes. One with no word beyond the twin's and the stored text says no more, and with the same text it says no less.
func (k *comparison) weighRenderings(twinFacts []string) {
	k.extra = slices.DeleteFunc(k.extra, func(fact string) bool {
		place, ours := split(fact)
		if !strings.HasSuffix(place, ".rendered") {
			return false
		}
		stored := k.storedWords(lastField.ReplaceAllString(place, ""), twinFacts)
		saysNoMore := false
		for i, other := range k.lacking {
			theirPlace, theirs := split(other)
			if theirPlace != place || !hasAll(slices.Concat(words(theirs), stored), words(ours)) {
				continue
			}
			if slices.Equal(words(tag.ReplaceAllString(theirs, " ")), words(tag.ReplaceAllString(ours, " "))) {
				k.lacking = slices.Delete(k.lacking, i, i+1)
				return true
			}
			saysNoMore = true
		}
		return saysNoMore
	})
}

// storedWords lists the words of an object's texts, as far as the twin shows them or the call has sent it.
// Taking delimiters or tags out can join two words into one.
func (k *comparison) storedWords(object string, twinFacts []string) (all []string) {
	var texts []string
	for _, fact := range twinFacts {
		if place, value := split(fact); lastField.MatchString(place) && lastField.ReplaceAllString(place, "") == object {
			texts = append(texts, value)
		}
	}
	var sent any
	if json.Unmarshal([]byte(k.site.fill(k.call.body)), &sent) == nil {
		flatten("", sent, func(_, value string) { texts = append(texts, value) })
	}
	for _, text := range texts {
		all = slices.Concat(all, words(delimiter.ReplaceAllString(text, "")), words(tag.ReplaceAllString(text, "")), words(text))
	}
	return all
}

var (
	lastField = regexp.MustCompile(`(\.\w+)?\.(raw|rendered)$`)
	delimiter = regexp.MustCompile(`(?s)<!--.*?-->`)
	word      = regexp.MustCompile(`[\pL\pN]+`)
	tag       = regexp.MustCompile(`<[^>]*>`)
)

func words(markup string) []string { return word.FindAllString(html.UnescapeString(markup), -1) }

func hasAll(set, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(w string) bool { return !slices.Contains(set, w) })
}
