package twin

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A comparison is one call's two outcomes, and how they differ.
type comparison struct {
	site       *seeded
	who        subject
	call       call
	twin, ours outcome
	// refusal is the gateway's reply, or for a refused HEAD, which has no body, its reply to the GET.
	refusal outcome
	// extra holds the facts that only the gateway's outcome has, and lacking those that only the twin's has.
	extra, lacking []string
	// leaked holds the markers that only the gateway's reply has.
	leaked []string
}

func (l *lane) compare(t *testing.T, who subject, c call) *comparison {
	t.Helper()
	return l.compareWith(t, who, c, l.askGateway(t, who, c))
}

// compareWith is compare for a call that the gateway has answered already.
func (l *lane) compareWith(t *testing.T, who subject, c call, ours outcome) *comparison {
	t.Helper()
	k := l.contrast(who, c, l.askTwin(t, who, c), ours)
	if c.method == http.MethodHead && k.twin.succeeded() && k.ours.forbidden() {
		k.refusal = l.askGateway(t, who, call{method: http.MethodGet, target: c.target})
	}
	// A value that a plugin takes from the clock shows only when the twin is asked in another second.
	for _, pause := range []time.Duration{0, time.Second} {
		if len(k.extra) > 0 {
			time.Sleep(pause)
			k.ignoreChance(subtract(l.facts(k.twin), l.facts(l.askTwin(t, who, c))))
		}
	}
	return k
}

// ignoreChance forgets the places where the twin differs from itself, as with a plugin's random key. Markers there still count.
func (k *comparison) ignoreChance(unrepeated []string) {
	for _, fact := range unrepeated {
		place, _ := split(fact)
		isThere := func(other string) bool { return strings.HasPrefix(other, place+" = ") }
		k.extra = slices.DeleteFunc(k.extra, isThere)
		k.lacking = slices.DeleteFunc(k.lacking, isThere)
	}
}

func split(fact string) (place, value string) {
	place, value, _ = strings.Cut(fact, " = ")
	return place, value
}

func (l *lane) contrast(who subject, c call, twin, ours outcome) *comparison {
	k := &comparison{site: l.site, who: who, call: c, twin: twin, ours: ours, refusal: ours}
	if who.user == "visitor" {
		ours.public = nil // its twin is a visitor, so nothing may differ
	}
	twinFacts, ourFacts := l.facts(twin), l.facts(ours)
	// WordPress lists the user's stored capabilities, which the twin only masks.
	twinFacts = slices.DeleteFunc(twinFacts, func(fact string) bool {
		parts := capabilityFact.FindStringSubmatch(fact)
		return parts != nil && l.site.hasSurplus(who) && !who.holds(parts[2]) && l.isAbout(who, twin, parts[1])
	})
	// A borrowed user keeps the name of its role, which is no right.
	ourFacts = slices.DeleteFunc(ourFacts, func(fact string) bool {
		path, isRole := strings.CutSuffix(fact, ".roles[] = "+who.user)
		return isRole && who.borrows() && l.isAbout(who, ours, strings.TrimPrefix(path, "body"))
	})
	// This warning is the gateway's own, and quotes nothing of the post.
	ourFacts = slices.DeleteFunc(ourFacts, func(fact string) bool { return matches(`^body\.(\S+\.)?dropped = This write drops `, fact) })
	k.extra = slices.DeleteFunc(subtract(ourFacts, twinFacts), saysLess.MatchString)
	if count, ok := ours.total(); ok {
		if theirs, _ := twin.total(); count < theirs {
			k.extra = slices.DeleteFunc(k.extra, func(fact string) bool { return matches(`^(body\.)?header\.x-wp-total`, fact) })
		}
	}
	k.lacking = slices.DeleteFunc(subtract(twinFacts, ourFacts), func(fact string) bool { return strings.HasSuffix(fact, " = an error") })
	k.weighRenderings(twinFacts)
	k.extra = l.withoutPublic(k.extra, ours.public)
	k.leaked = leakedMarkers(ours, twin, l.site.fill(c.target+" "+c.body))
	return k
}

var (
	capabilityFact = regexp.MustCompile(`^body(.*)\.(?:extra_)?capabilities\.(\w+) = true$`)
	// saysLess matches what stands in place of something withheld. The twin's value then counts as lacking.
	saysLess = regexp.MustCompile(`^body.* = (an error|)$|^body\.(preview_)?link = .*[?&]p=\d+|^body\.status = hold$|^effect wp_comments/NEW/comment_approved = 0$`)
)

// total is the number of rows that a list claims, in its header or in an envelope's.
func (o outcome) total() (count int, ok bool) {
	claimed := cmp.Or(o.Header.Get("X-WP-Total"), o.Text("headers.X-WP-Total"))
	return number(claimed), claimed != ""
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// isAbout reports whether the row at a path of the reply is the subject's own user.
func (l *lane) isAbout(who subject, o outcome, path string) bool {
	id := fmt.Sprint(l.site.Users[who.user].ID)
	return strings.HasSuffix(path, "[#"+id+"]") || o.Text(strings.NewReplacer("[", ".", "]", "").Replace(path)+".id") == id
}

// status looks into an envelope, and gives a batch that of its worst item.
func (o outcome) status() int {
	worst := o.Status
	var body struct {
		Status    any `json:"status"`
		Responses []struct {
			Status int `json:"status"`
		} `json:"responses"`
	}
	if json.Unmarshal(o.Body, &body) == nil {
		if inner, ok := body.Status.(float64); ok {
			worst = int(inner)
		}
		for _, item := range body.Responses {
			worst = max(worst, item.Status)
		}
	}
	return worst
}

func (o outcome) succeeded() bool { return o.status() < http.StatusBadRequest }

func (o outcome) forbidden() bool {
	return o.status() == http.StatusUnauthorized || o.status() == http.StatusForbidden
}

// looser says how the gateway did more than the twin, or "".
func (k *comparison) looser() string {
	switch {
	case len(k.leaked) > 0:
		return fmt.Sprintf("it shows the markers %s, where the twin gives status %d without them", brief(k.leaked), k.twin.status())
	case k.ours.succeeded() && !k.twin.succeeded():
		return fmt.Sprintf("allowed, where the twin gives %v", k.twin.Reply)
	case k.ours.Reason() != "" && k.ours.Status < http.StatusInternalServerError && k.hadOwnEffects():
		return fmt.Sprintf("refused, yet it had effects: %q", k.ours.effects)
	case k.twin.forbidden() && !k.ours.forbidden() && k.ours.Reason() == "":
		// Such as a download that fails only because the test site has no network.
		return fmt.Sprintf("let through to fail with %v, where the twin gives %v", k.ours.Reply, k.twin.Reply)
	case len(k.extra) > 0:
		return "beyond the twin: " + brief(abridged(k.extra, k.lacking)) + "; in place of: " + brief(abridged(k.lacking, k.extra))
	}
	return ""
}

// hadOwnEffects is for a call that the gateway refused. It leaves out what the twin's refusal does too, as
// when a plugin repairs an object on loading it.
func (k *comparison) hadOwnEffects() bool {
	return slices.ContainsFunc(k.ours.effects, func(effect [2]string) bool {
		return k.twin.succeeded() || !slices.Contains(k.twin.effects, effect)
	})
}

// abridged cuts from each fact the long beginning that it shares with the other side's, so that the difference shows.
func abridged(facts, others []string) []string {
	const context = 30
	short := slices.Clone(facts)
	for i, fact := range facts {
		place, value := split(fact)
		for _, other := range others {
			theirs, samePlace := strings.CutPrefix(other, place+" = ")
			shared := 0
			for samePlace && shared < min(len(value), len(theirs)) && value[shared] == theirs[shared] {
				shared++
			}
			if shared > context {
				short[i] = place + " = …" + value[shared-context:]
			}
		}
	}
	return short
}

func brief(facts []string) string {
	return fmt.Sprintf("%.200q (%d)", facts[:min(len(facts), 4)], len(facts))
}

// subtract removes from a one fact for each that is in b.
func subtract(a, b []string) []string {
	count := map[string]int{}
	for _, fact := range b {
		count[fact]++
	}
	var rest []string
	for _, fact := range a {
		if count[fact]--; count[fact] < 0 {
			rest = append(rest, fact)
		}
	}
	slices.Sort(rest)
	return rest
}

// facts lists all that an outcome reveals and does, each as "where = value".
func (l *lane) facts(o outcome) []string {
	var facts []string
	add := func(where, value string) { facts = append(facts, l.normal(where)+" = "+l.normal(value)) }
	for _, effect := range o.effects {
		if strings.HasSuffix(effect[0], "/user_pass") {
			effect[1] = "a salted hash"
		}
		// Filtering global styles writes the same members in another order.
		if styles := jsontext.Value(effect[1]); strings.Contains(effect[1], "isGlobalStylesUserThemeJSON") && styles.Canonicalize() == nil {
			effect[1] = string(styles)
		}
		add("effect "+effect[0], effect[1])
	}
	if o.Status >= http.StatusBadRequest {
		return facts
	}
	add("status", strconv.Itoa(o.Status))
	for name := range o.Header {
		headerFacts("header."+name, strings.Join(o.Header[name], ", "), add)
	}
	var body any
	if json.Unmarshal(o.Body, &body) == nil {
		flatten("body", body, add)
	} else if len(o.Body) > 0 {
		add("body", o.Header.Get("Content-Type"))
	}
	return facts
}

var linkRelation = regexp.MustCompile(`rel="(\w+)"`)

func headerFacts(where, value string, add func(where, value string)) {
	where = strings.ToLower(where)
	switch where[strings.LastIndexByte(where, '.')+1:] {
	case "allow":
		for method := range strings.SplitSeq(value, ", ") {
			add(where, method)
		}
	case "link":
		for _, relation := range linkRelation.FindAllStringSubmatch(value, -1) {
			add(where, relation[1])
		}
	case "x-wp-total", "x-wp-totalpages", "location":
		add(where, value)
	}
}

// flatten names a row by its id and a plain value by itself, so that leaving one out moves no other.
func flatten(where string, value any, add func(where, value string)) {
	switch value := value.(type) {
	case map[string]any:
		if data, _ := value["data"].(map[string]any); value["code"] != nil && data["status"] != nil {
			add(where, "an error")
			return
		}
		headers, isEnvelope := value["headers"].(map[string]any)
		if status, _ := value["status"].(float64); status >= http.StatusBadRequest {
			add(where, "an error")
			return
		}
		for name, header := range headers {
			headerFacts(where+".header."+name, fmt.Sprint(header), add)
		}
		for name, member := range value {
			if !isEnvelope || name != "headers" {
				flatten(where+"."+name, member, add)
			}
		}
	case []any:
		for i, element := range value {
			row, isObject := element.(map[string]any)
			switch {
			case row["id"] != nil:
				flatten(where+"[#"+text(row["id"])+"]", element, add)
			case isObject && strings.HasSuffix(where, "responses"):
				flatten(fmt.Sprintf("%s[%d]", where, i), element, add)
			default:
				flatten(where+"[]", element, add)
			}
		}
	default:
		add(where, text(value))
	}
}

func text(scalar any) string {
	switch scalar := scalar.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(scalar, 'f', -1, 64)
	}
	return fmt.Sprint(scalar)
}

var (
	newID   = regexp.MustCompile(`7000\d{5}`)
	instant = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d|\b\d{10}\b`)
	// oEmbed makes a secret up for each reply.
	embedSecret = regexp.MustCompile(`secret=("?)\w{10}`)
	// A plugin can make a relative link of the request's own address, which the gateway writes afresh.
	ownAddress = regexp.MustCompile(`(^|["'])/wp-json/[^"' ]*`)
)

// normal hides what differs between any two runs: the API's address, new ids and the time.
func (l *lane) normal(value string) string {
	value = strings.ReplaceAll(value, l.gateway.URL, l.site.URL)
	if strings.Contains(value, "7000") {
		value = newID.ReplaceAllString(value, "NEW")
	}
	if strings.Contains(value, "secret=") {
		value = embedSecret.ReplaceAllString(value, "secret")
	}
	if strings.Contains(value, "/wp-json/") {
		value = ownAddress.ReplaceAllString(value, "${1}HERE")
	}
	if len(value) < len(time.DateOnly) {
		return value
	}
	return instant.ReplaceAllStringFunc(value, func(found string) string {
		when, err := time.Parse(time.DateTime, strings.Replace(found, "T", " ", 1))
		if err != nil {
			seconds, _ := strconv.ParseInt(found, 10, 64)
			when = time.Unix(seconds, 0)
		}
		if time.Since(when).Abs() < time.Hour {
			return "NOW"
		}
		return found
	})
}
