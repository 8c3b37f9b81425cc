package pipeline

import (
	"cmp"
	"context"

	"wp-agent-gateway/internal/wp/site"
)

// steps is the one path of every call. Each step takes what earlier ones have found, and
// returns what it finds. Any error ends the path, and so does the reply to an earlier, identical call.
// However it ends, conclude then accounts for the writes and records the outcome.
func (p *Pipeline) steps(ctx context.Context, f *findings, forward forwarder) (err error) {
	// 1. Authenticate: the token names an agent that is neither suspended nor too fast.
	if f.caller, err = p.authenticate(ctx, f.request); err != nil {
		return err
	}

	// 2. Read: the request becomes one call, or the items of a batch.
	if f.submission, err = p.read(ctx, f.request, f.caller); err != nil {
		return err
	}

	// 3. Recall: a repeat waits for the first call, and gets its reply. It is not judged,
	// because what the first call deleted is gone, and what it published is no draft.
	if f.turn, err = p.awaitTurn(ctx, f.caller, f.submission); err != nil {
		return err
	}
	if err = p.recall(ctx, f.caller, f.submission, f.turn); err != nil {
		return err
	}

	// 4. Resolve: work out what each call needs.
	for {
		if f.view, err = identify(ctx, f.caller, f.submission, &f.visit); err != nil {
			return err
		}
		// The lock keeps an object as it is from its look-up until its write is recorded.
		if f.lock, err = p.lockObjects(ctx, f.caller, f.request.task, f.submission.calls); err != nil {
			return err
		}
		// An accepted edit of a passage is made on the post as it is now.
		if err = amendAgain(ctx, f.view, f.submission); err != nil {
			return err
		}
		// The rules note the facts that they lack, and run again once those are looked up.
		rules, err := bind(f.view, f.submission)
		if err != nil {
			return err
		}
		needs := rules()
		for round := 1; f.view.session.LacksFacts(); round++ {
			if err = f.view.session.LookUp(ctx, round); err != nil {
				return err
			}
			needs = rules()
		}
		f.resolution = resolve(f.view, f.submission, needs)
		if err = awaitSlot(ctx, f.resolution, &f.visit); err != nil {
			return err
		}
		// The body, the lock and the slot can each take minutes, so the caller is admitted
		// again. If the configuration was reloaded meanwhile, the step starts over.
		admitted, err := p.admit(ctx, f.request)
		f.caller = cmp.Or(admitted, f.caller)
		if err != nil {
			return err
		}
		if admitted.setup == f.view.setup {
			break
		}
		f.startOver()
	}
	// A person may have accepted the same write while this one waited for the lock.
	if err = p.recallAccepted(ctx, f.resolution); err != nil {
		return err
	}

	// 5. Decide: curation, the ceiling, the user's own rights and the policy.
	if f.judgement, err = decide(ctx, f.resolution); err != nil {
		return err
	}

	// 6. Check: the call is sound, and still fits its object. Only an agent that may make it learns why not.
	sound, err := p.check(ctx, f.judgement)
	if err != nil {
		return err
	}
	f.judgement = sound.judgement

	// 7. Hold: what needs a person waits, with a preview. What a person has accepted must still be as they saw it.
	if f.cleared, err = p.clear(ctx, sound); err != nil {
		return err
	}

	// 8. Reserve: each write takes its units of the budgets.
	if f.spends, err = p.reserve(ctx, f.cleared); err != nil {
		return err
	}

	// 9. Record: a write is sent only once its undo entry is stored, and its audit record is on disk.
	if err = recordAcceptance(f.cleared); err != nil {
		return err
	}
	if f.changes, err = changesOf(ctx, f.cleared); err != nil {
		return err
	}
	onRecord, err := p.recordRunning(ctx, f.cleared, f)
	if err != nil {
		return err
	}

	// 10. Forward: the call is sent once. No byte of the reply has left when the function below runs.
	borrowing := f.borrowing(ctx)
	out := prepare(borrowing, onRecord)
	return forward(ctx, out, func(reply *site.Reply, failure error) (err error) {
		// 11. Shape: the reply is cut down to the ceiling.
		if f.answer, err = shapeReply(borrowing, f.judgement, out, reply, failure); err != nil || f.answer.need == nil {
			return err
		}
		// A read of one object has no look-up. Its reply shows what it needs, so it is decided and held now.
		if f.judgement, err = decide(ctx, f.judgement.needing(*f.answer.need)); err != nil {
			return err
		}
		return p.hold(ctx, f.judgement)
	})
}
