package proxy

// CountCommandsWrites spares a test the minute until the next sweep.
var CountCommandsWrites = (*Gateway).countCommandsWrites
