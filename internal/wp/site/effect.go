package site

// Effect says whether a write changed the site. The values are in order, so max joins those of several writes.
type Effect int

const (
	// NotSent is the effect of a write that the gateway kept back, and of any read.
	NotSent Effect = iota
	// NotRun is that of a write that was sent, and surely changed nothing.
	NotRun
	// Ran is that of a write that the site confirmed.
	Ran
	// MayHaveRun is that of a write whose answer was lost, or was an error that can follow a save.
	MayHaveRun
)
