package samples

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/authn"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/state"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/pgtest"
	"wp-agent-gateway/test/testkit"
	"wp-agent-gateway/test/wptest"
)

var keepAs = flag.String("keep", "", "keep the samples that this version writes, as testdata/`NAME` and NAME-postgres")

func TestMain(m *testing.M) { os.Exit(wptest.Main(m)) }

const (
	posts = "/wp-json/wp/v2/posts"
	// A sample is written in the year 2000, by synctest's clock, and nothing in it expires before 2199.
	forever = 73000 * 24 * time.Hour
)

// handles are what a sample's agents and operator had in hand.
type handles struct {
	Token    string `json:"token"`
	Narrowed string `json:"narrowed_token"`
	Revoked  string `json:"revoked_token"`
	Looper   string `json:"suspended_agents_token"`
	Pending  string `json:"pending_approval"`
	Upload   string `json:"pending_upload"`
	Rejected string `json:"rejected_approval"`
	// The first release had no sets and no people.
	Set    string    `json:"pending_set,omitzero"`
	Editor *signedIn `json:"editor,omitzero"`
}

// sample is a directory with handles.json and a state directory. With PostgreSQL it also has a dump, and a database that is loaded from it.
type sample struct{ dir, postgres string }

func (s sample) settings() config.State {
	settings := config.State{Dir: filepath.Join(s.dir, "state")}
	if s.postgres != "" {
		settings.Postgres, settings.Secret = config.NewSecret(s.postgres), config.NewSecret(postgresSecret)
	}
	return settings
}

func (s sample) start(t *testing.T, site *wptest.Site) *gatewaytest.Gateway {
	t.Helper()
	where := fmt.Sprintf("dir: %q", s.settings().Dir)
	if s.postgres != "" {
		where += fmt.Sprintf(", postgres: %q, secret: %q", s.postgres, postgresSecret)
	}
	return gatewaytest.Start(t, site, gatewaytest.Config{
		Site: "sign_in: true",
		Agents: `looper: {}
assistant: {user: author, grant: [edit_posts], connect: true}
writer: {user: administrator, grant: [edit_posts], grant_with_approval: [publish_posts, upload_files], budgets: [{limit: 4, per: 73000d}], tools: {allow: [post.update_many]}}`,
		Top: "state: {" + where + "}\napprovals: {expire: 73000d}\nundo: {keep: 73000d}\naudit: {rotate_size: 1B}",
	})
}

func TestThisVersionWritesASampleThatItOpens(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) { write(t, sample{dir: t.TempDir()}, *keepAs) })
	t.Run("postgres", func(t *testing.T) { write(t, sample{dir: t.TempDir(), postgres: pgtest.URL(t)}, *keepAs+"-postgres") })
}

func write(t *testing.T, s sample, name string) {
	t.Helper()
	site := wptest.Open(t)
	synctest.Test(t, func(t *testing.T) {
		writeExpiredChain(t, s.settings())
		text, err := json.Marshal(work(t, s.start(t, site)), jsontext.Multiline(true))
		testkit.Must(t, err)
		testkit.Must(t, os.WriteFile(filepath.Join(s.dir, "handles.json"), append(text, '\n'), 0o600))
	})
	if s.postgres != "" {
		s.dump(t)
	}
	site.Reset(t)
	if check(t, site, s.dir); *keepAs != "" && !t.Failed() {
		testkit.Must(t, os.Mkdir(filepath.Join("testdata", name), 0o750)) // fails rather than replace one
		// The reserve is only ballast, and the .gitignore would keep the sample out of git.
		testkit.Must(t, errors.Join(os.RemoveAll(filepath.Join(s.settings().Dir, "reserve")), os.Remove(filepath.Join(s.settings().Dir, ".gitignore"))))
		testkit.Must(t, os.CopyFS(filepath.Join("testdata", name), os.DirFS(s.dir)))
	}
}

// writeExpiredChain leaves a chain whose first file retention has removed.
func writeExpiredChain(t *testing.T, settings config.State) {
	t.Helper()
	s, err := state.Open(t.Context(), settings)
	testkit.Must(t, err)
	// The gateway would name the log after this machine.
	testkit.Must(t, os.WriteFile(filepath.Join(s.Dir, "audit-id"), []byte("sample\n"), 0o600))
	log, err := s.OpenAudit(audit.Options{RotateAge: time.Second})
	testkit.Must(t, err)
	testkit.Must(t, log.Commit(audit.Record{Decision: audit.Deny}))
	time.Sleep(time.Minute)
	testkit.Must(t, log.Commit(audit.Record{Decision: audit.Deny}))
	_, err = log.Expire(time.Now(), time.Second)
	testkit.Must(t, err)
	testkit.Must(t, log.Close())
	testkit.Must(t, s.Close())
}

func work(t *testing.T, g *gatewaytest.Gateway) (h handles) {
	t.Helper()
	ctx := t.Context()
	issue := func(agent string, only ...string) (signed, id string) {
		signed, token, err := g.State.Tokens.Issue(ctx, authn.Request{Agent: agent, TTL: forever, Only: only})
		testkit.Must(t, err)
		return signed, token.ID
	}
	var id string
	h.Token, _ = issue("writer")
	h.Narrowed, _ = issue("writer", "upload_files")
	h.Revoked, id = issue("writer")
	_, err := g.State.Store.RevokeToken(ctx, id, time.Now())
	testkit.Must(t, err)
	_, err = g.State.RotateKey(ctx)
	testkit.Must(t, err)
	h.Looper, _ = issue("looper")
	_, err = g.Operator().Suspend(ctx, operator.Named("operator"), "looper", "posting in a loop")
	testkit.Must(t, err)

	writer := &gatewaytest.Agent{Gateway: g, Token: h.Token}
	hold := func(target, body string, header ...string) string {
		return writer.Do(t, http.MethodPost, target, body, header...).Text("data.approval.id")
	}
	writer.Allowed(t, http.MethodPost, posts, `{"title":"Drafted"}`)
	h.Pending = hold(posts, `{"title":"Held","status":"publish"}`)
	h.Upload = hold("/wp-json/wp/v2/media", "A held file.\n", "Content-Type", "text/plain", "Content-Disposition", "attachment; filename=held.txt")
	h.Rejected = hold(posts, `{"title":"Refused","status":"publish"}`)
	_, err = g.Operator().Reject(ctx, operator.Named("operator"), h.Rejected, "Not today.")
	testkit.Must(t, err)
	h.Set = writer.Allowed(t, http.MethodPost, "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"post-update_many","arguments":
		{"updates":[{"id":{own_draft_post},"status":"publish"},{"id":{own_private_post},"status":"publish"}]}}}`).Text("result.structuredContent.approval.id")
	h.Editor = connect(t, g)
	if h.Set == "" {
		t.Error("no set was held")
	}
	return h
}
