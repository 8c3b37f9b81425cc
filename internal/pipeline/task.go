package pipeline

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/enforce"
	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/wp/site"
	"wp-agent-gateway/wprest"
)

// A Task is a request that is no call itself, such as a question to the gateway or the use of a tool.
// It is for one goroutine at a time.
type Task struct {
	*Caller
	pipeline *Pipeline
	request  *Request
	findings *findings
	// lock holds the object that the task is amending.
	lock *lock
	// set is nil unless the task is changing many objects.
	set *Set
	// nextID names each call after the first, which has the task's own id.
	nextID func() string
	calls  int
	// done runs when the task has ended.
	done []func()
}

// Handle lets the caller in, runs work and records its reply or its error.
// A task that has made calls is recorded only if it fails besides, since they are its record.
func (p *Pipeline) Handle(ctx context.Context, request Request, work func(context.Context, *Task) (*site.Reply, error)) *Result {
	f := &findings{request: &request}
	ctx = f.watch.start(ctx)

	var err error
	if f.caller, err = p.authenticate(ctx, f.request); err != nil {
		return p.conclude(ctx, f, nil, err)
	}
	t := &Task{Caller: f.caller, pipeline: p, request: f.request, findings: f}
	defer t.end()
	reply, err := work(ctx, t)
	if t.calls > 0 && err == nil {
		return &Result{Caller: f.caller, Reply: reply}
	}
	request.ID = t.takeID()
	return p.conclude(ctx, f, reply, err)
}

// Refuse records a request whose token has named no agent. cause is the error of [Pipeline.Recognize].
func (p *Pipeline) Refuse(ctx context.Context, request Request, cause error) *Result {
	ctx, f := begin(ctx, &request)
	return p.conclude(ctx, f, nil, cause)
}

// Crashed records a request whose handling has panicked, with the effect that it may have had.
func (p *Pipeline) Crashed(ctx context.Context, request Request, cause error, effect site.Effect) *Result {
	p.Log.Error("a call failed", "request_id", request.ID, "cause", cause)
	crash := errInternal()
	crash.Effect = effect

	ctx, f := begin(ctx, &request)
	var err error
	f.caller, err = p.admit(ctx, f.request)
	return p.conclude(ctx, f, nil, cmp.Or[error](err, crash))
}

func (t *Task) end() {
	for _, done := range slices.Backward(t.done) {
		done()
	}
}

func (t *Task) takeID() string {
	if t.calls++; t.calls > 1 {
		return t.nextID()
	}
	return t.request.ID
}

// Identify returns the site's rules. Call it before the methods that ask what the agent may do.
func (t *Task) Identify(ctx context.Context) (*ceilingmap.Map, error) {
	v, err := identify(ctx, t.Caller, &submission{Request: t.request}, nil)
	if err != nil {
		return nil, err
	}
	t.findings.view = v
	return v.session.Map, nil
}

// Offers reports whether the agent is offered a tool, any use of which needs at least that.
func (t *Task) Offers(least *ceilingmap.Requirement) bool {
	return t.findings.view.subject.DecideOffer(least).Verdict == enforce.Allow
}

// Permits reports whether a call would run at once. It forwards and records nothing.
func (t *Task) Permits(ctx context.Context, call *wprest.Call) (bool, error) {
	verdict, err := t.findings.view.foresee(ctx, call)
	return verdict == enforce.Allow, err
}

// Use comes before the task's calls. tool makes them, and is judged now and with each; it is nil for an ability.
func (t *Task) Use(ctx context.Context, tool *Tool, nextID func() string) (err error) {
	t.request.tool, t.nextID = tool, nextID
	t.findings.judgement, err = decide(ctx, &resolution{submission: &submission{Request: t.request}, view: t.findings.view})
	return err
}

// Run takes one of the task's calls through the steps.
func (t *Task) Run(ctx context.Context, call *wprest.Call) *Result {
	return t.run(ctx, t.requestFor(call))
}

func (t *Task) requestFor(call *wprest.Call) *Request {
	request := *t.request
	request.task, request.Read = t, readAgain(call)
	// The key names an ability's one call, whatever its method, or a tool's one write.
	if request.tool != nil && call.Reads() {
		request.IdempotencyKey = ""
	}
	return &request
}

func (t *Task) run(ctx context.Context, request *Request) *Result {
	request.ID = t.takeID()
	result, _ := t.pipeline.run(ctx, request)
	return t.withKeptEffect(result)
}

// withKeptEffect lets a tool tell of a replayed error what it told the first time.
func (t *Task) withKeptEffect(result *Result) *Result {
	if result.Replayed {
		result.Effect = effectOfKept(t.findings.view.session.Map, result.Call, result.Reply)
	}
	return result
}

// ReadCall reads a request that a tool has made up, under the limits of one that an agent sends.
func (t *Task) ReadCall(r *http.Request) (*wprest.Call, error) {
	limits, done := t.pipeline.ReadLimits(t.Caller)
	t.done = append(t.done, done)
	call, err := wprest.Read(r, limits)
	if err == nil {
		t.done = append(t.done, call.Close)
	}
	return call, err
}

// Change is one of an agent's writes, as far as the agent is shown it.
type Change struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Method  string    `json:"method"`
	Route   string    `json:"route"`
	Outcome string    `json:"outcome"`
	Undone  bool      `json:"undone,omitzero"`
}

// Changes lists at most limit of the agent's own writes, newest first. Unless before is "", they are older than that change.
func (t *Task) Changes(ctx context.Context, since time.Time, before string, limit int) (changes []Change, err error) {
	for c, err := range t.pipeline.Controls.Journal.List(ctx, undo.Filter{Agent: t.agent.Name, Since: since, Before: before}) {
		if err != nil || len(changes) == limit {
			return changes, err
		}
		changes = append(changes, Change{ID: c.ID, Time: c.Time, Method: c.Method, Route: c.Route, Outcome: string(c.Outcome), Undone: !c.UndoneAt.IsZero()})
	}
	return changes, nil
}
