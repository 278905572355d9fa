package table

import "sync"

// A census stands in for the rows of a Text column of which only a part is at hand.
type census struct {
	first, rows []int // of each level: its first row among all, and how many rows have it
	readings    sync.Map
}

// firstCell returns the first row of a Text column whose level is marked, and its label.
// With a census the row may lie outside the part.
func (c *Column) firstCell(marked func(level int) bool) (row int, label string, found bool) {
	if c.census != nil {
		for level, first := range c.census.first {
			if c.census.rows[level] > 0 && (!found || first-c.first < row) && marked(level) {
				row, label, found = first-c.first, c.Levels[level], true
			}
		}
		return row, label, found
	}
	for row, code := range c.Codes {
		if code > 0 && marked(int(code-1)) {
			return row, c.Levels[code-1], true
		}
	}
	return 0, "", false
}

// rowsByLevel counts the rows of each level of a Text column.
func (c *Column) rowsByLevel() []int {
	if c.census != nil {
		return c.census.rows
	}
	rows := make([]int, 1+len(c.Levels))
	for _, code := range c.Codes {
		rows[code]++
	}
	return rows[1:]
}

// readAs gives each row the value of its level. Parts that share a census read the levels once in each way.
func (c *Column) readAs(way string, read func() ([]float64, error)) (Numbers, error) {
	if c.census != nil {
		once, _ := c.census.readings.LoadOrStore(way, sync.OnceValues(read))
		read = once.(func() ([]float64, error))
	}
	values, err := read()
	if err != nil {
		return nil, err
	}
	return spread(c.Codes, values), nil
}
