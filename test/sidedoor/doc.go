// Package sidedoor runs the rules of docs/side-door.md on real WordPress.
package sidedoor
