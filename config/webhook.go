package config

// Webhook is a receiver of events.
type Webhook struct {
	URL Secret `key:"url,required"`
}

func (w *Webhook) check(*report, *place) {}
