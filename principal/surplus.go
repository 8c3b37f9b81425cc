package principal

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file compares a ceiling with the WordPress user that acts under it.

const unfilteredHTML = "unfiltered_html"

// comparison is the result. Its zero value is that for a user who has not been described, and so may hold anything.
type comparison struct {
	described bool
	// held is what the user's map shows. inDoubt is set if the user may hold more.
	held    []string
	inDoubt bool
	// covered is set if the user surely holds nothing beyond the ceiling.
	covered bool
	// approvalHeld is a capability that the user holds and that needs approval. It gates reads if any such does.
	approvalHeld string
	roleMismatch string
}

// As returns the principal once the site has described its user. That fills in the ceiling of a role, and shows whether there is surplus.
func (p Principal) As(user WordPressUser) Principal {
	if user.ID == 0 {
		return p
	}
	c := p.Ceiling
	c.comparison = comparison{described: true, held: user.Held(), inDoubt: user.Doubt != ""}
	for _, capability := range user.Implied {
		// A list that was copied from the user's map cannot name these, and gets no surplus for leaving them out.
		if c.role != "" || c.allow[capability] || c.approval[capability] || c.deny[capability] {
			c.held = append(c.held, capability)
		}
	}
	if c.role != "" {
		c = c.withRoleOf(user)
	}
	p.Ceiling = c.compared()
	return p
}

// withRoleOf adds what the user holds, provided that all of it comes from the role.
func (c Ceiling) withRoleOf(user WordPressUser) Ceiling {
	if why := user.differsFromRole(c.role); why != "" {
		c.roleMismatch = fmt.Sprintf("This agent's ceiling is the role %q, but %s.", c.role, why)
		return c
	}
	c.allow, c.approval = maps.Clone(c.allow), maps.Clone(c.approval)
	for _, capability := range c.held {
		// Stock editors hold unfiltered_html, and few who name that role mean to let an agent store scripts.
		if capability == unfilteredHTML && !c.allow[capability] {
			c.approval[capability] = true
		}
		c.allow[capability] = true
	}
	return c
}

// compared brings the comparison up to date with the ceiling.
func (c Ceiling) compared() Ceiling {
	if !c.described {
		return c
	}
	c.covered = !c.inDoubt && c.roleMismatch == "" && c.surplus() == nil
	c.approvalHeld = ""
	for _, capability := range slices.Sorted(maps.Keys(c.approval)) {
		// It counts even if a token leaves it out, since the user can use it all the same.
		isHeld := c.inDoubt || slices.Contains(c.held, capability)
		if isHeld && (c.approvalHeld == "" || GatesReads(capability) && !GatesReads(c.approvalHeld)) {
			c.approvalHeld = capability
		}
	}
	return c
}

func (c Ceiling) surplus() (beyond []string) {
	for _, capability := range c.held {
		if !c.Allows(capability) {
			beyond = append(beyond, capability)
		}
	}
	return beyond
}

// HasSurplus reports whether the principal's WordPress user may hold more than its ceiling. What the
// gateway cannot see into would then run with rights that the principal lacks. In doubt there is surplus.
func (p Principal) HasSurplus() bool {
	return p.ActingUserID != 0 && p.Ceiling.Restricted() && !p.Ceiling.covered
}

// HasOwnUser reports whether the principal has a WordPress user without surplus, so that WordPress itself holds it to its ceiling.
func (p Principal) HasOwnUser() bool { return p.ActingUserID != 0 && !p.HasSurplus() }

// InDoubt reports whether the user may hold more than its map of capabilities shows.
func (p Principal) InDoubt() bool { return p.Ceiling.inDoubt }

// Surplus lists the capabilities beyond the ceiling that the user is known to hold.
func (p Principal) Surplus() []string { return p.Ceiling.surplus() }

// RoleMismatch is a sentence that says why the ceiling's role does not count for this user, or "". Such a principal may do nothing.
func (p Principal) RoleMismatch() string { return p.Ceiling.roleMismatch }

// ApprovalHeld returns a capability that the user holds and that needs approval, or "".
// WordPress would let a plugin use it unasked. If any such capability gates reads, this one does.
func (p Principal) ApprovalHeld() string { return p.Ceiling.approvalHeld }

// SeesLessThanItsUser reports whether the site's replies to the user can hold what the principal may not see unasked.
func (p Principal) SeesLessThanItsUser() bool {
	return p.HasSurplus() || p.ApprovalHeld() != "" && GatesReads(p.ApprovalHeld())
}

// GatesReads reports whether a capability that needs approval needs it for reads too, and not only for changes.
func GatesReads(capability string) bool {
	changesOnly := capability == unfilteredHTML || strings.HasPrefix(capability, "publish_") ||
		strings.HasPrefix(capability, "delete_") || strings.HasPrefix(capability, "edit_published_")
	return !changesOnly
}
