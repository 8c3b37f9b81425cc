// Package console is the web pages for operators, on the admin listener, and for people, on the public one.
//
// Its invariants:
//   - Only a session opens a page. A one-time link makes an operator's, and a sign-in with WordPress a person's. Neither passes on the other's listener.
//   - A GET acts on nothing, but for the callback of a sign-in. Every action needs the session's CSRF token, and goes through operator.Operator.
//   - Text stays text: html/template escapes it, and render makes its hidden characters visible.
//   - No page has a script, or loads anything from elsewhere.
//   - All of its state is in the store, so any handler of any process can serve any request.
package console
