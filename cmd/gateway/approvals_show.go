package main

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"wp-agent-gateway/internal/approval"
	"wp-agent-gateway/internal/rawjson"
)

func approvalsShowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show what a held call would change",
		Example: `  gateway approvals show apr_mfrggzdfmztwq2lk
  gateway approvals show apr_mfrggzdfmztwq2lk --json`,
		Args: takes("ID"),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.readApprovals(cmd.Context(), func(queue *approval.Queue) error {
			found, err := queue.Get(cmd.Context(), args[0])
			if err != nil {
				return approvalError(nil, err)
			}
			held, heldErr := queue.Held(cmd.Context(), found.ID)
			outcome, err := queue.Outcome(cmd.Context(), found.ID)
			if err := errors.Join(heldErr, err); err != nil {
				return err
			}
			if *asJSON {
				return printJSON(cmd.OutOrStdout(), struct {
					*approval.Approval
					Preview approval.Preview `json:"preview"`
					Reason  string           `json:"reason,omitzero"`
				}{found, held.Preview, outcome.Reason})
			}
			printHeading(cmd, found)
			printOutcome(cmd, found, outcome)
			printPreview(cmd, held.Preview)
			return nil
		})
	}
	return cmd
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

func printOutcome(cmd *cobra.Command, a *approval.Approval, outcome approval.Outcome) {
	printFact(cmd, "Reason", outcome.Reason)
	if reply := outcome.Reply; reply != nil {
		printReply(cmd, reply.Status, reply.Body)
		if reply.Status == http.StatusMultiStatus {
			for item := range rawjson.Elements(rawjson.At(reply.Body, "responses")) {
				printReply(cmd, int(rawjson.Int(rawjson.At(item, "status"))), rawjson.At(item, "body"))
			}
		}
	}
	if a.Status == approval.Unknown {
		printf(cmd, "It may or may not have taken effect, and will not run again. Look at the site.")
	}
}

// printReply gives the status, and the error's message or the object's link.
func printReply(cmd *cobra.Command, status int, body jsontext.Value) {
	detail := "link"
	if status >= http.StatusBadRequest {
		detail = "message"
	}
	printFact(cmd, "Reply", strings.TrimSpace(fmt.Sprint(status, " ", rawjson.String(rawjson.At(body, detail)))))
}

// printPreview puts a mark before each line of a value, so that no text of an agent's can pass for ours.
func printPreview(cmd *cobra.Command, p approval.Preview) {
	printf(cmd, "")
	printf(cmd, "%s", p.Summary)
	printFact(cmd, "Link", p.Link)
	printFact(cmd, "Undo", p.CannotUndo)
	for _, change := range p.Changes {
		printf(cmd, "")
		printf(cmd, "Field %q:", change.Field)
		for _, line := range diffLines(change.From, change.To) {
			printf(cmd, "  %s", line)
		}
	}
	if p.Content != "" {
		printf(cmd, "")
		printf(cmd, "Content, which stays as it is:")
		for line := range strings.SplitSeq(p.Content, "\n") {
			printf(cmd, "  |%s", line)
		}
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
	for _, item := range p.Items {
		printPreview(cmd, item)
	}
}

// diffLines is a unified diff of two values, without its heading. from may be absent.
func diffLines(from, to jsontext.Value) []string {
	before, after := valueText(from), valueText(to)
	if before == after { // such as "1" and 1
		return []string{"-" + string(from), "+" + string(to)}
	}
	lines := strings.Split(strings.TrimSuffix(string(diff.Diff("", []byte(before), "", []byte(after))), "\n"), "\n")
	// The first hunk's line numbers say little, and a later one's mark a gap.
	return slices.Delete(lines, 0, 4)
}

// valueText shows a string as its text, and anything else as indented JSON.
func valueText(value jsontext.Value) string {
	if value == nil {
		return ""
	}
	if text := rawjson.String(value); text != "" {
		return text + "\n"
	}
	indented := value.Clone()
	if indented.Indent(jsontext.WithIndent("  ")) != nil {
		indented = value
	}
	return string(indented) + "\n"
}
