// Package policy compiles and evaluates an agent's policies, which are expressions in CEL over a call and its object.
//
// It does no I/O and gives no verdict: it says whether an expression is true, or why that cannot be told.
package policy

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // A policy names time zones, and the image has no database of them.
	"unicode/utf8"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"

	"wp-agent-gateway/ceilingmap/change"
	"wp-agent-gateway/internal/rawjson"
	"wp-agent-gateway/wprest"
)

const (
	// MaxLength bounds an expression, in characters.
	MaxLength = 4096
	// maxCost bounds the work of one policy on one call. A unit is about one step of a loop.
	maxCost = 1_000_000
)

// Condition is a compiled expression. It is safe for concurrent use.
type Condition struct {
	Source  string
	program cel.Program
	// Fields are those of before and after that the expression names.
	Fields []string
	// Warnings are about tests that are probably never true.
	Warnings []string
}

// Compile checks an expression. The error points at the first mistake.
func Compile(source string) (*Condition, error) {
	if length := utf8.RuneCountInString(source); length > MaxLength {
		return nil, fmt.Errorf("is %d characters long; keep it within %d, or split it into several policies", length, MaxLength)
	}
	env := environment()
	parsed, issues := env.Parse(source)
	if issues.Err() != nil {
		return nil, mistake(source, issues)
	}
	issues = cel.NewIssuesWithSourceInfo(common.NewErrors(parsed.Source()), parsed.NativeRep().SourceInfo())
	c := &Condition{Source: source}
	c.checkLiterals(parsed, issues)
	c.rewrite(parsed, issues)
	if issues.Err() != nil {
		return nil, mistake(source, issues)
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, mistake(source, issues)
	}
	if result := checked.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("gives a value of the type %s; write a test that is true or false, such as a comparison", result)
	}
	var err error
	c.program, err = env.Program(checked, cel.CostLimit(maxCost), cel.CostTracking(textCosts{}), cel.OptimizeRegex(interpreter.MatchesRegexOptimization))
	return c, err
}

// Call is what an expression sees as call and now.
type Call struct {
	Method, Route string
	Params        wprest.Params
	Ability, Tool string
	Write         bool
	Capabilities  []string
	Now           time.Time
}

// Outcome is what an expression says of a call.
type Outcome struct {
	// Applies is set if it is true of any of the call's changes.
	Applies bool
	// Doubt says, as a clause, why it could not be evaluated for one of them.
	Doubt string
	// LookUps are the questions to the site that may end the doubt.
	LookUps []func()
}

// Evaluate tries the expression on each change. changes is called only if the expression needs an object.
func (c *Condition) Evaluate(call Call, changes func() []change.Change) (outcome Outcome) {
	var spent uint64
	shared := &callScope{call: call}
	for i, count := 0, 1; i < count; i++ {
		s := &scope{callScope: shared, load: func() change.Change {
			all := changes()
			count = len(all)
			return all[i]
		}}
		result, details, err := c.program.Eval(s)
		if cost := details.ActualCost(); cost != nil {
			spent += *cost
		}
		if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled || spent > maxCost {
			return Outcome{Doubt: "it takes too much work on this call, so send less at once"}
		}
		if result != types.False && i > 0 && changes()[i].IsVoid != nil {
			if void := changes()[i].IsVoid(); void.LookUp != nil {
				result, s.lookUp = nil, void.LookUp
			} else if rawjson.True(void.JSON) {
				continue
			}
		}
		switch {
		case result == types.True:
			outcome.Applies = true
		case result == types.False:
		case s.lookUp != nil:
			outcome.LookUps = append(outcome.LookUps, s.lookUp)
		case outcome.Doubt == "":
			outcome.Doubt = c.doubtOf(err)
		}
	}
	return outcome
}

func (c *Condition) doubtOf(err error) string {
	if err == nil {
		return "it gives a value that is neither true nor false"
	}
	if cause, ok := errors.AsType[doubt](err); ok {
		return string(cause)
	}
	text := strings.Replace(err.Error(), "no such overload", "a value has another type than the policy expects", 1)
	// CEL's errors can end in a value of the object, which the agent may have no right to see.
	isOwnKey := strings.Contains(c.Source, "."+strings.TrimPrefix(text, "no such key: "))
	if end := strings.IndexAny(text, `:"'`); end >= 0 && !isOwnKey {
		text = strings.TrimSpace(text[:end])
	}
	return fmt.Sprintf("it fails with %.200q", text)
}

// doubt is the error of a value that cannot be known.
type doubt string

func (d doubt) Error() string { return string(d) }
