// Package auditlog writes audit records as JSON Lines chained with a keyed hash, and
// verifies the chains. It also redacts, expires and echoes them, and pages them for the console.
//
// Its invariants:
//   - A record is one line of valid JSON of bounded size, whatever an agent sent.
//   - Each process writes a chain of its own, so processes never coordinate.
//   - A batch of records joins the chain only once it is fsynced. A failed batch is cut
//     off again, and a file that has failed is never written to again.
//   - While the log cannot be written every call says so, and the gap is itself recorded.
//   - A head is kept only once its record is fsynced, so a crash leaves it behind, never ahead.
//   - Retention signs how far it goes before it removes anything.
//   - Values are redacted before they are shortened, so no cut exposes part of a secret.
package auditlog
