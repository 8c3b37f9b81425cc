package signin

// Person is a user of one site who has signed in with WordPress.
type Person struct {
	Site string
	// UserID identifies the person. Login is only for people to read.
	UserID int64
	Login  string
}
