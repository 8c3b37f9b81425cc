// Package sidedoor runs the rules of docs/side-door.md and docs/reference/side-door.md on real WordPress.
package sidedoor
