package store

const outboxSchema = `SELECT 1`
