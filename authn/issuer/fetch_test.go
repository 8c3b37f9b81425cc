package issuer

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/golang-jwt/jwt/v5"
)

// startCluster answers as a Kubernetes API server does: under a private CA, and only to a bearer.
// Below /elsewhere, discovery points at the address in keysAt.
func startCluster(t *testing.T, keysAt string) source {
	set := fmt.Sprintf(`{"keys":[%s]}`, newSigner("k").jwk(nil))
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		base := "https://" + r.Host
		discovery := func(issuer, keys string) string { return fmt.Sprintf(`{"issuer":%q,"jwks_uri":%q}`, issuer, keys) }
		switch {
		case r.Header.Get("Authorization") != "Bearer good":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/keys", http.StatusFound)
		default:
			_, _ = io.WriteString(w, map[string]string{
				"/.well-known/openid-configuration":           discovery(base, base+"/keys"),
				"/elsewhere/.well-known/openid-configuration": discovery(base+"/elsewhere", keysAt),
				"/keys": set, "/page": "<html>", "/empty": "{}", "/huge": strings.Repeat(" ", maxReplyBytes) + set,
				"/many": `{"keys":[{}` + strings.Repeat(",{}", maxKeys) + "]}",
			}[r.URL.Path])
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return source{issuer: server.URL, caFile: fileOf(t, string(ca)), bearerTokenFile: fileOf(t, "good\n")}
}

func fileOf(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestKeysComeOnlyFromWhereTheOperatorPointed(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("keys were fetched without TLS") }))
	defer plain.Close()
	cluster := startCluster(t, plain.URL)
	keysAt := func(path string) func(*source) { return func(s *source) { s.jwksURL = s.issuer + path } }
	for _, row := range []struct {
		change func(*source)
		want   string
	}{
		{func(*source) {}, ""},
		{func(s *source) { s.issuer, s.jwksURL = "a name", s.issuer+"/keys" }, ""},
		{func(s *source) { s.caFile = "" }, "unknown authority"},
		{func(s *source) { s.caFile = s.bearerTokenFile }, "must hold a CA's certificate"},
		{func(s *source) { s.caFile = fileOf(t, "\ufeff"+string(must(os.ReadFile(s.caFile)))) }, ""},
		{func(s *source) { s.bearerTokenFile = "" }, "set bearer_token_file"},
		{func(s *source) { s.bearerTokenFile = fileOf(t, "stale") }, "refused the token"},
		{func(s *source) { s.issuer += "/" }, "to the letter"},
		{func(s *source) { s.issuer += "/elsewhere" }, "not an https:// address"},
		{func(s *source) { s.issuer = startCluster(t, s.issuer+"/keys").issuer + "/elsewhere" }, "sent only to a host that the configuration names"},
		{keysAt("/moved"), "redirects are not followed"},
		{keysAt("/page"), "expected JSON"},
		{keysAt("/empty"), "not a key set"},
		{keysAt("/huge"), "more than 1 MiB"},
		{keysAt("/many"), "over the limit"},
	} {
		from := cluster
		row.change(&from)
		keys, err := fetchKeys(t.Context(), from)
		if row.want == "" && len(keys) != 1 || row.want != "" && !strings.Contains(fmt.Sprint(err), row.want) {
			t.Errorf("got %d keys and %v, want %q", len(keys), err, row.want)
		}
	}
}

func TestKeysThatAreWeakOrForOtherUsesAreSkipped(t *testing.T) {
	good := newSigner("good")
	weak := signer{"weak", jwt.SigningMethodRS256, must(rsa.GenerateKey(rand.Reader, 1024))}
	keys := must(signingKeys([]jsontext.Value{
		weak.jwk(nil), good.jwk(fields{"use": "enc"}), good.jwk(fields{"key_ops": []string{"encrypt"}}), good.jwk(fields{"d": "AA"}),
		jsontext.Value(`{"kty":"oct","k":"c2VjcmV0"}`), jsontext.Value(`{"kty":"new"}`), jsontext.Value(`7`),
		good.jwk(fields{"kid": "kept", "use": "sig", "x5c": []string{"junk"}}),
	}))
	if len(keys) != 1 || keys[0].id != "kept" {
		t.Errorf("got %v", keys)
	}
}
