package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"

	"wp-agent-gateway/audit"
	"wp-agent-gateway/config"
	"wp-agent-gateway/internal/control"
	"wp-agent-gateway/internal/state"
)

// recordAction writes what the operator did to the audit log, and returns once it is on disk.
// A record needs only its Action and what that was done to.
func recordAction(s *state.State, records ...audit.Record) error {
	if len(records) == 0 {
		return nil
	}
	log, err := s.OpenAudit(audit.Options{})
	if err != nil {
		return err
	}
	who := operatorName()
	for i := range records {
		records[i] = control.TakenBy(who, records[i])
	}
	if err := log.Commit(records...); err != nil {
		_ = log.Close() // it would only repeat the cause
		return err
	}
	return log.Close()
}

// openAndRecord is recordAction for a command that has done its work without the state open.
func openAndRecord(ctx context.Context, settings config.State, records ...audit.Record) error {
	s, err := state.Open(ctx, settings)
	if err != nil {
		return err
	}
	return errors.Join(recordAction(s, records...), s.Close())
}

// operatorName is the account that runs the command. What sudo says is added, and never believed in its place.
func operatorName() string {
	name := fmt.Sprintf("uid %d", os.Getuid())
	if account, err := user.LookupId(fmt.Sprint(os.Getuid())); err == nil {
		name = account.Username
	}
	if person := os.Getenv("SUDO_USER"); person != "" {
		name += " (sudo by " + person + ")"
	}
	return name
}
