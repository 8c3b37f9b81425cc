package audit

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAURLLosesItsCredentialsAndKeepsTheRest(t *testing.T) {
	for text, want := range map[string]string{
		"https://user:pass@host/?api_key=k&page=2":                        "https://[redacted]@host/?api_key=[redacted]&page=2",
		"see ftp://tok@host/a@b and //u:p@ss#1@host.":                     "see ftp://[redacted]@host/a@b and //[redacted]@host.",
		`<a href="/a?x=1&amp;key=k&#038;X-Amz-Signature=s">key=kept</a>`:  `<a href="/a?x=1&amp;key=[redacted]&#038;X-Amz-Signature=[redacted]">key=kept</a>`,
		`Publish "https://me:hunt…" and "eyJhbGciOiJIUzI1NiJ9.eyJzd…".`:   `Publish "https://[redacted]…" and "[redacted]…".`,
		"https://host/#access_token=t":                                    "https://host/#access_token=[redacted]",
		"client_secret=a=b;c&auth[user]=u":                                "client_secret=[redacted]&auth[user]=[redacted]",
		`{"url":"https:\/\/u:p@host\/?a=1\u0026key=k"}`:                   `{"url":"https://[redacted]@host/?a=1&key=[redacted]"}`,
		"/go?to=https%3A%2F%2Fu%3Ap%40host%2F%3Fsig%3Ds&100%":             "/go?to=https://[redacted]@host/?sig=[redacted]&100%",
		"/go?to=%2F%3Fto%3D%252F%253Ftoken%253Dt":                         "/go?to=/?to=/?token=[redacted]",
		"https://host/?api%5Fkey=a%26b":                                   "https://host/?api%5Fkey=[redacted]",
		"write to me@example.com, or https://example.com/@me?p=4&q=a%20b": "",
		`100% of a = b, <input name="token" password=""> ?meta_key=size`:  "",
	} {
		if want == "" {
			want = text
		}
		if got := RedactText(text); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestOnlyAPasswordThatIsSetProtectsABody(t *testing.T) {
	for params, want := range map[string]bool{
		`{"password":"a"}`: true, `{"post_password":1234}`: true, `{"post":{"password":"a"}}`: true,
		`{"password":""}`: false, `{"post":{"password":"","a":"b"}}`: false, `{"content":"my \"password\": \"a\""}`: false,
	} {
		if got := SendsPassword(paramsOf(t, params)); got != want {
			t.Errorf("%s: got %t", params, got)
		}
	}
}

func BenchmarkWithoutURLCredentials(b *testing.B) {
	for _, unit := range []string{`Some words, and <a href="https://example.com/?p=4">a link</a>. `, "=", "//@", "%25", "a=b ", "?token=a&"} {
		text := []byte(strings.Repeat(unit, 1<<20/len(unit)))
		b.Run(unit[:min(len(unit), 10)], func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				withoutURLCredentials(text)
			}
		})
	}
}

func TestATextThatIsNotSearchedHoldsNoCredential(t *testing.T) {
	pieces := []string{"1", "27", ".", ":", "@", "=", "%3A", "/", "//", "a", "?token", jwtStart}
	random, skipped := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		text, choice := "", pieces[:4+random.IntN(len(pieces)-3)]
		for range random.IntN(9) {
			text += choice[random.IntN(len(choice))]
		}
		if mayHoldCredential(text) {
			continue
		}
		skipped++
		if clean, _ := withoutCredentials([]byte(text), maxText); string(clean) != text {
			t.Fatalf("%q was not searched, and a search makes %q of it", text, clean)
		}
	}
	if skipped == 0 || mayHoldCredential("127.0.0.1:8443") || !mayHoldCredential("1:2@3") {
		t.Error("an address must be skipped, and one with a password must not")
	}
}
