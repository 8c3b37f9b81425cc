package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wp-agent-gateway/internal/control/undo"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/text"
)

func undoCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo {ID... | --agent AGENT --since TIME}",
		Short: "Take back what an agent changed",
		Long: `Show the plan, ask, and take the changes back, newest first. What someone else has
changed since is skipped. Ctrl-C stops between two changes, and the same command
goes on from there. The exit status is 1 if a step failed or was not reached.`,
		Example: `  gateway undo chg_65e8a1b2c3d4emfrg
  gateway undo --agent drafter --since 1h --yes
  gateway undo --agent drafter --since 2030-01-31T09:00 --until 2030-01-31T09:20`,
	}
	agent := cmd.Flags().String("agent", "", "undo the changes by this `AGENT`; needs --since")
	span := spanFlags(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.Args = func(_ *cobra.Command, ids []string) error {
		if byID := len(ids) > 0; byID != (*agent == "") || byID != (span.since == "") || byID && span.until != "" {
			return usagef("give the IDs of changes, or both --agent AGENT and --since TIME")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		start, end, err := span.read(time.Now())
		if err != nil {
			return err
		}
		return a.withGateway(cmd, func(ctx context.Context, o *operator.Operator) error {
			changes, err := changesToUndo(ctx, o, ids, undo.Filter{Agent: *agent, Since: start, Until: end})
			if err != nil {
				return err
			} else if len(changes) == 0 {
				printf(cmd, "%s changed nothing in that time.", *agent)
				return nil
			}
			return undoChanges(ctx, cmd, o, changes, *yes)
		})
	}
	return cmd
}

func changesToUndo(ctx context.Context, o *operator.Operator, ids []string, filter undo.Filter) (changes []*undo.Change, err error) {
	if len(ids) == 0 {
		// Changes outlive their agent, so only a name that has none is taken for a typo.
		changes, _, err = o.ListChanges(ctx, actor(), filter, 0)
		if err == nil && len(changes) == 0 {
			_, err = operator.FindAgent(o.Config(), filter.Agent)
		}
		return changes, err
	}
	for _, id := range ids {
		c, err := o.ShowChange(ctx, actor(), id)
		if errors.Is(err, undo.ErrNotFound) {
			return nil, fmt.Errorf(`no change has the id %.24q, or it is older than undo.keep; "gateway changes" shows the ids`, id)
		} else if err != nil {
			return nil, err
		}
		changes = append(changes, c)
	}
	return changes, nil
}

func undoChanges(ctx context.Context, cmd *cobra.Command, o *operator.Operator, changes []*undo.Change, yes bool) error {
	who := actor()
	plan, err := o.PlanUndo(ctx, who, changes, progress(cmd, "Planning", len(changes)))
	if ctx.Err() != nil {
		return errNothingUndone
	} else if err != nil {
		return errors.Join(err, errNothingUndone)
	}
	if err := printSteps(cmd, plan); err != nil {
		return err
	}
	ready := slices.DeleteFunc(slices.Clone(plan), func(step undo.Step) bool { return step.State != undo.Ready })
	if len(ready) == 0 {
		printf(cmd, "There is nothing to undo. %s", tally(nil, plan))
		return nil
	}
	if !yes {
		if err := confirm(ctx, cmd, fmt.Sprintf("Undo %s?", text.Count(len(ready), "change"))); err != nil {
			return errors.Join(err, errNothingUndone)
		}
	}
	ended, stopped := o.Undo(ctx, who, ready, progress(cmd, "Undoing", len(ready)))
	if ended == nil {
		return errors.Join(stopped, errNothingUndone)
	}
	var surprises []undo.Step
	for i, step := range ended {
		if step.Note != ready[i].Note {
			surprises = append(surprises, step)
		}
	}
	if len(surprises) > 0 {
		printf(cmd, "")
		err = printSteps(cmd, surprises)
	}
	printf(cmd, "%s", tally(ended, plan))
	if slices.ContainsFunc(ended, func(step undo.Step) bool { return step.State == undo.Failed || step.State == undo.Ready }) {
		return errors.Join(err, errors.New("the undo is not complete; run it again to go on"))
	}
	return err
}

var errNothingUndone = errors.New("nothing was undone")

func printSteps(cmd *cobra.Command, steps []undo.Step) error {
	return printListing(cmd.OutOrStdout(), false, steps, func(step undo.Step) []string {
		return []string{step.Change.ID, string(step.State), step.Change.Summary, step.Note}
	}, "ID", "STATE", "CHANGE", "UNDO")
}

// tally sums up how the ready steps ended, and the steps that the plan left out.
func tally(ended, plan []undo.Step) string {
	const undoneBefore = "undone before"
	counts := map[undo.State]int{}
	for _, step := range ended {
		counts[step.State]++
	}
	for _, step := range plan {
		if step.State == undo.Undone {
			counts[undoneBefore]++
		} else if step.State != undo.Ready {
			counts[step.State]++
		}
	}
	parts := []string{fmt.Sprint(counts[undo.Undone], " undone")}
	for _, state := range []undo.State{undoneBefore, undo.Skipped, undo.Impossible, undo.Failed} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprint(counts[state], " ", state))
		}
	}
	if counts[undo.Ready] > 0 {
		parts = append(parts, fmt.Sprint(counts[undo.Ready], " not reached"))
	}
	return strings.Join(parts, ", ") + "."
}

// progress reports every 25th step, and any step that ends a silence of two seconds.
func progress(cmd *cobra.Command, doing string, total int) func(undo.Step) {
	done, reported := 0, time.Now()
	return func(undo.Step) {
		done++
		if done < total && (done%25 == 0 || time.Since(reported) > 2*time.Second) {
			reported = time.Now()
			notef(cmd, "%s: %d of %d", doing, done, total)
		}
	}
}

// confirm returns nil only for a yes.
func confirm(ctx context.Context, cmd *cobra.Command, question string) error {
	fmt.Fprint(cmd.ErrOrStderr(), question+" [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // a failed read leaves no answer
		answers <- answer
	}()
	select {
	case <-ctx.Done():
		return errors.New("interrupted")
	case answer := <-answers:
		if answer == "" {
			notef(cmd, "")
			return errors.New("no answer could be read; pass --yes to go on without one")
		}
		answer = strings.ToLower(strings.TrimSpace(answer))
		if answer != "y" && answer != "yes" {
			return errors.New("the answer was not yes")
		}
		return nil
	}
}
