package audit

import (
	"errors"
	"fmt"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/internal/rawjson"
)

// encode appends what json.Marshal makes of a bounded record, whose chain fields are empty.
// Every call pays for this under the log's lock, and reflection takes several times as long.
func encode(r *Record, out []byte) ([]byte, error) {
	out = strconv.AppendInt(append(out, `{"schema_version":`...), int64(r.SchemaVersion), 10)
	out, timeErr := r.Time.AppendText(append(out, `,"time":"`...))
	line := fields(append(out, '"'))
	line.text("request_id", r.RequestID)
	line = rawjson.AppendQuote(line.name("decision"), string(r.Decision))
	line.text("reason", r.Reason)
	line.text("phase", string(r.Phase))
	line.text("site", r.Site)
	if p := r.Principal; p != nil {
		line = rawjson.AppendQuote(append(line, `,"principal":{"effective_agent_id":`...), p.AgentID)
		line = rawjson.AppendQuote(line.name("auth_source"), p.AuthSource)
		line = append(strconv.AppendInt(line.name("acting_user_id"), p.ActingUserID, 10), '}')
	}
	line.text("token_id", r.TokenID)
	line.text("connected_by", r.ConnectedBy)
	line.text("door", string(r.Door))
	line.text("method", r.Method)
	line.text("route", r.Route)
	line.text("ability_name", r.AbilityName)
	line.text("tool", r.Tool)
	line.texts("required_capabilities", r.RequiredCapabilities)
	if r.Lacking != nil {
		lacking, _ := json.Marshal(r.Lacking, lenient) // Lists of strings always encode.
		line = append(line.name("lacking"), lacking...)
	}
	var parametersErr error
	if string(r.Parameters) == noParameters {
		line = append(line.name("parameters"), noParameters...)
	} else if r.Parameters != nil {
		line, parametersErr = jsontext.AppendFormat(line.name("parameters"), []byte(r.Parameters), lenient)
	}
	line.number("status", r.Status)
	line = jsontext.AppendFloat(line.name("duration_ms"), r.DurationMS, 64)
	line.text("detail", r.Detail)
	line.text("policy", r.Policy)
	line.number("item", r.Item)
	line.flag("observed", r.Observed)
	line.flag("write", r.Write)
	line.number("count", r.Count)
	line.text("remote_addr", r.RemoteAddr)
	line.text("forwarded_for", r.ForwardedFor)
	line.text("operator", r.Operator)
	line.number("operator_user_id", int(r.OperatorUserID))
	line.text("action", r.Action)
	line.text("approval_id", r.ApprovalID)
	return append(line, '}'), errors.Join(timeErr, parametersErr)
}

// fields is an open JSON object that has a member already. It leaves out zero values.
type fields []byte

func (f fields) name(name string) []byte {
	return append(append(append(f, `,"`...), name...), `":`...)
}

func (f *fields) text(name, value string) {
	if value != "" {
		*f = rawjson.AppendQuote(f.name(name), value)
	}
}

func (f *fields) texts(name string, values []string) {
	if len(values) == 0 {
		return
	}
	*f = rawjson.AppendQuote(append(f.name(name), '['), values[0])
	for _, value := range values[1:] {
		*f = rawjson.AppendQuote(append(*f, ','), value)
	}
	*f = append(*f, ']')
}

func (f *fields) number(name string, value int) {
	if value != 0 {
		*f = strconv.AppendInt(f.name(name), int64(value), 10)
	}
}

func (f *fields) flag(name string, set bool) {
	if set {
		*f = append(f.name(name), "true"...)
	}
}

// appendPrintable appends encoded JSON, escaping the characters that JSON allows raw
// but a terminal obeys or a reader takes for the end of a line.
func appendPrintable(dst, encoded []byte) []byte {
	copied := 0
	for i := 0; i < len(encoded); {
		if encoded[i] <= '~' {
			i++
			continue
		}
		r, size := utf8.DecodeRune(encoded[i:])
		if isUnprintable(r) {
			dst = fmt.Appendf(append(dst, encoded[copied:i]...), `\u%04x`, r)
			copied = i + size
		}
		i += size
	}
	return append(dst, encoded[copied:]...)
}

// cutAsStored cuts s where it would take more than limit bytes in the log, in which an escape takes up to six.
func cutAsStored(s string, limit int) string {
	const longestEscape = len(`\u0000`)
	if len(s)*longestEscape <= limit {
		return s
	}
	size := 0
	for i, r := range s {
		switch {
		case r == '"' || r == '\\':
			size += len(`\\`)
		case r >= ' ' && r <= '~' || !isUnprintable(r):
			size += utf8.RuneLen(r)
		default:
			size += longestEscape
		}
		if size > limit {
			return s[:i] + ellipsis
		}
	}
	return s
}

func isUnprintable(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
