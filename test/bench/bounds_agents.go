package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/test/testkit"
)

const (
	mcpTarget   = "/mcp"
	batchTarget = "/wp-json/batch/v1"
	// fullBody is just under limits.body.
	fullBody = 16*mib - 1024
)

func (b *bench) measureAgents(ctx context.Context) (err error) {
	remove, err := b.site.AddPlugin("large", largeAbility)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	return b.boundMemory(ctx, 512, []memoryTrial{
		{"64 bodies of 16 MiB, from an agent with no grants", refusedBodies(64, http1, postsTarget, fullPost)},
		{"100 of them on one HTTP/2 connection", refusedBodies(100, http2, postsTarget, fullPost)},
		{"16 of them over MCP", refusedBodies(16, http1, mcpTarget, fullToolCall)},
		{"100 bodies of 90,000 values", refusedBodies(100, http1, postsTarget, manyValues)},
		{"100 forms nested 64 deep", refusedBodies(100, http1, postsTarget, deepForm)},
		{"2 drafts of 16 MiB that are all tags and blocks", (*trial).createDenseDrafts},
		{"2 held calls of 16 MiB, and 50 looks at their status", (*trial).holdLargeCalls},
		{"4 edits that each replace a post of 16 MiB", (*trial).replaceLargePosts},
		{"2 edits of a passage in a post of 15 MiB, over MCP", (*trial).amendLargePosts},
		{"8 replies of 63 MiB", (*trial).readLargeReplies},
		{"4 replies of 63 MiB from a tool", (*trial).readLargeToolReplies},
		{"20 replies of 20 MiB that are never read, and another agent's of 20 MiB", (*trial).leaveRepliesUnread},
		{"A batch that retitles 2 posts of 15 MiB, and its repeat under one `Idempotency-Key`", retitlingBatch(2, http.StatusMultiStatus)},
		{"A batch that retitles 25 of them", retitlingBatch(25, http.StatusRequestEntityTooLarge)},
		{"Bodies, replies and edits of every size together, from two agents", (*trial).sendEverything},
	})
}

func text(size int) []byte { return bytes.Repeat(filler, size/mib+1)[:size] }

func fullPost() []byte { return fmt.Appendf(nil, `{"content":"%s"}`, text(fullBody)) }

func toolCall(name, arguments string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments)
}

func fullToolCall() []byte {
	return toolCall("post-create", fmt.Sprintf(`{"title":"Large","content":"%s"}`, text(fullBody)))
}

func manyValues() []byte {
	return []byte(`{"tags":[` + strings.Repeat(`{"a":0},`, 30_000) + `0]}`)
}

func deepForm() (form []byte) {
	for i := range 900 {
		form = fmt.Appendf(form, "a%d%s=1&", i, strings.Repeat("[b]", 63))
	}
	return form
}

func refusedBodies(calls int, protocol, target string, body func() []byte) func(*trial, context.Context) (string, error) {
	return func(t *trial, ctx context.Context) (string, error) {
		c, body := t.caller(ungrantedAgent, protocol), body()
		return t.beside(ctx, http.StatusForbidden, calls, func(int) int { return c.status(ctx, http.MethodPost, target, body) })
	}
}

// beside makes the calls together, while another agent's small reads must all pass.
func (t *trial) beside(ctx context.Context, want, calls int, call func(i int) (status int)) (string, error) {
	ended := make(chan tally)
	go func() { ended <- atOnce(calls, call) }()
	var harm error
	for {
		select {
		case counts := <-ended:
			outcome, err := counts.expect(want)
			return outcome, errors.Join(err, harm)
		case <-time.After(500 * time.Millisecond):
			if harm == nil {
				harm = t.goodCall(ctx)
			}
		}
	}
}

// largePosts adds posts whose content the front makes so large.
func (t *trial) largePosts(ctx context.Context, posts, mebibytes int, status string) (ids []int64, err error) {
	for range posts {
		id, err := t.client.add(ctx, directly(t.site), create(postsTarget, fmt.Sprintf(`{"title":"Large","status":%q,"content":"A passage. %s"}`, status, padding(mebibytes))))
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func (t *trial) replaceLargePosts(ctx context.Context) (string, error) {
	ids, err := t.largePosts(ctx, 4, 16, "draft")
	if err != nil {
		return "", err
	}
	c, body := t.caller(busyAgent, http1), fullPost()
	return t.beside(ctx, http.StatusOK, len(ids), func(i int) int { return c.status(ctx, http.MethodPost, postTarget(ids[i]), body) })
}

func amendment(id int64) []byte {
	return toolCall("post-update", fmt.Sprintf(`{"id":%d,"old_text":"A passage.","new_text":"Another."}`, id))
}

func (t *trial) amendLargePosts(ctx context.Context) (string, error) {
	ids, err := t.largePosts(ctx, 2, 15, "draft")
	if err != nil {
		return "", err
	}
	c := t.caller(busyAgent, http1)
	return t.beside(ctx, http.StatusOK, len(ids), func(i int) int { return c.status(ctx, http.MethodPost, mcpTarget, amendment(ids[i])) })
}

func (t *trial) readLargeReplies(ctx context.Context) (string, error) {
	ids, err := t.largePosts(ctx, 1, 63, "publish")
	if err != nil {
		return "", err
	}
	c := t.caller(busyAgent, http1)
	return t.beside(ctx, http.StatusOK, 8, func(int) int { return c.status(ctx, http.MethodGet, contentOf(ids[0]), nil) })
}

// contentOf leaves out the excerpt, which would repeat the padding.
func contentOf(id int64) string { return postTarget(id) + "?_fields=id,content" }

func (t *trial) readLargeToolReplies(ctx context.Context) (string, error) {
	c := t.caller(busyAgent, http1)
	return t.beside(ctx, http.StatusOK, 4, func(int) int { return c.status(ctx, http.MethodPost, mcpTarget, toolCall("bench-large", "{}")) })
}

// largeAbility is a plugin whose one ability answers with 63 MiB.
var largeAbility = `add_action('wp_abilities_api_init', fn(): ?WP_Ability => wp_register_ability('bench/large', [
	'label' => 'Large', 'description' => 'Large', 'category' => 'site', 'permission_callback' => '__return_true',
	'execute_callback' => fn(): array => ['text' => '` + padding(63) + `'],
	'meta' => ['show_in_rest' => true, 'annotations' => ['readonly' => true]],
]));`

func (t *trial) leaveRepliesUnread(ctx context.Context) (string, error) {
	ids, err := t.largePosts(ctx, 1, 20, "publish")
	if err != nil {
		return "", err
	}
	deaf, hangUp := context.WithCancel(ctx)
	var unread sync.WaitGroup
	defer unread.Wait()
	defer hangUp()
	begun := make(chan struct{}, 20)
	for i := range cap(begun) {
		c := t.caller(busyAgent, []string{http1, http2}[i%2])
		unread.Go(func() {
			if response, err := c.open(deaf, http.MethodGet, contentOf(ids[0]), nil); err == nil {
				begun <- struct{}{}
				<-deaf.Done()
				response.Body.Close()
			}
		})
	}
	if err := testkit.Await(ctx, "a reply to begin", func() (bool, error) { return len(begun) > 0, nil }); err != nil {
		return "", err
	}
	time.Sleep(3 * time.Second) // The others arrive meanwhile, if the gateway lets them.
	c, began := t.caller(goodAgent, http1), time.Now()
	if status := c.status(ctx, http.MethodGet, contentOf(ids[0]), nil); status != http.StatusOK {
		return "", fmt.Errorf("the other agent's large read got status %d", status)
	}
	return fmt.Sprintf("the other's passed in %.0f s", time.Since(began).Seconds()), t.goodCall(ctx)
}

func retitlingBatch(posts, want int) func(*trial, context.Context) (string, error) {
	return func(t *trial, ctx context.Context) (string, error) {
		ids, err := t.largePosts(ctx, posts, 15, "draft")
		if err != nil {
			return "", err
		}
		c := t.caller(busyAgent, http1)
		c.key = "retitle"
		return t.beside(ctx, want, 2, func(int) int { return c.status(ctx, http.MethodPost, batchTarget, retitling(ids)) })
	}
}

func retitling(ids []int64) []byte {
	var items []string
	for _, id := range ids {
		items = append(items, fmt.Sprintf(`{"path":"/wp/v2/posts/%d","body":{"title":"New"}}`, id))
	}
	return []byte(`{"requests":[` + strings.Join(items, ",") + `]}`)
}

func (t *trial) createDenseDrafts(ctx context.Context) (string, error) {
	c, markups := t.caller(busyAgent, http1), []string{"<b>", "<!-- wp:group {} -->"}
	return t.beside(ctx, http.StatusCreated, len(markups), func(i int) int {
		body := fmt.Appendf(nil, `{"content":"%s%s"}`, text(64), strings.Repeat(markups[i], fullBody/len(markups[i])))
		return c.status(ctx, http.MethodPost, postsTarget+"?_fields=id", body)
	})
}

func (t *trial) holdLargeCalls(ctx context.Context) (string, error) {
	ids, err := t.largePosts(ctx, 2, 16, "publish")
	if err != nil {
		return "", err
	}
	var targets []string
	for _, id := range ids {
		held := call{method: http.MethodPost, target: postTarget(id), body: string(fullPost()), status: http.StatusForbidden}
		reply, _, err := t.client.send(ctx, t.gateway.endpoint(), held)
		if err != nil {
			return "", err
		}
		targets = append(targets, "/_gateway/v1/approvals/"+rawjson.String(rawjson.At(reply, "data", "approval", "id")))
	}
	c := t.caller(busyAgent, http1)
	return t.beside(ctx, http.StatusOK, 50, func(i int) int { return c.status(ctx, http.MethodGet, targets[i%2], nil) })
}

// sendEverything fills the shared memory with calls of middling size, while the largest take the turn.
func (t *trial) sendEverything(ctx context.Context) (string, error) {
	middling, err := t.largePosts(ctx, 1, 4, "publish")
	if err != nil {
		return "", err
	}
	drafts, err := t.largePosts(ctx, 2, 16, "draft")
	if err != nil {
		return "", err
	}
	callers := []caller{t.caller(busyAgent, http1), t.caller(goodAgent, http2)}
	full, ping := fullPost(), fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"ping","id":"%s"}`, text(mib))
	return atOnce(60, func(i int) int {
		switch c := callers[i%2]; i / 2 {
		case 0:
			return c.status(ctx, http.MethodPost, mcpTarget, toolCall("bench-large", "{}"))
		case 1:
			return c.status(ctx, http.MethodPost, postTarget(drafts[i%2]), full)
		case 2, 3, 4, 5, 6, 7, 8, 9:
			return c.status(ctx, http.MethodPost, mcpTarget, ping)
		default:
			return c.status(ctx, http.MethodGet, contentOf(middling[0]), nil)
		}
	}).expect(http.StatusOK)
}

func (b *bench) measureFairness(ctx context.Context) error {
	outcome, _, err := b.try(ctx, settings{}, (*trial).fillSlots)
	b.report.bound("Another agent's reads, while one keeps 200 slow reads open", outcome, "all pass", true, err)
	return ctx.Err()
}

func (t *trial) fillSlots(ctx context.Context) (string, error) {
	const slow, quick = 200, 20
	ctx, hangUp := context.WithCancel(ctx)
	var open sync.WaitGroup
	defer open.Wait()
	defer hangUp()
	c, refused := t.caller(busyAgent, http1), make(chan struct{}, slow)
	for range slow {
		open.Go(func() {
			c.status(ctx, http.MethodGet, postsTarget+"?search=slow", nil)
			refused <- struct{}{}
		})
	}
	if err := testkit.Await(ctx, "the site's queue to fill", func() (bool, error) { return len(refused) > 0, nil }); err != nil {
		return "", err
	}
	other := t.caller(goodAgent, http1)
	patient, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	counts := atOnce(quick, func(int) int { return other.status(patient, http.MethodGet, t.loads["read"].target, nil) })
	outcome := fmt.Sprintf("%d of %d pass; the first agent has %d of 32 slots", counts[http.StatusOK], quick, t.front.slow.Load())
	if counts[http.StatusOK] < quick {
		return outcome, fmt.Errorf("the replies were %v", counts)
	}
	return outcome, nil
}
