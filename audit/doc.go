// Package audit defines the records of what the gateway decided, and reads them from a
// log's directory, which config.State.AuditDir names. docs/reference/audit.md describes the format.
//
// A record is one line of valid JSON of bounded size, whatever an agent sent, and its
// parameters are redacted. Each process writes a chain of its own. Reading changes nothing
// and verifies nothing: that takes the installation's secret, and is proxy.Gateway.VerifyAudit.
package audit
