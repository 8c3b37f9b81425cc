package audit

import (
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Together these keep a line under maxLine even when every byte takes six to escape.
const (
	maxName         = 256
	maxText         = 2048
	maxCapabilities = 64
	maxParameters   = 64 << 10
)

const ellipsis = "…"

// bounded returns r as it may be stored, without changing anything that r points to.
func bounded(r Record) Record {
	r.SchemaVersion = schemaVersion
	r.Chain, r.Seq, r.KeyID, r.Prev, r.PrevTime, r.MAC = "", 0, "", "", time.Time{}, ""
	for _, name := range [...]*string{
		&r.RequestID, (*string)(&r.Decision), &r.Reason, (*string)(&r.Phase), &r.Site, &r.TokenID, &r.ConnectedBy,
		(*string)(&r.Door), &r.Method, &r.AbilityName, &r.Tool, &r.RemoteAddr, &r.ForwardedFor, &r.Operator, &r.Action, &r.ApprovalID, &r.Policy,
	} {
		if *name != "" {
			*name = boundedText(*name, maxName)
		}
	}
	r.Route, r.Detail = boundedText(r.Route, maxText), boundedText(r.Detail, maxText)
	if p := r.Principal; p != nil && (needsBounding(p.AgentID) || needsBounding(p.AuthSource)) {
		r.Principal = &Principal{AgentID: boundedText(p.AgentID, maxName), AuthSource: boundedText(p.AuthSource, maxName), ActingUserID: p.ActingUserID}
	}
	r.RequiredCapabilities = boundedNames(r.RequiredCapabilities)
	if l := r.Lacking; l != nil {
		r.Lacking = &Lacking{boundedNames(l.Ceiling), boundedNames(l.Token), boundedNames(l.User)}
	}
	r.Parameters = boundedParameters(r.Parameters)
	if math.IsNaN(r.DurationMS) || math.IsInf(r.DurationMS, 0) {
		r.DurationMS = 0
	}
	return r
}

func needsBounding(name string) bool {
	return len(name) > maxName || mayHoldCredential(name)
}

func boundedNames(names []string) []string {
	if len(names) > maxCapabilities {
		names = append(names[:maxCapabilities:maxCapabilities], ellipsis)
	}
	if slices.ContainsFunc(names, needsBounding) {
		names = slices.Clone(names)
		for i, name := range names {
			names[i] = boundedText(name, maxName)
		}
	}
	return names
}

func boundedText(s string, limit int) string {
	return cutAsStored(RedactText(s), limit)
}

// cutPoint is n, or the start of the character that a cut at n would split.
func cutPoint[T ~string | ~[]byte](text T, n int) int {
	for i := n; i >= 0 && i > n-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) {
			return i
		}
	}
	return n
}

// boundedParameters makes sure that bad parameters never cost the whole record.
func boundedParameters(v jsontext.Value) jsontext.Value {
	if len(v) == 0 {
		return nil
	}
	if string(v) == noParameters || len(v) <= maxParameters && v.Kind() == '{' && v.IsValid() {
		return v
	}
	var params map[string]jsontext.Value
	if json.Unmarshal(v, &params, lenient) != nil {
		return jsontext.Value(`{` + invalidJSON + `:true}`)
	}
	v, _ = Redact(params, nil, maxParameters)
	return v
}
