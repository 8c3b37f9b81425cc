package inflight

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"wp-agent-gateway/test/testkit"
)

const (
	mib      = 1 << 20
	poolSize = 96 * mib
	patience = 30 * time.Second
	// large needs the turn.
	large = 200 * mib
)

func newPool() *Pool {
	p := new(Pool)
	p.Resize(poolSize)
	return p
}

func open(t *testing.T, p *Pool, agent string) *Claim {
	t.Helper()
	c := &Claim{Copies: 1, Patience: patience}
	testkit.Must(t, c.Open(p, agent, 1024))
	return c
}

// take returns once the claim has room, or waits for it.
func take(t *testing.T, c *Claim, bytes int64) <-chan error {
	done := make(chan error, 1)
	go func() { done <- c.Take(t.Context(), bytes) }()
	synctest.Wait()
	return done
}

func wantRefusal(t *testing.T, err error, want Refusal) {
	t.Helper()
	if got, ok := errors.AsType[*Refusal](err); !ok || *got != want {
		t.Errorf("got %#v, want %#v", err, want)
	}
}

func TestAnAgentThatHoldsAllItMayLeavesRoomForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool()
		for range 6 { // five in its share, and one with the turn
			testkit.Must(t, <-take(t, open(t, p, "greedy"), 8*mib))
		}
		wantRefusal(t, <-take(t, open(t, p, "greedy"), 8*mib), Refusal{Own: true})
		testkit.Must(t, <-take(t, open(t, p, "greedy"), mib/2))
		var err error
		for err == nil {
			err = new(Claim).Open(p, "greedy", mib/2)
		}
		wantRefusal(t, err, Refusal{Own: true})
		testkit.Must(t, <-take(t, open(t, p, "modest"), 8*mib))
		wantRefusal(t, <-take(t, open(t, p, "modest"), large), Refusal{})
	})
}

func TestAgentsGetTheTurnInRotationAndASentWriteBeforeItsAgentsOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool()
		first := open(t, p, "a")
		testkit.Must(t, <-take(t, first, large))
		var served []string
		for _, name := range []string{"a body", "a read", "a write", "b body"} {
			c := open(t, p, name[:1])
			if !strings.HasSuffix(name, "body") {
				testkit.Must(t, c.Asking(name == "a write"))
			}
			go func() {
				if c.Take(t.Context(), large) == nil {
					served = append(served, name)
				}
				c.Close()
			}()
			synctest.Wait()
		}
		first.Close()
		synctest.Wait()
		testkit.Equal(t, "the order", served, []string{"b body", "a write", "a read", "a body"})
	})
}

func TestASentWriteWaitsAsLongAsItsContextAndSaysThatItWasSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool()
		testkit.Must(t, <-take(t, open(t, p, "a"), large))
		write, began := open(t, p, "a"), time.Now()
		testkit.Must(t, write.Asking(true))
		ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
		defer cancel()
		wantRefusal(t, write.Take(ctx, large), Refusal{Own: true, Sent: true})
		testkit.Equal(t, "the wait", time.Since(began), 2*patience)
		write.Keep(0)
		wantRefusal(t, write.Take(ctx, 1), Refusal{Own: true}) // as for the next message of a batch
	})
}

func TestWhoMayInterruptTheHolderOfTheTurn(t *testing.T) {
	for _, row := range []struct {
		onClient    bool
		agent       string
		asked, sent bool
		after       time.Duration // 0 for never
	}{
		{onClient: true, agent: "other", after: clientGrace},
		{onClient: true, agent: "same", asked: true},
		{onClient: true, agent: "same", asked: true, sent: true, after: clientGrace},
		{agent: "other", after: queueGrace},
		{agent: "same"},
		{agent: "same", asked: true, after: queueGrace},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := newPool()
			holder, waiter := open(t, p, "same"), open(t, p, row.agent)
			testkit.Must(t, <-take(t, holder, large))
			if row.asked {
				testkit.Must(t, waiter.Asking(row.sent))
			}
			go func() {
				defer holder.Close()
				if row.onClient {
					trickle(t.Context(), holder)
					return
				}
				ctx, end := Queue(holder.In(t.Context()))
				<-ctx.Done()
				if err := end(); row.after > 0 {
					wantRefusal(t, err, Refusal{Own: row.agent == "same"})
				}
			}()
			began := time.Now()
			err := <-take(t, waiter, large)
			if waited := time.Since(began); (err == nil) != (row.after > 0) || err == nil && (waited < row.after || waited > row.after+time.Second) {
				t.Errorf("%+v: %v after %v", row, err, waited)
			}
		})
	}
}

func TestARequestThatKeepsAskingTheSiteGivesUpTheTurnToAnotherAgent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool()
		holder := open(t, p, "a")
		testkit.Must(t, <-take(t, holder, large))
		time.Sleep(patience)
		take(t, open(t, p, "a"), large)
		testkit.Must(t, holder.Asking(true))
		other := take(t, open(t, p, "b"), large)
		testkit.Must(t, holder.Asking(false)) // What follows a write is never refused.
		holder.Keep(large)
		wantRefusal(t, holder.Asking(true), Refusal{})
		holder.Close()
		testkit.Must(t, <-other)
	})
}

// trickle is a client that sends a little each second, until it is interrupted.
func trickle(ctx context.Context, c *Claim) {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	for ctx.Err() == nil {
		done := c.OnClient(interrupt)
		select {
		case <-ctx.Done():
		case <-time.After(time.Second + time.Millisecond):
		}
		done()
	}
}

// Each request grows in steps, and so holds some while it waits for more.
func TestRequestsThatGrowNeverWaitForEachOtherNorPassTheBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, random := newPool(), rand.New(rand.NewPCG(1, 2))
		var requests sync.WaitGroup
		for range 300 {
			agent, arrives := fmt.Sprint(random.IntN(3)), time.Duration(random.IntN(5000))*time.Millisecond
			steps, step := 1+random.IntN(8), int64(1)<<random.IntN(26)
			requests.Go(func() {
				time.Sleep(arrives)
				c := &Claim{Copies: 1, Patience: time.Hour}
				defer c.Close()
				if c.Open(p, agent, 0) != nil {
					return
				}
				for range steps {
					if err := c.Take(t.Context(), step); err != nil {
						t.Error(err)
					}
					p.mu.Lock()
					if p.used > poolSize {
						t.Errorf("%d bytes are shared", p.used)
					}
					p.mu.Unlock()
					time.Sleep(20 * time.Millisecond)
				}
			})
		}
		requests.Wait()
		if p.used != 0 || p.turn != nil || len(p.waiters) > 0 || p.turns == 0 {
			t.Errorf("%d bytes and %d waiters are left, after %d turns", p.used, len(p.waiters), p.turns)
		}
	})
}

func TestReadAllCountsWhatItReadsAndTellsAnEndFromABreak(t *testing.T) {
	for _, size := range []int{0, 1, pieceSize - 1, pieceSize, pieceSize + 1, 40 * pieceSize} {
		text := strings.Repeat("0123456789", size/10+1)[:size]
		for _, declared := range []int64{-1, int64(size)} {
			c := open(t, newPool(), "a")
			ctx := c.In(t.Context())
			got, err := ReadAll(ctx, iotest.HalfReader(strings.NewReader(text)), declared, int64(size), 3)
			if err != nil || string(got) != text || c.Held() != 1024+3*int64(size) {
				t.Errorf("%d bytes: got %d and %v, with %d held", size, len(got), err, c.Held())
			}
			if _, err := ReadAll(ctx, strings.NewReader(text), declared, int64(size)-1, 3); !errors.Is(err, ErrTooLong) {
				t.Errorf("%d bytes, past the limit: %v", size, err)
			}
			broken := io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF))
			if _, err := ReadAll(ctx, broken, declared, 2*mib, 3); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%d bytes, cut short: %v", size, err)
			}
		}
	}
}
