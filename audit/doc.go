// Package audit writes the record of what the gateway decided, as JSON Lines chained with a keyed
// hash. It also redacts, verifies, expires and reads the records. docs/reference/audit.md describes the format.
//
// Its invariants:
//   - A record is one line of valid JSON of bounded size, whatever an agent sent.
//   - Each process writes a chain of its own, so processes never coordinate.
//   - A batch of records joins the chain only once it is fsynced. A failed batch is cut
//     off again, and a file that has failed is never written to again.
//   - While the log cannot be written every call says so, and the gap is itself recorded.
//   - A head is kept only once its record is fsynced, so after a crash it may lag behind the log, but is never ahead.
//   - Retention leaves a signed mark of how far it will go, before it removes anything.
//   - A line counts once its newline is there, so a reader never sees part of a record.
//   - Values are redacted before they are shortened, so no cut exposes part of a secret.
package audit
