package store

const consoleSchema = `SELECT 1`
