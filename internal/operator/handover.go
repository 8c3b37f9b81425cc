package operator

import "context"

type handoverKey struct{}

// AskForDesk returns a context with which proxy.New stores its gateway's desk in *desk.
// The desk travels this way, as a trace does in net/http, to stay out of the public API.
func AskForDesk(ctx context.Context, desk **Desk) context.Context {
	return context.WithValue(ctx, handoverKey{}, desk)
}

// HandOver answers [AskForDesk], if ctx comes from it.
func (d *Desk) HandOver(ctx context.Context) {
	if asked, ok := ctx.Value(handoverKey{}).(**Desk); ok {
		*asked = d
	}
}
