package secrets

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"html"
	"net/url"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/testkit"
)

func TestMain(m *testing.M) {
	testkit.SeedRapid()
	os.Exit(m.Run())
}

const password = "n41bQz7Kt20fW9xEu00eLm3R"

func inGroups(divider string) string {
	var groups []string
	for i := 0; i < len(password); i += 4 {
		groups = append(groups, password[i:i+4])
	}
	return strings.Join(groups, divider)
}

func eachByte(format, text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		fmt.Fprintf(&escaped, format, b)
	}
	return escaped.String()
}

func TestAPasswordIsFoundInEverySpellingThatWordPressAccepts(t *testing.T) {
	set := New(password, "another-secret-value")
	dividers := rapid.StringOfN(rapid.RuneFrom([]rune(" -_./\\%&#;<>\"+\n\t\x00\u00a0é😀")), 0, 3, -1)
	rapid.Check(t, func(t *rapid.T) {
		// The padding moves the password over a chunk's end.
		text := strings.Repeat("x", rapid.IntRange(chunkSize-80, chunkSize).Draw(t, "padding")) + " "
		for _, letter := range password {
			text += string(letter) + dividers.Draw(t, "divider")
		}
		quoted := rawjson.Quote(text)
		for _, spelled := range []string{text, string(quoted), url.QueryEscape(text), string(rawjson.Quote(url.PathEscape(text)))} {
			if !set.InString(spelled) {
				t.Fatalf("not found in %s", strings.TrimLeft(spelled, `"x`))
			}
			if set.InString(strings.Replace(spelled, "Q", "q", 1)) {
				t.Fatalf("found, with a wrong letter, in %s", strings.TrimLeft(spelled, `"x`))
			}
		}
		if !set.InJSON(quoted) {
			t.Fatalf("not found in %s", strings.TrimLeft(string(quoted), `"x`))
		}
	})
}

func TestAPasswordIsFoundAsASiteRendersOrEscapesIt(t *testing.T) {
	set := New(password)
	for _, text := range []string{
		inGroups(`\u00a0`), inGroups(`\\u002d`), inGroups(`<br \/>\n`), inGroups(`<\/td><td>`), inGroups("&nbsp;"), inGroups(" &#8211; "),
		inGroups("%20"), inGroups("%2520"), inGroups(html.EscapeString("<&>")), inGroups(strings.Repeat(" ", 3*chunkSize)),
		eachByte(`\u%04x`, password), eachByte("%%%02X", password), eachByte("&#%d;", password), eachByte("&#x%x;", password),
		`<a href=\"https:\/\/example.com\/?p=` + inGroups("%20") + `\">`,
	} {
		if quoted := []byte(`"` + text + `"`); !set.In(quoted) || !set.InJSON(quoted) {
			t.Errorf("not found in %.200s", quoted)
		}
	}
}

func TestEveryConfiguredSecretIsKnownAndNothingPublic(t *testing.T) {
	secret := config.NewSecret
	set := Of(&config.Config{
		State: config.State{Secret: secret("c3RhdGUtc2VjcmV0/c3RhdGU+c2VjcmV0="), Postgres: secret("postgres://gateway:database%2Fpassword@db/gateway")},
		Sites: map[string]*config.Site{"blog": {
			Users: map[string]*config.User{"bot": {Login: "bot", Password: secret(inGroups(" "))}},
			Headers: map[string]config.Header{
				"X-Key": {Value: secret("header-key-0123")}, "X-Signs": {Value: secret("!@#$%^*()_+=")},
				"X-Short": {Value: secret("production")}, "X-Host": {Value: secret("www.example.com"), Public: true},
			},
		}},
		Webhooks: []config.Webhook{
			{URL: secret("https://hooks.example.com/services/T01/B02/abcdef")},
			{URL: secret("https://ops.example.com/"), Secret: secret("whsec_d2ViaG9vay1zaWduaW5nLWtleQ")},
		},
	})
	for want, texts := range map[bool][]string{
		true: {
			password, password[:passwordLetters], base64.StdEncoding.EncodeToString([]byte("bot:" + inGroups(" "))), "header-key-0123", "!@#$%^*()_+=",
			`c3RhdGUtc2VjcmV0\/c3RhdGU+c2VjcmV0=`, "database/password", "https://hooks.example.com/services/T01/B02/abcdef", "d2ViaG9vay1zaWduaW5nLWtleQ",
		},
		false: {"", password[1:], "production", "www.example.com", "https://ops.example.com/", "https://hooks.example.com/services/"},
	} {
		for _, text := range texts {
			if got := set.InString("see " + text + "."); got != want {
				t.Errorf("%q: found %t", text, got)
			}
		}
	}
}

func TestOnlyATokenForTheGatewayIsOurs(t *testing.T) {
	issuers := map[string]*config.Issuer{"corp": {Issuer: "https://login.example.com", Audience: []string{"agents"}}}
	tokenOf := func(claims string) string {
		return "eyJhbGciOiJub25lIn0." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
	}
	search := TokenSearch{Installation: "ours", Issuers: issuers, Forged: func(token string) bool {
		return token != tokenOf(`{"iss":"https://login.example.com","aud":"agents"}`)
	}}
	for claims, want := range map[string]bool{
		`{"iss":"ours","aud":["wp-agent-gateway"]}`:            true,
		`{"iss":"any","aud":["wp-agent-gateway"]}`:             false,
		`{"iss":"https://login.example.com","aud":["agents"]}`: false,
		`{"iss":"https://login.example.com","aud":"agents"}`:   true,
		`{"iss":"https://login.example.com","aud":"mail"}`:     false,
		`{"iss":"https://example.org","aud":"agents"}`:         false,
		`{"sub":"1234567890","name":"John Doe"}`:               false,
		`{"aud":["wp-agent-gateway"`:                           false,
	} {
		if got := search.In([]byte("Bearer%20" + tokenOf(claims) + ". Next")); got != want {
			t.Errorf("%s: found %t", claims, got)
		}
	}
}

func FuzzAPasswordIsFoundAfterAnyText(f *testing.F) {
	for _, seed := range []string{`\`, `\u00`, "%2", "%2525", "&#x", "&#99999999999;", `<\`, "eyJ"} {
		f.Add(seed)
	}
	set := New(password)
	f.Fuzz(func(t *testing.T, text string) {
		set.InString(text + "        ")
		set.In([]byte(text))
		(&TokenSearch{Installation: "ours"}).In([]byte(text))
		if !set.InString(text + password) {
			t.Errorf("not found after %q", text)
		}
	})
}

func BenchmarkInJSON(b *testing.B) {
	const post = `{"id":12,"link":"https:\/\/example.com\/hello-world\/","title":{"rendered":"Hello world!"},"content":{"rendered":"\n<p class=\"wp-block-paragraph\">` +
		`Welcome to WordPress. This is your first post. Edit or delete it, then start writing! It&#8217;s an example page, and it will stay in one place.<\/p>\n"}},`
	for name, text := range map[string]string{"posts": post, "spaces": " ", "backslashes": `\\`, "escapes": "%25", "near misses": password[1:]} {
		for _, count := range []int{1, 1000} {
			values := []string{password}
			for len(values) < count {
				values = append(values, rand.Text())
			}
			set, body := New(values...), []byte(strings.Repeat(text, 1<<20/len(text)))
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				b.SetBytes(int64(len(body)))
				for b.Loop() {
					set.InJSON(body)
				}
			})
		}
	}
}
