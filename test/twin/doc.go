// Package twin holds the suite that measures the gateway's promise, and no other code.
//
// Each call goes to the gateway and to the twin: real WordPress, asked as the same user with
// every capability outside the ceiling removed, or with just the role that is the ceiling. Both
// start from the same database. The gateway may never allow, reveal or change more than the
// twin, and where it does less, docs/reference/rules.md must name the reason.
package twin
