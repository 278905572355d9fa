package formula

// Quote returns a column's name as it is written in a formula: in back quotes if it needs them.
func Quote(name string) string { return quoteName(name) }
