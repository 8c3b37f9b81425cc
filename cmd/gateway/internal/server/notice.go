package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"wp-agent-gateway/config"
)

const (
	noticePattern = ".serving-*"
	// reloadPatience is far more than a reload takes, even on a busy machine.
	reloadPatience = 10 * time.Second
)

// notice tells commands which version of the configuration a process has last tried to serve.
// It is a file in the state directory, which the process holds a lock on for as long as it lives.
type notice struct {
	Config string `json:"config"`
	Digest string `json:"digest"`
	// Failure is why that version is not in force, or "".
	Failure string `json:"failure,omitzero"`

	file *os.File
}

// postNotice does its best. Without a notice, a command only ends a moment before its change is in force.
func postNotice(stateDir, path, digest string) *notice {
	readNotices(stateDir, "") // It removes those of processes that were killed.
	n := &notice{Config: realPath(path)}
	if file, err := os.CreateTemp(stateDir, noticePattern); err == nil {
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
		n.file = file
	}
	n.update(digest, nil)
	return n
}

func (n *notice) update(digest string, failure error) {
	n.Digest, n.Failure = digest, ""
	if failure != nil {
		n.Failure = failure.Error()
	}
	if content, err := json.Marshal(n); err == nil && n.file != nil {
		_, _ = n.file.WriteAt(content, 0)
		_ = n.file.Truncate(int64(len(content)))
	}
}

func (n *notice) remove() {
	if n.file != nil {
		os.Remove(n.file.Name())
		n.file.Close()
	}
}

// digestOf covers the file alone. What else it names may depend on the environment, which a command does not share.
func digestOf(path string) string {
	var content []byte
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() { // Reading would use a pipe up.
		content, _ = os.ReadFile(path)
	}
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	path, _ = filepath.Abs(path)
	return path
}

// readNotices returns those of the living processes that serve a file. One that is being written counts, with no digest.
func readNotices(stateDir, config string) (notices []notice) {
	entries, _ := os.ReadDir(stateDir)
	for _, entry := range entries {
		if isNotice, _ := filepath.Match(noticePattern, entry.Name()); !isNotice {
			continue
		}
		file, err := os.Open(filepath.Join(stateDir, entry.Name()))
		if err != nil {
			continue
		}
		var n notice
		switch unreadable := json.UnmarshalRead(file, &n) != nil; {
		case syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil:
			os.Remove(file.Name())
		case unreadable:
			notices = append(notices, notice{})
		case n.Config == config:
			notices = append(notices, n)
		}
		file.Close()
	}
	return notices
}

// AwaitReload returns once every gateway on this machine that serves the file has put it in force as it is now.
// It reports whether there is any.
func AwaitReload(ctx context.Context, path string) (running bool, err error) {
	state, err := config.LoadState(path)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, reloadPatience)
	defer cancel()
	for {
		digest, behind := digestOf(path), false
		notices := readNotices(state.Dir, realPath(path))
		for _, n := range notices {
			if n.Digest == digest && n.Failure != "" {
				return true, errors.New(n.Failure)
			}
			behind = behind || n.Digest != digest
		}
		if !behind {
			return len(notices) > 0, nil
		}
		select {
		case <-ctx.Done():
			return true, fmt.Errorf("it has not read the file within %s; look in its log", reloadPatience)
		case <-time.After(pollInterval / 8):
		}
	}
}
