package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/test/docstest"
)

// surroundings is what an example may leave out.
const surroundings = `
tls: {self_signed: true}
sites: {blog: {url: "https://example.com", users: {agent-bot: &user {password: "${WP_APP_PASSWORD}"}, agent-blogger: *user}}}
agents: {writer: {user: agent-bot}}`

func TestEveryExampleInThisManualAndTheReleasedOnePassesCheckAndTheSchema(t *testing.T) {
	key := base64.StdEncoding.EncodeToString(make([]byte, 32))
	t.Setenv("WP_APP_PASSWORD", "abcd efgh")
	t.Setenv("GATEWAY_SECRET", key)
	t.Setenv("WEBHOOK_SECRET", "whsec_"+key)
	t.Setenv("SLACK_WEBHOOK_URL", "https://chat.example.com/hook")
	t.Setenv("DATABASE_URL", "postgres://gateway@db.example.com/gateway?sslmode=verify-full")
	schema := editorSchema(t)
	examples := []docstest.Example{{Place: "gateway.example.yaml", YAML: docstest.Read(t, "gateway.example.yaml").Text}}
	for _, page := range append(docstest.Pages(t), docstest.Read(t, "cmd/gateway/testdata/released-examples.md")) {
		examples = append(examples, page.Examples()...)
	}
	for _, example := range examples {
		t.Run(example.Place, func(t *testing.T) {
			switch {
			case example.File == "":
				settings := completed(t, example.YAML)
				if err := schema.Validate(settings); err != nil {
					t.Errorf("the schema refuses it: %v", err)
				}
				// The stubs of "gateway suggest" are meant to warn.
				wantValid(t, settings, strings.Count(example.YAML, "[CHOOSE_A_CAPABILITY]"))
			case strings.HasSuffix(example.File, "-pack.yaml"):
				if _, err := ceilingmap.ParsePack([]byte(example.YAML)); err != nil {
					t.Error(err)
				}
			default:
				parsed(t, example.YAML)
			}
		})
	}
}

func TestTheSchemaAcceptsEachShippedConfiguration(t *testing.T) {
	schema := editorSchema(t)
	for _, dir := range []string{"k8s/single", "k8s/replicas", "systemd", "compose/gateway"} {
		if err := schema.Validate(parsed(t, docstest.Read(t, "deploy/"+dir+"/gateway.yaml").Text)); err != nil {
			t.Errorf("%s: %v", dir, err)
		}
	}
}

func TestTheSchemaTellsMistakesFromOtherSpellings(t *testing.T) {
	schema := editorSchema(t)
	for text, valid := range map[string]bool{
		`agents: {writer: {grants: [edit_posts]}}`:                           false,
		`agents: {writer: {grant: edit_posts}}`:                              false,
		`agents: {writer: {mode: watch}}`:                                    false,
		`agents: {writer: {budgets: [{limit: 5}]}}`:                          false,
		`agents: {writer: {budgets: [{limit: 0, per: 1h}]}}`:                 false,
		`approvals: {expire: 2 weeks}`:                                       false,
		`limits: {body: 16MB}`:                                               false,
		`sites: {blog: {users: {other: {}}}}`:                                false,
		`sites: {blog: {users: {other: {password: a, password_file: b}}}}`:   false,
		`webhooks: [{url: "https://example.com", events: [published]}]`:      false,
		`agents: {writer: {grant: , mode: "${MODE}"}, visitor: }`:            true,
		`limits: {body: 4096, depth: "${DEPTH}", site_timeout: 1m30s}`:       true,
		`sites: {blog: {max_waiting: 0, users: {other: {password: 12345}}}}`: true,
	} {
		if err := schema.Validate(completed(t, text)); (err == nil) != valid {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func editorSchema(t *testing.T) *jsonschema.Resolved {
	t.Helper()
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(docstest.Read(t, "gateway.schema.json").Text), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

func parsed(t *testing.T, text string) (settings map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &settings); err != nil {
		t.Fatal(err)
	}
	return settings
}

// completed returns an example within its surroundings.
func completed(t *testing.T, text string) map[string]any {
	t.Helper()
	settings, around := parsed(t, text), parsed(t, surroundings)
	if strings.Contains(text, "sites:\n  wordpress:") { // the name that init gives the only site
		around = parsed(t, strings.Replace(surroundings, "blog", "wordpress", 1))
	}
	if settings["tls"] != nil {
		delete(around, "tls") // its ways exclude each other
	}
	fillIn(settings, around)
	return settings
}

func fillIn(settings, around map[string]any) {
	for key, value := range around {
		if inner, ok := settings[key].(map[string]any); ok {
			fillIn(inner, value.(map[string]any))
		} else if settings[key] == nil {
			settings[key] = value
		}
	}
}

// wantValid runs "gateway check" on the settings, with a real file for each that they name.
func wantValid(t *testing.T, settings map[string]any, warnings int) {
	t.Helper()
	dir := t.TempDir()
	if _, err := certs.SelfSigned(dir, nil); err != nil {
		t.Fatal(err)
	}
	supplyFiles(settings)
	text, err := json.MarshalIndent(settings, "", "  ") // which is YAML too
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{"gateway.yaml": text, "secret": []byte("abcd efgh")} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out bytes.Buffer
	root := rootCommand()
	root.SetOut(&out)
	root.SetErr(&out)
	root.SetArgs([]string{"check", "--config", filepath.Join(dir, "gateway.yaml")})
	if err := root.Execute(); err != nil || strings.Count(out.String(), "warning: ") != warnings {
		t.Errorf("check gave %v and printed %q", err, &out)
	}
}

func supplyFiles(settings map[string]any) {
	for key, value := range settings {
		switch inner, nested := value.(map[string]any); {
		case nested:
			supplyFiles(inner)
		case strings.HasSuffix(key, "key_file"):
			settings[key] = "tls/key.pem"
		case strings.HasSuffix(key, "cert_file") || key == "ca_file":
			settings[key] = "tls/cert.pem"
		case strings.HasSuffix(key, "_file"):
			settings[key] = "secret"
		}
	}
}
