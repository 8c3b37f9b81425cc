package approval

import "wp-agent-gateway/internal/text/passage"

// Amendment says how a held write's content was made, so that it can be made again of the post as it is when a person accepts.
type Amendment struct {
	Edits []passage.Edit `json:"edits"`
	// Digest is that of [passage.Fit], for the text that the preview saw.
	Digest passage.Digest `json:"digest"`
}
