package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"log"
	"os"
	"path/filepath"
	"text/template"

	"wp-agent-gateway/internal/certs"
	"wp-agent-gateway/test/wptest"
)

//go:embed files
var files embed.FS

// bench is what the measures share. The processes that a measure starts end with it.
type bench struct {
	options
	dir       string
	cert, key string // every contender serves the same certificate
	client    client
	site      *wptest.Site
	loads     map[string]load
	upstreams map[user]*upstream
	processes []*wptest.Process
	report    report
}

func (b *bench) start(ctx context.Context) (err error) {
	log.Println("starting and filling WordPress")
	if b.dir, err = os.MkdirTemp("", "bench-"); err != nil {
		return err
	}
	if _, err := certs.SelfSigned(b.dir, nil); err != nil {
		return err
	}
	b.cert, b.key = certs.SelfSignedPath(b.dir), filepath.Join(b.dir, certs.DirName, "key.pem")
	if b.client, err = newClient(b.cert); err != nil {
		return err
	}
	if b.site, err = wptest.Start(ctx, wptest.Latest); err != nil {
		return err
	}
	if b.loads, err = seedLoads(ctx, b.client, b.site); err != nil {
		return err
	}
	b.upstreams = map[user]*upstream{}
	for _, u := range users {
		if b.upstreams[u], err = b.startUpstream(ctx, u); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) close() (err error) {
	b.stopFrom(0)
	if b.site != nil {
		err = b.site.Stop()
	}
	return errors.Join(err, os.RemoveAll(b.dir))
}

// render fills in one of the files, and returns its path in dir.
func render(dir, name string, values any) (string, error) {
	file, err := template.ParseFS(files, "files/"+name)
	if err != nil {
		return "", err
	}
	var text bytes.Buffer
	if err := file.Execute(&text, values); err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	return path, os.WriteFile(path, text.Bytes(), 0o600)
}
