// Package console is the operator's web pages, on the admin listener.
//
// Its invariants:
//   - Only a session opens a page, and only a one-time link makes a session. Both are stored hashed.
//   - A GET acts on nothing. Every action needs the session's CSRF token, and goes through operator.Operator.
//   - Text stays text: html/template escapes it, and render makes its hidden characters visible.
//   - No page has a script, or loads anything from elsewhere.
//   - All of its state is in the store, so any handler of any process can serve any request.
package console
