package config

import (
	"fmt"
	"io"
	"log/slog"
)

const redacted = "[redacted]"

// Secret is a value that prints, logs and marshals as "[redacted]".
type Secret struct {
	// A pointer, because fmt skips Format for a Secret in an unexported field
	// and would print a string there as it is.
	value *string
}

// NewSecret wraps a value that did not come from a configuration file.
func NewSecret(value string) Secret { return Secret{&value} }

// Reveal returns the value, which is empty for the zero Secret.
func (s Secret) Reveal() string {
	if s.value == nil {
		return ""
	}
	return *s.value
}

// String hides the value.
func (Secret) String() string { return redacted }

// Format hides the value from every fmt verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// LogValue hides the value from slog.
func (Secret) LogValue() slog.Value { return slog.StringValue(redacted) }

// MarshalText hides the value from JSON and other encoders.
func (Secret) MarshalText() ([]byte, error) { return []byte(redacted), nil }
