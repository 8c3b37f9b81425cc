// Package config turns the operator's YAML file into validated settings.
//
// A file is accepted whole or not at all, and every fault in it is reported at
// once with its line and remedy. No message quotes a secret. The environment is
// read after parsing, so it can supply a value but never structure.
package config

import (
	"time"

	"wp-agent-gateway/ceilingmap"
	"wp-agent-gateway/principal"
)

// The struct tags in this file are the schema. `key` names the key, followed by
// any of "required", "path" (starts at the file), "size" (bytes, KiB, MiB or
// GiB), "zero" and "single" (a list whose only entry needs no brackets). `default` is
// read as if the operator had written it. Every Secret also has a "_file" key, and
// every number, size and duration must be above zero, unless it is marked "zero".

// Config is one validated file, with defaults filled in and paths made absolute.
//
// Get one from [Load]: one built by hand would lack the checks, and the defaults of keys
// that later releases add. A gateway keeps the Config that it is given, so do not
// change it afterwards; a reload reads the file afresh.
type Config struct {
	// Path is the file as it was named to Load.
	Path   string
	Listen string `key:"listen" default:":8443"`
	// PublicURL has no trailing slash, and is empty when the file has none.
	PublicURL string `key:"public_url"`
	// MCPOrigins are the web pages that may call /mcp from a browser, each as its Origin header has it.
	MCPOrigins []string           `key:"mcp_origins"`
	TLS        TLS                `key:"tls"`
	Admin      Admin              `key:"admin"`
	State      State              `key:"state"`
	Sites      map[string]*Site   `key:"sites,required"`
	Agents     map[string]*Agent  `key:"agents"`
	Issuers    map[string]*Issuer `key:"issuers"`
	OAuth      OAuth              `key:"oauth"`
	Limits     Limits             `key:"limits"`
	Audit      Audit              `key:"audit"`
	Approvals  Approvals          `key:"approvals"`
	Undo       Undo               `key:"undo"`
	Webhooks   []Webhook          `key:"webhooks"`
	// Warnings are likely mistakes that do not stop the gateway.
	Warnings []Problem

	root     *place
	connects bool
}

// TLS says how the public listener is secured, in exactly one way.
type TLS struct {
	ACME       *ACME  `key:"acme"`
	CertFile   string `key:"cert_file,path"`
	KeyFile    string `key:"key_file,path"`
	SelfSigned bool   `key:"self_signed"`
	Disabled   bool   `key:"disabled"`
}

// Admin is the listener for metrics and health checks.
type Admin struct {
	Listen string `key:"listen" default:"127.0.0.1:9090"`
	// URL is where people reach the console, without a trailing slash, or "" for the listener's own address.
	URL string `key:"url"`
}

// State says where the gateway keeps what must survive a restart.
type State struct {
	Dir string `key:"dir,path" default:"./state"`
	// Secret is 32 bytes in standard base64, or empty.
	Secret Secret `key:"secret"`
	// Postgres is the URL of the database that replicas share, or empty for SQLite in Dir.
	Postgres Secret `key:"postgres"`
}

// Site is one WordPress site.
type Site struct {
	Name string
	// URL may have a subdirectory, but no trailing slash, credentials, query or fragment.
	URL            string `key:"url,required"`
	AllowPlainHTTP bool   `key:"allow_plain_http"`
	// Origin is the scheme, host and port to connect to in place of URL's, or empty.
	Origin         string `key:"origin"`
	CAFile         string `key:"ca_file,path"`
	ClientCertFile string `key:"client_cert_file,path"`
	ClientKeyFile  string `key:"client_key_file,path"`
	// Headers are keyed by name.
	Headers map[string]Header `key:"headers"`
	// MaxRunning calls may be at the site at once, and MaxWaiting more wait for their turn.
	MaxRunning int `key:"max_running" default:"32"`
	MaxWaiting int `key:"max_waiting,zero" default:"128"`
	// SignIn lets the site's WordPress users sign in to the console, on the public listener.
	SignIn bool `key:"sign_in"`
	// Users are keyed by WordPress login.
	Users map[string]*User `key:"users"`
	// Abilities are keyed by ability name, which may hold "*".
	Abilities       map[string]AbilityRule `key:"abilities"`
	Routes          []RouteRule            `key:"routes"`
	WriteCategories []string               `key:"write_categories" default:"write,publishing,mutating,destructive"`
	MCPServers      []MCPServer            `key:"mcp_servers"`
	// Fields opens plugins' fields, parameters and meta keys on core's routes. It is keyed by their name, which may hold "*".
	Fields map[string]FieldRule `key:"fields"`
	// Meta opens meta keys for the agents that may edit their object. It is keyed likewise.
	Meta map[string]MetaRule `key:"meta"`
	// RulePacks are the files that Packs were read from.
	RulePacks []string `key:"rule_packs,path"`
	Packs     []ceilingmap.Pack
	// PrivacyPage is nil when the key is absent, and 0 when the site has no such page.
	PrivacyPage *int64 `key:"privacy_page,zero"`
}

// FieldRule says what reading and writing a plugin's field needs.
type FieldRule struct {
	Requires    []string `key:"requires,required" or:"requires_any"`
	RequiresAny []string `key:"requires_any"`
	// Markup is nil when any string in the field may be HTML.
	Markup []string `key:"markup"`
}

// MetaRule says what writing a plugin's meta key needs.
type MetaRule struct {
	Requires    []string `key:"requires,required" or:"requires_any"`
	RequiresAny []string `key:"requires_any"`
}

// User is a WordPress user whose application password the gateway holds.
type User struct {
	Login    string
	Password Secret `key:"password,required"`
	// ID and Capabilities are set together, for a site that hides /users/me.
	ID           int64    `key:"id"`
	Capabilities []string `key:"capabilities"`
}

// AbilityRule is what the operator says that an ability needs.
type AbilityRule struct {
	Requires    []string `key:"requires"`
	RequiresAny []string `key:"requires_any"`
	// Write is nil when the operator did not say.
	Write     *bool `key:"write"`
	Dangerous bool  `key:"dangerous"`
	// Markup is nil when any string in the input may be HTML.
	Markup []string `key:"markup"`
}

// RouteRule is what the operator says that a route needs.
type RouteRule struct {
	// Match is a method and a route, such as "GET /acme/v1/stats/{id}".
	Match string `key:"match,required"`
	// The call needs all of Requires, and one of RequiresAny if that is not nil. Both are empty for a public route.
	Requires    []string `key:"requires,required" or:"requires_any"`
	RequiresAny []string `key:"requires_any"`
	// Write is nil when the operator did not say.
	Write     *bool `key:"write"`
	Dangerous bool  `key:"dangerous"`
	// Markup is nil when any string in the parameters may be HTML.
	Markup []string `key:"markup"`
	// Line is where the rule starts in the file.
	Line int
}

// Agent is one caller and the bounds on it.
type Agent struct {
	Name string
	// Site is always a key of Config.Sites.
	Site string `key:"site"`
	// User is a key of the site's Users, or empty for an anonymous agent.
	User       string               `key:"user"`
	AuthSource principal.AuthSource `key:"auth_source" default:"agent_token"`
	// Role adds to the ceiling what that WordPress role holds on the site.
	Role string `key:"role"`
	// Grant is nil only when the key is absent: an empty list still restricts
	// a human-backed agent.
	Grant             []string   `key:"grant"`
	GrantWithApproval []string   `key:"grant_with_approval"`
	Deny              []string   `key:"deny"`
	Tools             Tools      `key:"tools"`
	Unattended        []string   `key:"unattended"`
	Policies          []Policy   `key:"policies"`
	Budgets           []Budget   `key:"budgets"`
	RateLimit         *RateLimit `key:"rate_limit"`
	Mode              Mode       `key:"mode" default:"enforce"`
	// Connect lets a person who has signed in connect an assistant as this agent, by OAuth.
	Connect bool `key:"connect"`
}

// Mode says whether an agent's refusals take effect.
type Mode string

// The modes that an agent can be in.
const (
	Enforce Mode = "enforce"
	Observe Mode = "observe"
)

// Tools says which tools an agent is offered.
type Tools struct {
	Allow           []string `key:"allow"`
	AllowCategories []string `key:"allow_categories"`
	// Only is nil only when the key is absent: an empty list offers nothing.
	Only                []string `key:"only"`
	Deny                []string `key:"deny"`
	Mandatory           []string `key:"mandatory"`
	MandatoryCategories []string `key:"mandatory_categories"`
	AllowWriteTools     bool     `key:"allow_write_tools"`
}

// Budget bounds an agent's writes in a sliding window.
type Budget struct {
	// Capability is empty when every write counts.
	Capability string        `key:"capability"`
	Limit      int           `key:"limit,required"`
	Per        time.Duration `key:"per,required"`
	Suspend    bool          `key:"suspend"`
}

// RateLimit bounds an agent's calls.
type RateLimit struct {
	Limit int           `key:"limit,required"`
	Per   time.Duration `key:"per,required"`
}

// OAuth is how assistants connect to the agents that have Connect.
type OAuth struct {
	// ClientDocuments lets a client name a metadata document, which the gateway fetches, in place of registering.
	ClientDocuments bool `key:"client_documents" default:"true"`
}

// Limits bound what one request may cost. Sizes are in bytes.
type Limits struct {
	Body          int64         `key:"body,size" default:"16MiB"`
	Upload        int64         `key:"upload,size" default:"256MiB"`
	Reply         int64         `key:"reply,size" default:"64MiB"`
	InFlight      int64         `key:"in_flight,size" default:"96MiB"`
	Depth         int           `key:"depth" default:"64"`
	Values        int           `key:"values" default:"100000"`
	Pairs         int           `key:"pairs" default:"1000"`
	Headers       int64         `key:"headers,size" default:"64KiB"`
	HeaderTimeout time.Duration `key:"header_timeout" default:"10s"`
	// ReadTimeout covers the whole request.
	ReadTimeout time.Duration `key:"read_timeout" default:"2m"`
	// WriteTimeout covers sending the reply.
	WriteTimeout time.Duration `key:"write_timeout" default:"1m"`
	IdleTimeout  time.Duration `key:"idle_timeout" default:"2m"`
	// SiteTimeout covers one call to the site.
	SiteTimeout time.Duration `key:"site_timeout" default:"60s"`
	// SiteRefresh is how long what a site says of itself is trusted.
	SiteRefresh time.Duration `key:"site_refresh" default:"30s"`
	// DrainDelay is how long a gateway that has gone unready to stop still accepts calls.
	DrainDelay time.Duration `key:"drain_delay"`
}

// Audit bounds the audit log's growth.
type Audit struct {
	UnauthenticatedPerSecond int `key:"unauthenticated_per_second" default:"20"`
	ParameterSize            int `key:"parameter_size,size" default:"4KiB"`
	// A file is closed at RotateSize bytes, or RotateAge after its first record.
	RotateSize int64         `key:"rotate_size,size" default:"64MiB"`
	RotateAge  time.Duration `key:"rotate_age" default:"24h"`
	// Keep is zero when records are kept for good.
	Keep   time.Duration `key:"keep"`
	Stdout bool          `key:"stdout"`
}

// Approvals bounds the calls that wait for a person.
type Approvals struct {
	Expire time.Duration `key:"expire" default:"24h"`
	// Remember is how long the same call gets a decided approval's outcome.
	Remember time.Duration `key:"remember" default:"1h"`
	// MaxPending and MaxSize apply to each agent.
	MaxPending int   `key:"max_pending" default:"100"`
	MaxSize    int64 `key:"max_size,size" default:"512MiB"`
}

// Undo says how long changes, and decided approvals, are kept.
type Undo struct {
	Keep time.Duration `key:"keep" default:"30d"`
}
