// Command bench measures the built gateway, on loopback, and prints the figures.
// docs/performance.md has the method.
//
// A figure counts only if every reply behind it was the right one and the audit log kept up:
// anything else ends the run with an error. So does a missed bound on memory, disk or fairness.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

const defaultMeasures = "read,refusal,list,latency,wordpress,create,calls,memory,scale,verify,agents,strangers,fairness,store,flood"

var measures = map[string]func(*bench, context.Context) error{
	"read":      (*bench).measureRead,
	"refusal":   (*bench).measureRefusal,
	"list":      (*bench).measureList,
	"latency":   (*bench).measureLatency,
	"wordpress": (*bench).measureWordPress,
	"create":    (*bench).measureCreate,
	"calls":     (*bench).measureCalls,
	"memory":    (*bench).measureMemory,
	"scale":     (*bench).measureScale,
	"verify":    (*bench).measureVerify,
	"soak":      (*bench).measureSoak,
	"agents":    (*bench).measureAgents,
	"strangers": (*bench).measureStrangers,
	"fairness":  (*bench).measureFairness,
	"store":     (*bench).measureStore,
	"flood":     (*bench).measureFlood,
}

type options struct {
	measures []string
	users    []user
	rounds   int
	turn     time.Duration
	soak     time.Duration
	rivals   bool
	binary   string
	profiles string
	only     regexp.Regexp
}

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	var err error
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		err = roles[os.Args[1]](ctx, os.Args[2:])
	} else {
		err = run(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags() (options, error) {
	var o options
	names := flag.String("measures", defaultMeasures, "what to measure; there is also soak")
	only := flag.String("user", "", "measure the read, the list, memory and real WordPress only with an `own` or a borrowed user")
	seconds := flag.Int("seconds", 2, "the length of a turn")
	flag.IntVar(&o.rounds, "rounds", 11, "the turns that each contender gets")
	flag.DurationVar(&o.soak, "soak", 10*time.Minute, "the length of the soak")
	flag.BoolVar(&o.rivals, "rivals", true, "give the read to nginx, Caddy and oauth2-proxy too")
	flag.StringVar(&o.binary, "gateway", "bin/gateway", "the built gateway")
	flag.StringVar(&o.profiles, "profile", "", "profile the gateway and the bare proxy during one measure, into `DIR`")
	flag.TextVar(&o.only, "only", regexp.MustCompile(""), "of the loads of agents and strangers, run those whose name matches `REGEXP`")
	flag.Parse()
	o.measures, o.turn = strings.Split(*names, ","), time.Duration(*seconds)*time.Second
	for _, name := range o.measures {
		if measures[name] == nil {
			return o, fmt.Errorf("no measure is called %q; choose from %s", name, strings.Join(slices.Sorted(maps.Keys(measures)), ", "))
		}
	}
	o.users = map[string][]user{"": users, "own": {own}, "borrowed": {borrowed}}[*only]
	switch {
	case o.users == nil:
		return o, fmt.Errorf("-user is %q; choose own or borrowed", *only)
	case flag.NArg() > 0:
		return o, fmt.Errorf("%q is not a flag", flag.Arg(0))
	case o.rounds < 1 || *seconds < 1 || o.soak < soakParts*time.Second:
		return o, fmt.Errorf("-rounds and -seconds must be at least 1, and -soak at least %ds", soakParts)
	case o.profiles != "" && !slices.Contains([]string{"read", "refusal", "list", "latency", "create", "scale"}, *names):
		return o, errors.New("-profile needs -measures to be one of read, refusal, list, latency, create and scale")
	case o.profiles != "" && *only == "":
		o.users = []user{own} // A second gateway would write over the first one's profiles.
	}
	return o, nil
}

func run(ctx context.Context) (err error) {
	o, err := parseFlags()
	if err != nil {
		return err
	}
	b := &bench{options: o}
	defer func() { err = errors.Join(err, b.close()) }()
	if err := b.start(ctx); err != nil {
		return err
	}
	if o.profiles != "" {
		b.rivals = false
		if err := os.MkdirAll(o.profiles, 0o750); err != nil {
			return err
		}
	}
	defer b.report.print(os.Stdout)
	for _, name := range o.measures {
		log.Println("measuring", name)
		running := len(b.processes)
		if err := measures[name](b, ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		b.stopFrom(running)
	}
	if missed := b.report.missedBounds; missed > 0 {
		return fmt.Errorf("%d of the bounds were missed", missed)
	}
	return nil
}
