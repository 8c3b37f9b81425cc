package clients

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/enforce"
	"wp-agent-gateway/test/gatewaytest"
	"wp-agent-gateway/test/wptest"
)

// tour is what a client saw when it found the API, listed all drafts, created and
// renamed a post, uploaded a file, deleted a second post and tried to publish the first.
type tour struct {
	Root    string  `json:"root"`
	Listed  []int64 `json:"listed"`
	Kept    int64   `json:"kept"`
	Media   int64   `json:"media"`
	Deleted int64   `json:"deleted"`
	Refusal string  `json:"refusal"`
}

type row struct {
	ID int64 `json:"id"`
}

func TestRealClientsNeedOnlyTheURLAndTheToken(t *testing.T) {
	for name, drive := range map[string]func(*testing.T, *gatewaytest.Agent, string) tour{
		"wpapi": node("wpapi.js"), "api-fetch": node("api-fetch.js"), "curl": curlTour,
	} {
		t.Run(name, func(t *testing.T) {
			site := wptest.Open(t)
			visible := seedDrafts(t, site, 100)
			agent := gatewaytest.Start(t, site, gatewaytest.Config{Agents: agents}).Agent(t, "writer")
			file := filepath.Join(t.TempDir(), "photo.png")
			if err := os.WriteFile(file, []byte(picture(t)), 0o600); err != nil {
				t.Fatal(err)
			}

			saw := drive(t, agent, file)

			onlyTheGatewayCalled(t, agent)
			if slices.Sort(saw.Listed); !slices.Equal(saw.Listed, visible) {
				t.Errorf("paging found %v, want %v", saw.Listed, visible)
			}
			const describe = "SELECT CONCAT(post_status, ': ', post_title) FROM wp_posts WHERE ID = ?"
			for _, check := range []struct{ what, got, want string }{
				{"the API's root", saw.Root, agent.Gateway.URL + "/wp-json/"},
				{"the refusal's code", saw.Refusal, "capability_denied"},
				{"the updated post", cell(t, site, describe, saw.Kept), "draft: Café ☕"},
				{"the attachment", cell(t, site, describe, saw.Media), "inherit: Uploaded"},
				{"the deleted post", cell(t, site, describe, saw.Deleted), ""},
			} {
				if check.got != check.want {
					t.Errorf("%s is %q, want %q", check.what, check.got, check.want)
				}
			}
			if saw.Deleted == 0 || stored(t, site, saw.Media) != picture(t) {
				t.Errorf("the post to delete is %d, or the stored file differs", saw.Deleted)
			}
		})
	}
}

// seedDrafts adds drafts so that an agent without edit_others_posts gets a short
// page, an empty one and a last one. It returns the ids that the agent may see.
func seedDrafts(t *testing.T, site *wptest.Site, perPage int) []int64 {
	t.Helper()
	visible := []int64{site.IDs["own_draft_post"]}
	var values []string
	for i := range perPage*2 + perPage/2 {
		id, author := int64(1000+i), site.Users["editor"].ID
		if i%4 == 0 && (i < perPage-4 || i >= perPage*2) {
			author, visible = site.Users["administrator"].ID, append(visible, id)
		}
		values = append(values, fmt.Sprintf("(%d, %d, 'draft', TIMESTAMP('2020-01-01') - INTERVAL %d DAY, '', '', '', '', '', '')", id, author, i))
	}
	site.Exec(t, "INSERT INTO wp_posts (ID, post_author, post_status, post_date, post_title, post_content, post_excerpt, to_ping, pinged, post_content_filtered) VALUES "+
		strings.Join(values, ", "))
	return visible
}

// run runs a program without the user's environment, so that no proxy or setting of theirs takes part.
func run(t *testing.T, env []string, program string, args ...string) (output []byte, exitCode int) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	var stderr bytes.Buffer
	command.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	command.Stderr = &stderr
	output, err := command.Output()
	if command.ProcessState == nil {
		t.Fatalf("%v: run scripts/setup test", err)
	} else if err != nil {
		t.Logf("%s: %v\n%s", program, err, &stderr)
	}
	return output, command.ProcessState.ExitCode()
}

func decode[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%v in %.600q", err, text)
	}
	return value
}

func runScript(t *testing.T, agent *gatewaytest.Agent, script string, env ...string) []byte {
	t.Helper()
	if _, err := os.Stat("testdata/node_modules/.installed"); err != nil {
		t.Fatal("the npm packages are missing: run scripts/setup test")
	}
	output, _ := run(t, append(env, "GATEWAY_URL="+agent.Gateway.URL, "GATEWAY_TOKEN="+agent.Token), "node", filepath.Join("testdata", script))
	return output
}

func node(script string) func(*testing.T, *gatewaytest.Agent, string) tour {
	return func(t *testing.T, agent *gatewaytest.Agent, file string) tour {
		return decode[tour](t, runScript(t, agent, script, "UPLOAD="+file))
	}
}

func curlTour(t *testing.T, agent *gatewaytest.Agent, file string) (saw tour) {
	headers := filepath.Join(t.TempDir(), "headers")
	curl := func(wantExit int, args ...string) []byte {
		t.Helper()
		output, exit := run(t, nil, "curl", append([]string{"-q", "-sSL", "--fail-with-body", "-D", headers}, args...)...)
		if exit != wantExit {
			t.Fatalf("curl ended with %d, want %d: %s", exit, wantExit, output)
		}
		return output
	}
	link := func(relation *regexp.Regexp) string {
		text, _ := os.ReadFile(headers)
		if match := relation.FindSubmatch(text); match != nil {
			return string(match[1])
		}
		return ""
	}
	basic, bearer := "-uagent:"+agent.Token, "-HAuthorization: Bearer "+agent.Token

	curl(0, "-I", agent.Gateway.URL)
	saw.Root = link(regexp.MustCompile(`<([^>]+)>; rel="https://api.w.org/"`))
	list := saw.Root + "wp/v2/posts"
	for page := list + "?status=draft&per_page=100&_fields=id"; page != ""; page = link(nextPage) {
		for _, post := range decode[[]row](t, curl(0, basic, page)) {
			saw.Listed = append(saw.Listed, post.ID)
		}
	}
	saw.Kept = decode[row](t, curl(0, basic, "-d", "title=First", list)).ID
	kept := fmt.Sprint(list, "/", saw.Kept)
	curl(0, bearer, "-XPUT", "-HContent-Type: application/json", "-d", `{"title":"Café ☕"}`, kept)
	saw.Media = decode[row](t, curl(0, bearer, "-HContent-Disposition: attachment; filename=photo.png",
		"--data-binary", "@"+file, saw.Root+"wp/v2/media?title=Uploaded")).ID
	saw.Deleted = decode[row](t, curl(0, basic, "-F", "title=Doomed", list)).ID
	curl(0, basic, "-XDELETE", fmt.Sprint(list, "/", saw.Deleted, "?force=true"))
	const httpError = 22
	saw.Refusal = gatewaytest.Reply{Body: curl(httpError, basic, "-d", "status=publish", kept)}.Text("code")
	return saw
}

func TestTheRequestsOfN8nWork(t *testing.T) {
	site := wptest.Open(t)
	visible := seedDrafts(t, site, 10)
	agent := gatewaytest.Start(t, site, gatewaytest.Config{Agents: agents}).Agent(t, "writer")
	// n8n knows only Basic, and labels every request as JSON.
	header := []string{
		"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte("n8n:"+agent.Token)),
		"Content-Type", "application/json", "Accept", "application/json", "User-Agent", "n8n",
	}

	for _, list := range []string{"users", "users?who=authors", "tags", "categories"} {
		reply := agent.Allowed(t, "GET", "/wp-json/wp/v2/"+list, "", header...)
		if rows := decode[[]row](t, reply.Body); len(rows) == 0 && list != "tags" {
			t.Errorf("the list of %s is empty", list)
		}
	}

	var listed []int64
	for page, last := 1, false; !last; page++ {
		reply := agent.Allowed(t, "GET", fmt.Sprint(posts, "?status=draft&per_page=10&page=", page), "", header...)
		for _, post := range decode[[]row](t, reply.Body) {
			listed = append(listed, post.ID)
		}
		pages := reply.Header.Get("X-WP-TotalPages")
		last = pages == "" || pages == strconv.Itoa(page)
	}
	if slices.Sort(listed); !slices.Equal(listed, visible) {
		t.Errorf("paging found %v, want %v", listed, visible)
	}

	for _, step := range []struct{ force, want string }{{"false", "trash: Second"}, {"true", ""}} {
		id := agent.Allowed(t, "POST", posts, `{"title":"First"}`, header...).Text("id")
		agent.Allowed(t, "POST", posts+"/"+id, `{"id":`+id+`,"title":"Second"}`, header...)
		agent.Refused(t, enforce.CapabilityNotPermitted, "POST", posts+"/"+id, `{"id":`+id+`,"status":"publish"}`, header...)
		agent.Allowed(t, "DELETE", posts+"/"+id+"?force="+step.force, "", header...)
		if got := cell(t, site, "SELECT CONCAT(post_status, ': ', post_title) FROM wp_posts WHERE ID = ?", id); got != step.want {
			t.Errorf("after force=%s the post is %q, want %q", step.force, got, step.want)
		}
	}
	onlyTheGatewayCalled(t, agent)
}
