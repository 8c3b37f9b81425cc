package audit

import "time"

// Summary is what a verification of the log found intact.
type Summary struct {
	Chains, Files, Records int
	// Torn names the files that are empty or end in an unfinished line, as a crash,
	// a full disk or a writer at work leaves them. That is not tampering.
	Torn []string
	// Headless names the chains that no head was given for, whose end is therefore unchecked.
	Headless []string
	// Expired is the time of the newest record that retention has removed, or zero.
	Expired time.Time
}
