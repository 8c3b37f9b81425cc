package config

import (
	"net/mail"
	"net/url"
	"regexp"
)

// ACME says how to get the certificate from a CA.
type ACME struct {
	// Name is the host of Config.PublicURL, and the only name ever ordered.
	Name        string
	Email       string `key:"email,required"`
	AcceptTerms bool   `key:"accept_terms"`
	CA          string `key:"ca" default:"https://acme-v02.api.letsencrypt.org/directory"`
	CARootFile  string `key:"ca_root_file,path"`
	// HTTPListen is empty for the TLS-ALPN challenge.
	HTTPListen string `key:"http_listen"`
}

// dnsName ends in a label that starts with a letter, as no IP address does.
var dnsName = regexp.MustCompile(`^([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)*[a-z]([a-z0-9-]*[a-z0-9])?$`)

func (c *Config) checkTLS(r *report) {
	t, at := c.TLS, c.root.at("tls")
	if at.holdsFailure() {
		return
	}
	ways := 0
	for _, chosen := range []bool{t.ACME != nil, t.CertFile != "" || t.KeyFile != "", t.SelfSigned, t.Disabled} {
		if chosen {
			ways++
		}
	}
	switch {
	case ways != 1:
		r.fail(at, `needs exactly one of: acme, cert_file with key_file, "self_signed: true", or "disabled: true" behind a proxy that ends TLS`)
	case (t.CertFile == "") != (t.KeyFile == ""):
		r.fail(at, "cert_file and key_file go together; add the other")
	case t.ACME != nil:
		t.ACME.check(r, at.at("acme"))
		t.ACME.takeName(r, c.root.at("public_url"), c.PublicURL)
		c.checkChallengeListener(r, at.at("acme").at("http_listen"))
	}
}

func (a *ACME) check(r *report, at *place) {
	if at.holdsFailure() {
		return
	}
	if !a.AcceptTerms {
		r.fail(at.at("accept_terms"), `the CA issues only to those who accept its terms of service; read them, then write "accept_terms: true"`)
	}
	if address, err := mail.ParseAddress(a.Email); err != nil || address.Address != a.Email {
		r.fail(at.at("email"), "not an email address; write one like ops@example.com")
	}
	if ca := baseURL(r, at.at("ca"), a.CA); ca != nil && ca.Scheme != "https" {
		r.fail(at.at("ca"), "ACME needs HTTPS; write the https:// address of the CA's directory")
	}
}

func (a *ACME) takeName(r *report, at *place, publicURL string) {
	switch public, err := url.Parse(publicURL); {
	case err != nil || public.Scheme != "https" || !dnsName.MatchString(public.Hostname()):
		r.fail(at, "tls.acme orders a certificate for the name here; write https:// and a DNS name, an international one in its xn-- form")
	case a.HTTPListen == "" && public.Port() != "" && public.Port() != "443":
		r.warn(at, "a public CA sends its challenge to port 443; lead that port to the gateway too, or set tls.acme.http_listen")
		fallthrough
	default:
		a.Name = public.Hostname()
	}
}

func (t TLS) checkFiles(r *report, at *place) {
	switch {
	case at.holdsFailure():
	case t.ACME != nil:
		checkRoots(r, at.at("acme").at("ca_root_file"), t.ACME.CARootFile)
	case t.CertFile != "":
		checkKeyPair(r, at.at("cert_file"), t.CertFile, at.at("key_file"), t.KeyFile)
	}
}
