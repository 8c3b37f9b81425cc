package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"wp-agent-gateway/internal/control/approval"
	"wp-agent-gateway/internal/operator"
	"wp-agent-gateway/internal/text"
)

func approvalsShowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show what a held call would change",
		Example: `  gateway approvals show apr_mfrggzdfmztwq2lk
  gateway approvals show apr_mfrggzdfmztwq2lk --full
  gateway approvals show apr_mfrggzdfmztwq2lk --json
  gateway approvals show apr_mfrggzdfmztwq2lk --file 1 >upload`,
		Args: takes("ID"),
	}
	asJSON := jsonFlag(cmd)
	file := cmd.Flags().Int("file", 0, "write the call's upload with that `NUMBER`, from 1, to a file or a pipe")
	full := cmd.Flags().Bool("full", false, "of a call with several changes, also show all that stays as it is")
	cmd.MarkFlagsMutuallyExclusive("json", "file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("file") {
			return a.writeUpload(cmd, args[0], *file)
		}
		found, err := a.operator().ShowApproval(cmd.Context(), actor(), args[0])
		if err != nil {
			return approvalError(nil, err)
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), struct {
				*approval.Approval
				Preview approval.Preview  `json:"preview"`
				Reason  string            `json:"reason,omitzero"`
				Results []approval.Result `json:"results,omitzero"`
			}{found.Approval, found.Held.Preview, found.Outcome.Reason, found.Results})
		}
		if found.Waits() {
			a.printObstacles(cmd, found.ID)
		}
		printHeading(cmd, found.Approval)
		printOutcome(cmd, found)
		if preview := found.Held.Preview; len(preview.Items) == 0 || *full {
			printPreview(cmd, "", preview)
		} else {
			printBriefly(cmd, preview)
			notef(cmd, `To see all that stays as it is, run "gateway approvals show %s --full".`, found.ID)
		}
		if found.Waits() && found.Held.WhyWhole() == "" {
			notef(cmd, `To run only some of the changes, name the others, as in "gateway approvals accept %s --leave-out 1".`, found.ID)
		}
		if found.Waits() && len(found.Held.Call.Files) > 0 {
			notef(cmd, `To see what is uploaded, run "gateway approvals show %s --file 1 >upload".`, found.ID)
		}
		return nil
	}
	return cmd
}

// printObstacles says what would keep a call from running. Only that needs the site, so a failure is just a note.
func (a *app) printObstacles(cmd *cobra.Command, id string) {
	const patience = 10 * time.Second
	var review operator.Review
	err := a.withGateway(cmd, func(ctx context.Context, o *operator.Operator) (err error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		review, err = o.ReviewApproval(ctx, actor(), id, nil)
		return err
	})
	if err != nil {
		notef(cmd, "Whether the call can still run was not checked: %v", err)
		return
	}
	if whole := review.Obstacle(); whole.Reason != "" {
		printf(cmd, "This call %s. %s", whole.Effect(), whole.Reason)
		return
	}
	for i, o := range review.Obstacles {
		if o.Reason != "" {
			printf(cmd, "Change %d %s. %s", i+1, o.Effect(), o.Reason)
		}
	}
	if review.Unchecked > 0 {
		notef(cmd, "There was no time to check whether the last %s can still run.", text.Count(review.Unchecked, "change"))
	}
}

func (a *app) writeUpload(cmd *cobra.Command, id string, number int) error {
	if isTerminal(cmd.OutOrStdout()) {
		return errors.New("an upload could take over a terminal; send it to a file, as with >upload")
	}
	return approvalError(nil, a.operator().ShowUpload(cmd.Context(), actor(), id, number, func(_ string, _ int64, content io.Reader) error {
		_, err := io.Copy(cmd.OutOrStdout(), content)
		return err
	}))
}

// printFact leaves out a fact without a value.
func printFact(cmd *cobra.Command, name, value string) {
	if value != "" {
		printf(cmd, "%-8s %s", name+":", value)
	}
}

func printHeading(cmd *cobra.Command, a *approval.Approval) {
	printf(cmd, "%s is %s.", a.ID, approvalStatus(a))
	printFact(cmd, "Agent", a.Agent+", on "+a.Site)
	printFact(cmd, "Call", a.Method+" "+a.Route)
	printFact(cmd, "Held", a.Why)
	printFact(cmd, "Asked", timestamp(a.CreatedAt))
	if a.DecidedBy == "" {
		printFact(cmd, "Expires", timestamp(a.ExpiresAt))
	} else {
		printFact(cmd, "Decided", timestamp(a.DecidedAt)+", by "+a.DecidedBy)
	}
}

func printOutcome(cmd *cobra.Command, a operator.ShownApproval) {
	printFact(cmd, "Reason", a.Outcome.Reason)
	for _, r := range a.Results {
		if r.Outcome == approval.Pending && a.Outcome.Reason == "" {
			continue
		}
		answer := r.Message + r.Link
		if r.Status != 0 {
			answer = strings.TrimSpace(fmt.Sprint(r.Status, " ", answer))
		}
		if r.Item == 0 {
			printFact(cmd, "Reply", answer)
		} else {
			printFact(cmd, fmt.Sprint("Item ", r.Item), strings.TrimSuffix(r.Word()+": "+answer, ": "))
		}
	}
	if a.Status == approval.Unknown {
		printf(cmd, "It may or may not have taken effect, and will not run again. Look at the site.")
	}
}

// printPreview puts a mark before each line of a value, so that no text of an agent's can pass for ours.
func printPreview(cmd *cobra.Command, number string, p approval.Preview) {
	printChanges(cmd, number, p, false)
	printKept(cmd, p)
	for i, item := range p.Items {
		printPreview(cmd, fmt.Sprint(i+1, ". "), item)
	}
}

// printBriefly shows the changes of a call that has several. What stays comes after them all, and only where it may be published.
func printBriefly(cmd *cobra.Command, p approval.Preview) {
	printChanges(cmd, "", p, false)
	for i, item := range p.Items {
		printChanges(cmd, fmt.Sprint(i+1, ". "), item, !item.MayPublish())
	}
	for i, item := range p.Items {
		if item.MayPublish() && (item.Content != "" || len(item.Kept) > 0) {
			printf(cmd, "")
			printf(cmd, "Change %d may publish this too.", i+1)
			printKept(cmd, item)
		}
	}
}

func printChanges(cmd *cobra.Command, number string, p approval.Preview, brief bool) {
	printf(cmd, "")
	printf(cmd, "%s%s", number, p.Summary)
	printFact(cmd, "Call", p.Call)
	printFact(cmd, "Held", p.Why)
	printFact(cmd, "Link", p.Link)
	printFact(cmd, "Warning", p.Dropped)
	for _, line := range p.Also {
		printFact(cmd, "Also", line)
	}
	printFact(cmd, "Undo", p.CannotUndo)
	for _, change := range p.Changes {
		printf(cmd, "")
		printf(cmd, "Field %q:", change.Field)
		lines := diffLines(change.From, change.To)
		if brief {
			lines = nearChanges(lines)
		}
		for _, line := range lines {
			printf(cmd, "  %s", line)
		}
	}
}

// nearChanges puts a count in place of each run of a diff's lines that are not changed or next to a change.
func nearChanges(lines []string) (near []string) {
	isChanged := func(line string) bool { return !strings.HasPrefix(line, " ") }
	skipped := 0
	count := func() {
		if skipped > 0 {
			near, skipped = append(near, "@ "+text.Count(skipped, "unchanged line")), 0
		}
	}
	for i, line := range lines {
		if slices.ContainsFunc(lines[max(i-1, 0):min(i+2, len(lines))], isChanged) {
			count()
			near = append(near, line)
		} else {
			skipped++
		}
	}
	count()
	return near
}

func printKept(cmd *cobra.Command, p approval.Preview) {
	if p.Content != "" {
		printf(cmd, "")
		printf(cmd, "Content, which stays as it is:")
		for line := range strings.SplitSeq(withPlainLineEnds(p.Content), "\n") {
			printf(cmd, "  |%s", line)
		}
	}
	if p.LongContent > 0 {
		printf(cmd, "")
		printf(cmd, "Its content, of %d bytes, stays as it is.", p.LongContent)
	}
	if len(p.Kept) > 0 {
		printf(cmd, "")
		printf(cmd, "Fields that stay as they are:")
	}
	for _, field := range p.Kept {
		for line := range strings.Lines(valueText(field.Value)) {
			printf(cmd, "  %-18q |%s", field.Name, strings.TrimSuffix(line, "\n"))
		}
	}
}

// diffLines is a unified diff of two values that leaves no line out. from may be absent.
func diffLines(from, to jsontext.Value) (lines []string) {
	before, after := valueText(from), valueText(to)
	if before == after { // such as "1" and 1
		return []string{"-" + string(from), "+" + string(to)}
	}
	const headingLines = 3
	hunks := splitLines(string(diff.Diff("", []byte(before), "", []byte(after))))[headingLines:]
	all, shown := splitLines(after), 0
	showUpTo := func(end int) {
		for ; shown < end; shown++ {
			lines = append(lines, " "+all[shown])
		}
	}
	for _, line := range hunks {
		var start, ignored int
		if _, err := fmt.Sscanf(line, "@@ -%d,%d +%d", &ignored, &ignored, &start); err == nil {
			showUpTo(start - 1)
			continue
		}
		lines = append(lines, line)
		if !strings.HasPrefix(line, "-") {
			shown++
		}
	}
	showUpTo(len(all))
	return lines
}

func splitLines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// valueText shows a string as its text, and anything else as indented JSON.
func valueText(value jsontext.Value) string {
	if value == nil {
		return ""
	}
	// Anything but a string gives no text, and invalid UTF-8 is replaced.
	if text, _ := jsontext.AppendUnquote(nil, value); len(text) > 0 {
		return withPlainLineEnds(string(text)) + "\n"
	}
	indented := value.Clone()
	if indented.Indent(jsontext.WithIndent("  ")) != nil {
		indented = value
	}
	return string(indented) + "\n"
}

func withPlainLineEnds(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }
