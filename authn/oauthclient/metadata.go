package oauthclient

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/authn/issuer"
	"wp-agent-gateway/internal/text"
)

const (
	// MaxMetadataBytes bounds a registration, a document and a key set.
	MaxMetadataBytes = 16 << 10
	maxRedirects     = 20
	maxKeys          = 10
	maxNameLength    = 80
)

// metadata is what the gateway reads of RFC 7591's fields, in a registration or in a document.
type metadata struct {
	ID            string   `json:"client_id"`
	Name          string   `json:"client_name"`
	Redirects     []string `json:"redirect_uris"`
	Grants        []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
	Method        Method   `json:"token_endpoint_auth_method"`
	OtherMethods  []Method `json:"token_endpoint_auth_methods_supported"`
	KeySet        keySet   `json:"jwks"`
	KeysURL       string   `json:"jwks_uri"`
}

type keySet struct {
	Keys []jsontext.Value `json:"keys"`
}

// Registration is the reply to a client that has registered. It holds the only copy of its secret.
type Registration struct {
	ID       string `json:"client_id"`
	IssuedAt int64  `json:"client_id_issued_at"`
	Secret   string `json:"client_secret,omitempty"`
	// SecretExpiresAt is 0, for never, if there is a secret.
	SecretExpiresAt *int64   `json:"client_secret_expires_at,omitempty"`
	Name            string   `json:"client_name,omitempty"`
	Redirects       []string `json:"redirect_uris"`
	Grants          []string `json:"grant_types"`
	ResponseTypes   []string `json:"response_types"`
	Method          Method   `json:"token_endpoint_auth_method"`
	KeysURL         string   `json:"jwks_uri,omitempty"`
}

// Register checks the body of a dynamic registration, and returns the client and the reply to send.
// The caller gives them their ID. Its error is an *Error.
func Register(body []byte, now time.Time) (*Client, *Registration, error) {
	m, err := readMetadata(body)
	if err != nil {
		return nil, nil, err
	}
	method := cmp.Or(m.Method, SecretBasic) // the default of RFC 7591
	if !slices.Contains(Methods(), method) {
		return nil, nil, refuse(InvalidMetadata, "token_endpoint_auth_method must be one of %v", Methods())
	}
	c, err := m.client("", []Method{method})
	if err != nil {
		return nil, nil, err
	}
	reply := &Registration{
		IssuedAt: now.Unix(), Name: c.Name, Redirects: c.Redirects, Method: method, KeysURL: c.KeysURL,
		Grants: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
	}
	if method == SecretBasic || method == SecretPost {
		reply.Secret, reply.SecretExpiresAt = newSecret(), new(int64)
		// Clients register one of these and then use the other, and both prove the same.
		c.Methods, c.SecretHash = []Method{SecretBasic, SecretPost}, hash(reply.Secret)
	}
	return c, reply, nil
}

// newSecret has the shape of a JWT, so that the audit log redacts it. Its last part is random.
func newSecret() string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"typ":"secret"}`)) + "." + encode([]byte(`{"aud":"wp-agent-gateway client"}`)) + "." + rand.Text() + rand.Text()
}

// readDocument reads the client ID metadata document that was fetched from an address.
func readDocument(address string, body []byte) (*Client, error) {
	m, err := readMetadata(body)
	if err != nil {
		return nil, err
	}
	if m.ID != address {
		return nil, errors.New("its client_id is not the address that it was fetched from")
	}
	// ChatGPT's document names private_key_jwt, and offers none only in the list. A public document can hold no secret.
	offered := m.OtherMethods
	if m.Method != "" || len(offered) == 0 {
		offered = append(offered, cmp.Or(m.Method, None))
	}
	methods := slices.DeleteFunc([]Method{None, PrivateKeyJWT}, func(method Method) bool { return !slices.Contains(offered, method) })
	if len(methods) == 0 {
		return nil, errors.New("its token_endpoint_auth_method must be none or private_key_jwt")
	}
	if len(methods) > 1 && m.KeysURL == "" && m.KeySet.Keys == nil {
		methods = []Method{None}
	}
	return m.client(address, methods)
}

func readMetadata(body []byte) (*metadata, error) {
	if len(body) > MaxMetadataBytes {
		return nil, refuse(InvalidMetadata, "the client's metadata is larger than 16 KiB")
	}
	m := new(metadata)
	err := json.Unmarshal(body, m)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.JSONPointer != "" {
		return nil, refuse(InvalidMetadata, "%.60s has the wrong type", string(wrong.JSONPointer[1:]))
	} else if err != nil {
		return nil, refuse(InvalidMetadata, "the client's metadata is not a JSON object")
	}
	// Other grants are ignored, since clients list those that any server might offer.
	if len(m.Grants) > 0 && !slices.Contains(m.Grants, "authorization_code") {
		return nil, refuse(InvalidMetadata, "grant_types must include authorization_code")
	}
	if len(m.ResponseTypes) > 0 && !slices.Contains(m.ResponseTypes, "code") {
		return nil, refuse(InvalidMetadata, "response_types must include code")
	}
	return m, nil
}

func (m *metadata) client(id string, methods []Method) (*Client, error) {
	redirects, err := usableRedirects(m.Redirects)
	if err != nil {
		return nil, err
	}
	c := &Client{ID: id, Name: plainName(m.Name), Redirects: redirects, Methods: methods}
	switch {
	case !slices.Contains(methods, PrivateKeyJWT):
	case (m.KeysURL == "") == (m.KeySet.Keys == nil):
		return nil, refuse(InvalidMetadata, "private_key_jwt needs either jwks or jwks_uri")
	case m.KeysURL != "":
		if _, err := parseFetchable(m.KeysURL); err != nil {
			return nil, refuse(InvalidMetadata, "jwks_uri %v", err)
		}
		c.KeysURL = m.KeysURL
	default:
		if _, err := m.KeySet.read(); err != nil {
			return nil, refuse(InvalidMetadata, "jwks: %v", err)
		}
		c.Keys = m.KeySet.Keys
	}
	return c, nil
}

func (s keySet) read() (issuer.Keys, error) {
	if len(s.Keys) > maxKeys {
		return nil, errors.New("it has more than 10 keys")
	}
	keys, err := issuer.ReadKeys(s.Keys)
	if err != nil || len(keys) == 0 {
		return nil, errors.New("it has no public key that can verify a signature")
	}
	return keys, nil
}

// usableRedirects leaves out an app's own scheme, such as cursor://, which any other app can
// claim. Refusing the whole list would lock out a client that also has redirects that are safe.
func usableRedirects(declared []string) (usable []string, err error) {
	if len(declared) > maxRedirects {
		return nil, refuse(InvalidRedirect, "redirect_uris has more than %d entries", maxRedirects)
	}
	for i, redirect := range declared {
		if !isWeb(redirect) || slices.Contains(usable, redirect) {
			continue
		}
		if err := checkRedirect(redirect); err != nil {
			return nil, refuse(InvalidRedirect, "entry %d of redirect_uris %v", i+1, err)
		}
		usable = append(usable, redirect)
	}
	if len(usable) == 0 {
		return nil, refuse(InvalidRedirect, "at least one of redirect_uris %v", errScheme)
	}
	return usable, nil
}

// plainName makes a name one short line, with nothing that hides or reorders the text around it.
func plainName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	return text.Shorten(strings.Join(words, " "), maxNameLength)
}

// hash needs no salt, since what it is given is long and random, or not secret.
func hash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])
}
