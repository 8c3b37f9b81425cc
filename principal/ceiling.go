package principal

import "slices"

// read is the capability that every ceiling starts from.
const read = "read"

// Ceiling bounds the capabilities that a principal may use. It is immutable.
type Ceiling struct {
	open     bool // every capability that is not denied; allow is then unused
	allow    set
	deny     set
	approval set
	role     string
	// wide is the ceiling before it was narrowed to only, or nil.
	wide *Ceiling
	only []string
	comparison
}

// Allows reports whether the capability lies within the ceiling, with or
// without a person's approval.
func (c Ceiling) Allows(capability string) bool {
	return !c.deny[capability] && (c.open || c.allow[capability])
}

// NeedsApproval reports whether each use of the capability waits for a person.
func (c Ceiling) NeedsApproval(capability string) bool {
	return c.approval[capability]
}

// Restricted reports whether the ceiling withholds anything at all, or makes anything wait for a person.
func (c Ceiling) Restricted() bool {
	return !c.open || len(c.deny) > 0 || len(c.approval) > 0
}

// Narrow returns the part of the ceiling that lies within only and "read".
func (c Ceiling) Narrow(only []string) Ceiling {
	kept := set{read: c.Allows(read)}
	for _, capability := range only {
		kept[capability] = c.Allows(capability)
	}
	wide := c
	c.wide, c.only = &wide, only
	c.open, c.allow = false, kept
	return c.compared()
}

// Withholds says what keeps a capability out: the ceiling as it was granted, its narrowing, or both.
func (c Ceiling) Withholds(capability string) (granted, narrowed bool) {
	if c.wide == nil {
		return !c.Allows(capability), false
	}
	granted, narrowed = c.wide.Withholds(capability)
	return granted, narrowed || capability != read && !slices.Contains(c.only, capability)
}

type set map[string]bool

func setOf(names []string) set {
	s := make(set, len(names))
	for _, name := range names {
		s[name] = true
	}
	return s
}
