package enforce

import "slices"

// Lacks is every capability that a refused call would need, by what withholds it. One capability may be in several lists.
type Lacks struct {
	// Ceiling is the agent's own, before a token narrows it. User is the acting WordPress user.
	Ceiling, Token, User []string
}

// noteLacks adds those of the capabilities that the subject cannot use.
func (s *Subject) noteLacks(lacks *Lacks, capabilities []string) {
	for _, capability := range capabilities {
		byCeiling, byToken := s.Principal.Ceiling.Withholds(capability)
		note := func(list *[]string, withheld bool) {
			if withheld && !slices.Contains(*list, capability) {
				*list = append(*list, capability)
			}
		}
		note(&lacks.Ceiling, byCeiling)
		note(&lacks.Token, byToken)
		note(&lacks.User, !s.UserCapabilities[capability])
	}
}
