package main

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// startBare is sent the gateway's tokens, so that both read as many bytes.
func (b *bench) startBare(ctx context.Context, gateway *contender) (*contender, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	p, err := b.serve(ctx, address, b.profiling("bare"), os.Args[0], "bare", address, gateway.upstream.address, b.cert, b.key)
	return &contender{Process: p, name: "the bare proxy", url: "https://" + address, tokens: gateway.tokens, upstream: gateway.upstream}, err
}

// startRival runs a program whose last argument is its configuration, which is one of the files.
func (b *bench) startRival(ctx context.Context, file string, tokens []string, program string, args ...string) (*contender, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	config, err := render(b.dir, file, map[string]any{
		"Address": address, "Upstream": b.upstreams[own].address, "Dir": b.dir, "Cert": b.cert, "Key": b.key, "Root": os.Geteuid() == 0,
	})
	if err != nil {
		return nil, err
	}
	// Those written in Go get as lazy a collector as a busy gateway has.
	env := []string{"GOGC=800", "XDG_DATA_HOME=" + b.dir, "XDG_CONFIG_HOME=" + b.dir}
	p, err := b.serve(ctx, address, env, program, append(args, config)...)
	return &contender{Process: p, name: filepath.Base(program), url: "https://" + address, tokens: tokens, upstream: b.upstreams[own]}, err
}

// startRivals returns nginx, Caddy and oauth2-proxy, which get an own user's replies.
func (b *bench) startRivals(ctx context.Context, tokens []string) ([]*contender, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	installed := filepath.Join(cache, "wp-agent-gateway", "rivals", "bin")
	signed, err := issueJWT(filepath.Join(b.dir, "issuer.pem"))
	if err != nil {
		return nil, err
	}
	nginx, noNginx := b.startRival(ctx, "nginx.conf", tokens, "/usr/sbin/nginx", "-e", "stderr", "-c")
	caddy, noCaddy := b.startRival(ctx, "Caddyfile", tokens, filepath.Join(installed, "caddy"), "run", "--config")
	oauth, noOAuth := b.startRival(ctx, "oauth2-proxy.cfg", []string{signed}, filepath.Join(installed, "oauth2-proxy"), "--config")
	if err := errors.Join(noNginx, noCaddy, noOAuth); err != nil {
		return nil, err
	}
	refused := b.loads["read"].call
	refused.status = http.StatusForbidden
	if _, _, err := b.client.send(ctx, endpoint{oauth.url, "Bearer " + tokens[0]}, refused); err != nil {
		return nil, fmt.Errorf("oauth2-proxy must refuse another issuer's token: %w", err)
	}
	return []*contender{nginx, caddy, oauth}, nil
}

// issueJWT signs a token for oauth2-proxy with RS256, which is the quickest to verify, and writes the public key.
func issueJWT(publicKeyFile string) (string, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return "", err
	}
	public, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(publicKeyFile, pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public}), 0o600); err != nil {
		return "", err
	}
	return jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims{
		"iss": "bench", "aud": "bench", "sub": "agent", "email": "agent@example.org", "exp": time.Now().Add(24 * time.Hour).Unix(),
	}).SignedString(key)
}
